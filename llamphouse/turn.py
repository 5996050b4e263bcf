"""Following one run for a caller: across reconnects, through its tool calls and approvals."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import copy_context
from typing import TYPE_CHECKING, Any, cast

from llamphouse.background import in_thread
from llamphouse.envelope import without_nones
from llamphouse.errors import LampsonError
from llamphouse.exchange import Deliver, Exchange
from llamphouse.tools.results import to_json
from llamphouse.transports.interface import Lost
from llamphouse.types import Approval, Event, FollowOptions, OnApproval, Verdict
from llamphouse.wire.ids import new_id
from llamphouse.wire.routes import OUTPUT_CHECK
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from llamphouse.link import Link

# The engine ends a run at its timeout. This is for when it cannot be heard doing so.
TIMEOUT_GRACE = 2.0


def decision(approval: str, verdict: Verdict) -> Json:
    fields = {
        "approval": approval,
        "approved": verdict is True or isinstance(verdict, dict),
        "args": to_json(verdict) if isinstance(verdict, dict) else None,
        "reason": verdict if isinstance(verdict, str) else None,
        "token": new_id("decision"),
    }
    return without_nones(fields)


class Turn(Exchange):
    """The transport's thread serves tools and queues events. The caller's thread reads those."""

    def __init__(
        self, link: "Link", op: str, body: Json, options: FollowOptions, *, quiet: bool
    ) -> None:
        super().__init__(link, op, body, _ignore)
        self.on_approval: OnApproval | None = options.get("on_approval") or link.on_approval
        if self.on_approval and not callable(self.on_approval):
            raise TypeError("on_approval must be a function that takes an approval")
        self.read_to_end = False
        self.ended = threading.Event()
        self._quiet, self._started_run = quiet, op != "resume"
        self._run: str | None = None
        self._seq = self._read_seq = body.get("after", 0)
        self.cancelled = self._deciding = self._taken = False
        self._calls: list[Callable[[], None]] = []
        self._context = copy_context()
        self._loop: AbstractEventLoop | None = None
        self._shape = link.shape_for(options.get("output"), body)
        if self._shape and op == "ask":
            body["output"] = self._shape.schema
        timeout = link.timeout if options.get("timeout") is None else options["timeout"]
        if not (timeout is None or (isinstance(timeout, int | float) and math.isfinite(timeout))):
            raise TypeError("timeout must be a finite number of seconds, or None for no limit")
        self._timeout: float | None = timeout
        self._deadline: float | None = None

    def begin(self, deliver: Deliver, loop: "AbstractEventLoop | None" = None) -> None:
        self._deliver, self._loop = deliver, loop
        if self._timeout is not None:
            self._deadline = time.monotonic() + self._timeout
        self._link.turns.add(self)
        self._send(self._op, self._body, self._timeout)

    def patience(self) -> float | None:
        """How long the caller should wait for the next event."""
        if self._deadline is None:
            return None
        return max(self._deadline + TIMEOUT_GRACE - time.monotonic(), 0)

    def overdue(self) -> LampsonError:
        self.cancel()
        return LampsonError("the engine did not answer within the timeout", 408, "timeout")

    def approval_in(self, item: Json | LampsonError) -> Approval | None:
        """The question for `on_approval`, if that is all that the run has stopped for."""
        if self.on_approval and isinstance(item, dict) and item["kind"] == "done":
            return next(iter(item["data"].get("approvals", ())), None)
        return None

    def decide(self, approval: Approval, verdict: Verdict) -> None:
        left = self._deadline and self._deadline - time.monotonic()
        if left is not None and left <= 0:  # Approving would start a call only to abandon it.
            self.cancel()
            raise LampsonError("on_approval did not decide within the timeout", 408, "timeout")
        self._deciding = True
        self.ended.clear()
        self._link.turns.add(self)
        self._send("decide", decision(approval["id"], verdict) | {"after": self._seq}, left)

    def read(self, item: Json | LampsonError) -> Iterator[Event]:
        """What the caller sees of `item`. Raises after the last event of a run that failed."""
        if isinstance(item, LampsonError):
            self._link.report_warnings()
            raise item
        if item["kind"] == "warning":
            self._link.note_warning(item["data"])
        self._link.report_warnings()
        self.read_to_end = item["kind"] == "done"
        failure = self._conclude(item["data"]) if self.read_to_end else None
        if item["seq"] > self._read_seq:  # A finished run repeats its `done` to any reader.
            yield cast(Event, item)
        if failure:
            raise failure

    def leave(self) -> None:
        """The caller reads no more. The run goes on, and its tools are still served."""
        self._deliver = _ignore

    def forked(self) -> None:
        """This copy of the turn will hear no more, and the run is not its to cancel."""
        self._started_run = False
        why = "this request began before a fork, and stays with the parent process; resume its run"
        self._deliver(LampsonError(why, code="forked"))

    def cancel(self) -> bool:
        """Cancel the run, as soon as its id is known. False if this turn only reads it."""
        self.cancelled = self._started_run
        if self.cancelled and self._run:
            self.ended.clear()
            self._link.turns.add(self)
            self._link.call("cancel", {"run": self._run}, lambda _: self._end())
        return self.cancelled

    def _send(self, op: str, body: Json, timeout: float | None = None) -> None:
        self._taken = False
        self._aim(op, body if timeout is None else body | {"timeout": timeout})
        self.start()

    def _aim(self, op: str, body: Json) -> None:
        self._op, self._body = op, body | {"quiet": self._quiet}
        if op != "ask":
            self._body["serves"] = self._link.tool_names() + [OUTPUT_CHECK] * bool(self._shape)

    def start(self) -> None:
        if self._taken:  # The engine has the request, so only its stream is needed.
            self._aim("resume", {"run": self._run, "after": self._seq})
        super().start()

    def _take(self, item: Json | LampsonError) -> None:
        if isinstance(item, LampsonError):
            self._refused(item)
        elif item["kind"] == "tool_request":
            self._serve(item["data"])
        else:
            known, self._run = self._run, item["run"]
            self._sent = self._taken = True
            self._seq = max(self._seq, item["seq"])
            if self.cancelled and not known:
                self.cancel()
            if item["kind"] == "done":
                self._end()
            if not (self._quiet and item["kind"] == "session"):  # Not worth waking the caller for.
                self._deliver(item)

    def _refused(self, error: LampsonError) -> None:
        if self._deciding and error.code.startswith("already_"):  # Someone else was quicker.
            self._send("resume", {"run": self._run, "after": self._seq})
        elif self._run and error.code == "rate_limited":
            self._try_again(Lost(str(error), sent=True))
        else:
            self._end()
            self._deliver(error)

    def _end(self) -> None:
        self._sent = False
        while self._calls:
            self._calls.pop()()
        self._link.turns.discard(self)
        self.ended.set()

    def _serve(self, request: Json) -> None:
        def reply(outcome: Json) -> None:
            self._link.call("tool_result", outcome | {"call_id": request["call_id"]}, _ignore)

        if request["name"] == OUTPUT_CHECK:
            context, value = self._context.copy(), request["args"]["value"]
            in_thread(lambda: reply({"output": context.run(self._mismatch, value)}))
        else:
            toolbox = self._link.toolbox
            self._calls.append(
                toolbox.start(request, reply, context=self._context, loop=self._loop)
            )

    def _mismatch(self, value: Any) -> str | None:
        try:
            if self._shape:
                self._shape.convert(value)
        except Exception as error:
            return str(error) or type(error).__name__
        return None

    def _conclude(self, result: Any) -> LampsonError | None:
        if self._shape:
            for approval in result.get("approvals", ()):
                self._link.keep_shape(self._shape, approval["id"], approval["run"])
        if error := result.get("error"):
            return LampsonError(error["message"], error["status"], error["code"], result)
        if self._shape and "output" in result:
            try:
                result["output"] = self._shape.convert(result["output"])
            except ValueError as mismatch:
                why = f"the answer does not fit the output type: {mismatch}"
                return LampsonError(why, 502, "output", result)
        return None


def _ignore(_: object) -> None:
    pass
