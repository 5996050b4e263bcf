"""The numbered events that build a response."""

from typing import Any

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.api.openai.errors import error_body
from llamphouse_server.api.openai.retelling import Withdrawn
from llamphouse_server.api.responses.response import Response
from llamphouse_server.domain.errors import Conflict, Fault
from llamphouse_server.engine.threads.pauses import Part

_FRAME = b'event: %b\ndata: {"type":"%b","sequence_number":%d,%b\n\n'


class Stream(Response):
    """Events are numbered by counting, so each read of one feed gives them the same numbers."""

    def __init__(self, part: Part, *, starting_after: int = -1, can_void: bool = True) -> None:
        super().__init__(part)
        self._starting_after, self._can_void = starting_after, can_void
        self._number = -1
        self._frames: list[bytes] = []
        self._before_delta = b""
        going = first = encode({"response": self.body | {"status": "in_progress"}})
        if self.body["background"]:
            first = encode({"response": self.body | {"status": "queued"}})
        self._frame(b"response.created", first)
        self._frame(b"response.in_progress", going)

    def flush(self) -> bytes:
        frames, self._frames = b"".join(self._frames), []
        return frames

    def break_off(self, fault: Fault) -> None:
        """This is no event of the response. It repeats a number, so that resuming skips nothing."""
        self._number, self._starting_after = max(self._number, self._starting_after) - 1, -2
        self._fail(fault)

    def _fail(self, fault: Fault) -> None:
        """OpenAI has an error's fields in the event, and Open Responses under `error`."""
        error = error_body(fault)["error"]
        flat = {key: value for key, value in error.items() if key != "type"}
        self._frame(b"error", encode(flat | {"error": error}))

    def _emit(self, kind: str, **data: Any) -> None:
        self._frame(b"response." + kind.encode(), encode(data))

    def _frame(self, kind: bytes, fields: bytes) -> None:
        """`fields` is an object that is not empty."""
        self._number += 1
        if self._number > self._starting_after:
            self._frames.append(_FRAME % (kind, kind, self._number, fields[1:]))

    def _add(self, item: Json) -> None:
        super()._add(item)
        self._before_delta = encode(self._place() | {"logprobs": []})[:-1]

    def _delta(self, text: str) -> None:
        fields = b'%b,"delta":%b}' % (self._before_delta, encode(text))
        self._frame(b"response.output_text.delta", fields)

    def _void(self) -> None:
        if not self._can_void:
            raise Withdrawn
        super()._void()

    def _finish(self, status: str) -> None:
        super()._finish(status)
        if status == "cancelled":  # The protocol has no event for this.
            self._fail(Conflict("the response was cancelled", code="cancelled"))
        elif self.fault:
            self._fail(self.fault)
        self._emit("failed" if status == "cancelled" else status, response=self.body)
