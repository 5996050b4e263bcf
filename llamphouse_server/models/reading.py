"""Reading a reply from bytes, with no I/O: all that does not depend on the provider."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from llamphouse.wire import sse, strict_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Call, Usage
from llamphouse_server.models import faults
from llamphouse_server.models.interface import Finish, ModelFault, Reply

MOST_CHARACTERS = 16_000_000
MOST_PARTS = 10_000
# A stream spends some 300 bytes on each token.
MOST_BYTES = 128 * 2**20

Kind = Literal["text", "call", "thought"]


class Part:
    """A stretch of text, a call, or reasoning. `extra` goes back to the provider with it."""

    __slots__ = ("extra", "id", "kind", "name", "pieces")

    def __init__(self, kind: Kind, extra: Json) -> None:
        self.kind, self.extra = kind, extra
        self.id = self.name = ""
        self.pieces: list[str] = []

    @property
    def written(self) -> str:
        return paired("".join(self.pieces))


class Reader(ABC):
    """A provider's reader takes each field to be of its proper type.

    Whatever it trips over becomes a ModelFault here.
    """

    def __init__(self, author: str) -> None:
        self.parts: list[Part] = []
        self.usage = Usage()
        # Set once the reply is known to be whole, though usage may still follow.
        self.finish: Finish | None = None
        self.refused = False
        # Nothing more will follow.
        self.ended = False
        # Text to show now. The caller empties it.
        self.fresh: list[str] = []
        self._author = author
        self._events: sse.Decoder | None = None
        self._body = bytearray()
        self._half_pair = ""
        self._bytes = self._characters = 0
        self._any_event = False

    @abstractmethod
    def read_event(self, event: Json) -> None: ...

    @abstractmethod
    def read_whole(self, reply: Json) -> None:
        """A reply that was not streamed, though we asked."""

    def feed(self, data: bytes) -> bool:
        """Returns whether this was progress, rather than a mere sign of life."""
        self._bytes += len(data)
        if self._bytes > MOST_BYTES:
            raise _too_large(f"{MOST_BYTES >> 20} MiB")
        if self._events is None:
            # Servers mislabel both ways, so the first character decides, not Content-Type.
            if not self._body:
                data = data.lstrip(b"\xef\xbb\xbf \t\r\n")
            if self._body or data[:1] in b"{[":
                self._body += data
                return not data.isspace() and bool(data)
            self._events = sse.Decoder()
        try:
            events = self._events.feed(data)
        except ValueError as error:
            raise ModelFault(f"sent a stream that cannot be read: {error}", "fatal") from None
        # A long event that is still arriving counts too.
        return self._read_events(events) or (len(data) > 256 and b"\n" not in data)

    def close(self) -> None:
        """The body has ended."""
        if self._events:
            self._read_events(self._events.finish())
        elif self._body:
            self._read(bytes(self._body), self.read_whole)
        if self._events and not self._any_event:
            raise ModelFault("sent no model's reply; check the provider's address", "passing")
        self.ended = True

    def reply(self) -> Reply:
        if self.finish is None:
            raise ModelFault("stopped before the end of its reply", "passing")
        if self._half_pair:
            self.fresh.append(self._half_pair)
        text, calls, layout = "", [], []
        for part in self.parts:
            written = part.written
            if part.kind == "text":
                text += written
            elif part.kind == "call":
                calls.append(Call(part.id, part.name, written if written.strip() else "{}"))
            layout.append([part.kind, len(written) if part.kind == "text" else 0, part.extra])
        has_echo = any(part.extra for part in self.parts)
        echo = {"by": self._author, "parts": layout} if has_echo else None
        finish = "refusal" if self.refused else self.finish
        return Reply(text, tuple(calls), finish, self.usage, echo)

    def open(self, kind: Kind, extra: Json | None = None) -> Part:
        if len(self.parts) >= MOST_PARTS:
            raise _too_large(f"{MOST_PARTS:,} parts")
        self.parts.append(Part(kind, extra or {}))
        return self.parts[-1]

    def write(self, part: Part, piece: object) -> None:
        if type(piece) is not str:
            piece = json_text(piece) if part.kind == "call" else string(piece)
        if not piece:
            return
        self._characters += len(piece)
        if self._characters > MOST_CHARACTERS:
            raise _too_large(f"{MOST_CHARACTERS:,} characters")
        part.pieces.append(piece)
        if part.kind != "text":
            return
        if self._half_pair:
            piece, self._half_pair = paired(self._half_pair + piece), ""
        if "\ud800" <= piece[-1] <= "\udbff":
            piece, self._half_pair = piece[:-1], piece[-1]
        if piece:
            self.fresh.append(piece)

    def _read_events(self, events: list[bytes]) -> bool:
        progress = False
        for event in events:
            if self.ended:
                break
            self._any_event = True
            if event[:6] == b"[DONE]":
                self.read_done()
            elif event and not event.isspace():
                progress |= self._read(event, self.read_event)
        return progress

    def read_done(self) -> None:
        self.ended = True

    def _read(self, source: bytes, read: Callable[[Json], None]) -> bool:
        try:
            value = strict_json.decode(source.decode(errors="replace"))
            for frame in value if type(value) is list else (value,):
                kind = frame.get("type")
                if kind == "error" or frame.get("error") or frame.get("object") == "error":
                    raise faults.from_stream(frame.get("error") or frame)
                if kind == "ping" or kind == "keepalive" or not frame:
                    return False
                read(frame)
        except (AttributeError, LookupError, TypeError, ValueError):
            shown = source.decode(errors="replace")
            raise ModelFault(f"sent a reply that cannot be read: {shown}", "passing") from None
        return True


def _too_large(limit: str) -> ModelFault:
    return ModelFault(f"sent a reply above the limit of {limit}; set max_tokens", "fatal")


def paired(text: str) -> str:
    """Joins the halves of characters that were split between two JSON strings."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def string(value: object) -> str:
    if value is not None and type(value) is not str:
        raise TypeError("not a string")
    return value or ""


def json_text(arguments: object) -> str:
    """A call's arguments, which some servers give as the object itself."""
    if arguments is None or type(arguments) is str:
        return arguments or ""
    return strict_json.encode(arguments).decode()
