"""From the arguments of `ask` to the message that is sent."""

import binascii
import os
from collections.abc import Mapping
from typing import Any

from llamphouse.tools.results import to_json
from llamphouse.types import AskOptions
from llamphouse.wire import trace_context
from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json

_AS_GIVEN = ("thread", "session", "idempotency_key", "on_busy", "config")
_IMAGE_MARKS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def check_options(options: Any, known: type) -> None:
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        names = ", ".join(known.__annotations__)
        raise TypeError(f"there is no option '{unknown[0]}'; the options are: {names}")


def envelope(text: str, options: AskOptions, agent: str | None, parent: str | None) -> Json:
    check_options(options, AskOptions)
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {type(text).__name__}")
    images = options.get("images") or ()
    if isinstance(images, str | bytes | dict | os.PathLike):
        raise TypeError("images must be a list; write images=[image]")
    person = options.get("from_")
    fields = {
        "text": text,
        # A session knows its agent.
        "to": options.get("agent") or (None if options.get("session") else agent),
        "from": {"id": person} if isinstance(person, str) else to_json(person),
        "meta": to_json(options.get("meta")),
        "images": list(map(_image, images)) or None,
        "run": new_id("run"),
        "parent": parent,
        "traceparent": trace_context.innermost(),
        "tracestate": trace_context.innermost_state(),
        **{name: to_json(options.get(name)) for name in _AS_GIVEN},
    }
    return without_nones(fields)


def without_nones(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _image(image: Any) -> Json:
    """A dict as it is; or bytes or a file's path, whose type is read from the content."""
    if isinstance(image, str | os.PathLike):
        with open(image, "rb") as file:
            image = file.read()
    if isinstance(image, bytes):
        kind = next((kind for mark, kind in _IMAGE_MARKS.items() if image.startswith(mark)), None)
        if not kind:
            raise ValueError("an image must be a PNG, JPEG, GIF or WebP")
        image = {"media_type": f"image/{kind}", "data": image}
    if not isinstance(image, Mapping):
        raise TypeError(f"an image must be bytes, a path or a dict, not {type(image).__name__}")
    if isinstance(data := image.get("data"), bytes):
        return {**image, "data": binascii.b2a_base64(data, newline=False).decode()}
    return dict(image)
