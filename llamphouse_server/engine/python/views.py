"""Messages, threads and runs as a Python agent sees them."""

from collections.abc import Coroutine, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Message, Usage


@dataclass(kw_only=True)
class ToolOutput:
    """A tool call's result. In `context.tool_outputs` it also says what the call was."""

    tool_call_id: str
    output: Any
    name: str = ""
    arguments: str = ""


class Part(NamedTuple):
    type: str  # text, image, file or data.
    text: str | None = None
    data: Any = None
    url: str | None = None
    raw: str | None = None  # Base64.
    filename: str | None = None
    media_type: str | None = None


def _part(stored: Json) -> Part:
    kind = "image" if (stored.get("media_type") or "").startswith("image/") else "file"
    kind = next((key for key in ("text", "data") if key in stored), kind)
    return Part(kind, *map(stored.get, Part._fields[1:]))


class MessageView:
    __slots__ = ("_message", "role", "text", "thread_id")

    object = "thread.message"

    def __init__(self, message: Message, thread_id: str) -> None:
        self._message, self.thread_id = message, thread_id
        self.role, self.text = message.role, message.text

    def __repr__(self) -> str:
        return f"<{self.role} message {self.id}: {self.text!r}>"

    @property
    def id(self) -> str:
        return self._message.id

    @property
    def message_id(self) -> str:
        """The id that its sender gave it, if any."""
        return str(self._extra.get("message_id") or self.id)

    @property
    def created_at(self) -> float:
        return self._message.created_at

    @property
    def assistant_id(self) -> str | None:
        return self._message.agent or None

    @property
    def run_id(self) -> str | None:
        return self._message.run

    @property
    def status(self) -> str:
        return "incomplete" if self._extra.get("unfinished") else "completed"

    @property
    def metadata(self) -> Json:
        return dict(self._extra.get("metadata") or {})

    @property
    def attachments(self) -> list[Json]:
        return list(self._extra.get("attachments") or ())

    @property
    def parts(self) -> list[Part]:
        kept = [_part(part) for part in self._extra.get("parts") or ()]
        # A face may have kept the text and the images among the parts too.
        has_text, raws = any(part.type == "text" for part in kept), {part.raw for part in kept}
        text = [Part("text", self.text)] if self.text and not has_text else []
        images = [
            Part("image", raw=image.data, media_type=image.media_type)
            for image in self._message.images
            if image.data not in raws
        ]
        return text + images + kept

    content = parts

    @property
    def _extra(self) -> Json:
        return self._message.extra or {}


class Inserted(MessageView, Coroutine[Any, None, MessageView]):
    """What a plain `run` gets. It is stored already, and `asyncio.run` of it gives it again."""

    def __init__(self, view: MessageView) -> None:
        super().__init__(view._message, view.thread_id)
        self._view = view

    def send(self, value: None) -> NoReturn:
        raise StopIteration(self._view)

    def throw(self, error: Any, *_: Any) -> NoReturn:
        raise error

    def close(self) -> None: ...

    def __await__(self) -> Generator[Any, None, MessageView]:
        yield from ()
        return self._view


class ThreadView(NamedTuple):
    id: str
    name: str | None
    created_at: float
    metadata: Json


class RunView(NamedTuple):
    """The agent's own values, unless the caller has changed them for this run."""

    id: str
    thread_id: str
    assistant_id: str
    created_at: float
    model: str | None
    instructions: str
    tools: list[Json]  # The caller's functions, as OpenAI's Chat Completions takes them.
    temperature: float | None
    top_p: float | None
    metadata: Json
    config_values: Json
    usage: Usage
    status: str = "in_progress"


class StepView(NamedTuple):
    id: str
    name: str
    status: str
