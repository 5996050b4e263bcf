"""The provider-neutral vocabulary of a conversation."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields

Role = Literal["user", "assistant", "tool", "summary"]

# Those that a model can be shown.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Image(NamedTuple):
    media_type: str
    data: str  # Base64.
    detail: str = "auto"  # How closely to look, for providers that can be told.

    def content(self) -> Json:
        return {"media_type": self.media_type, "data": self.data}


class Call(NamedTuple):
    """A model's request to run a tool."""

    id: str
    name: str
    arguments: str  # JSON text. In a stored message it is always an object.


class Usage(NamedTuple):
    input: int = 0  # Cached tokens included.
    output: int = 0
    cached: int = 0

    def plus(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input, self.output + other.output, self.cached + other.cached
        )


@dataclass(slots=True, eq=False, repr=False)
class Message:
    """One entry of a thread's log. Change its content only with `dataclasses.replace`."""

    role: Role
    text: str = ""
    images: tuple[Image, ...] = ()
    calls: tuple[Call, ...] = ()
    # What a provider wants back unchanged, such as signed reasoning. Only it can read this.
    echo: Json | None = None

    # A tool message: which call it answers, and whether it reports a failure.
    call_id: str = ""
    tool: str = ""
    failed: bool = False

    # What a protocol keeps with it and no model sees, such as `metadata` and `parts`.
    extra: Json | None = None

    id: str = ""
    run: str | None = None  # The run whose turn it was.
    agent: str = ""  # Who wrote it, if an agent did.
    person: str | None = None
    position: int = 0
    created_at: float = 0.0
    # Kept for people to read, but no longer sent to a model.
    withheld: bool = False
    # Written by the engine for the model, and so no part of what people said.
    internal: bool = False
    # A summary stands for the messages up to the position `covers`, but for the one at `keeps`.
    covers: int = 0
    keeps: int = 0

    # Its bytes in each provider's format, so that a long history is encoded once.
    encoded: dict[str, bytes] = field(default_factory=dict, init=False)


def read_image(fields: Fields) -> Image:
    fields.only(("media_type", "data"))
    image = Image(fields.require("media_type", str), "".join(fields.require("data", str).split()))
    if not re.fullmatch(r"image/[a-z0-9.+-]+", image.media_type):
        fields.refuse("media_type", "must be an image's, such as image/png")
    if len(image.data) % 4 or not re.fullmatch(r"[A-Za-z0-9+/]+={0,2}", image.data):
        fields.refuse("data", "must be the image in base64, with no 'data:' before it")
    return image


def read_text_and_images(fields: Fields) -> tuple[str, tuple[Image, ...]]:
    text, images = fields.require("text", str), tuple(map(read_image, fields.children("images")))
    if not (text.strip() or images):
        fields.refuse("text", "is blank; send some text or an image")
    return text, images
