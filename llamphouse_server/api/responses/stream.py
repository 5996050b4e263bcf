"""The numbered events that build a response."""

from typing import Any

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.api.openai.errors import error_body
from llamphouse_server.api.openai.retelling import Withdrawn
from llamphouse_server.api.responses.response import Response
from llamphouse_server.domain.errors import Conflict, Fault
from llamphouse_server.engine.pauses import Part


class Stream(Response):
    """Events are numbered by counting, so each read of one feed gives them the same numbers."""

    def __init__(self, part: Part, *, starting_after: int = -1, can_void: bool = True) -> None:
        super().__init__(part)
        self._starting_after, self._can_void = starting_after, can_void
        self._number = -1
        self._frames: list[bytes] = []
        self._before_delta = b""
        first = "queued" if self.body["background"] else "in_progress"
        self._emit("created", response=self.body | {"status": first})
        self._emit("in_progress", response=self.body | {"status": "in_progress"})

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
        self._frame("error", error | {"type": "error", "error": error})

    def _emit(self, kind: str, **data: Any) -> None:
        self._frame(f"response.{kind}", data)

    def _frame(self, kind: str, data: Json) -> None:
        self._number += 1
        if self._number > self._starting_after:
            event = encode({"type": kind, "sequence_number": self._number, **data})
            self._frames.append(b"event: %b\ndata: %b\n\n" % (kind.encode(), event))

    def _add(self, item: Json) -> None:
        super()._add(item)
        same = {"type": "response.output_text.delta", **self._place(), "logprobs": []}
        self._before_delta = b"event: response.output_text.delta\ndata: " + encode(same)[:-1]

    def _delta(self, text: str) -> None:
        self._number += 1
        if self._number > self._starting_after:
            values = self._before_delta, self._number, encode(text)
            self._frames.append(b'%b,"sequence_number":%d,"delta":%b}\n\n' % values)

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
