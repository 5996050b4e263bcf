"""What a client needs of the way to the engine."""

import json
from collections.abc import Callable
from typing import Protocol

from llamphouse.errors import LampsonError
from llamphouse.wire.strict_json import Json


class Lost(Exception):
    """No more of the answer will come. Unless `sent`, the engine never saw the request."""

    def __init__(self, message: str, *, sent: bool) -> None:
        super().__init__(message)
        self.sent = sent


# Gets each event of a stream, or a call's one reply; or else why not. It must not block.
Sink = Callable[[Json | LampsonError | Lost], None]


class Transport(Protocol):
    def send(self, op: str, body: Json, app: Json, sink: Sink) -> None:
        """Start a request. `app` holds the tools and agents, and is a new dict after a change."""

    def forked(self) -> None:
        """Let go of what belongs to the parent process."""

    def close(self) -> None: ...


# ASCII, so that an odd character in an id reaches the engine as it is, to be refused there.
encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


def refusal_in(frame: Json) -> LampsonError | Lost | None:
    """Only a frame that ends a request early has a `code`."""
    if "code" not in frame:
        return None
    if frame["code"] == "unavailable":
        return Lost(frame["error"], sent=True)
    return LampsonError(frame["error"], frame["status"], frame["code"])
