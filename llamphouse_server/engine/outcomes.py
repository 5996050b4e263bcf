"""How a tool call ended, and the truth about it in words for the model."""

import time
from typing import Any, Literal, NamedTuple

from llamphouse_server.domain.messages import Image, Message
from llamphouse_server.domain.runs import Run, Step, Wait
from llamphouse_server.store.interface import dump


class Outcome(NamedTuple):
    status: Literal["done", "failed", "unknown"]
    value: Any  # Any JSON when done, and otherwise a sentence.
    passing: bool = False  # Only the way to the tool failed, so an idempotent one may run again.
    ends_run: bool = False  # Its value is the run's answer.
    images: tuple[Image, ...] = ()
    ran: bool = True  # False if it surely never began.

    @property
    def text(self) -> str:
        if self.status != "done":
            return f"ERROR: {self.value}"
        if self.value is None or self.value == "":
            return "(no output)"
        return self.value if isinstance(self.value, str) else dump(self.value)

    def closing(self, step: Step) -> Step:
        data = step.data | {"ends_with": self.value} if self.ends_run else step.data
        now = time.time()
        started_at = now if step.status == "waiting" else step.started_at  # It never ran.
        return step._replace(status=self.status, data=data, started_at=started_at, ended_at=now)

    def message(self, run: Run, step: Step) -> Message:
        text = self.text
        if "asked" in step.data:
            text = f"(A person changed the arguments to {dump(step.data['args'])}.)\n{text}"
        failed = self.status != "done"
        call_id, name = step.data["id"], step.data["name"]
        return Message(
            "tool", text, self.images, call_id=call_id, tool=name, failed=failed, run=run.turn_of
        )


def not_run(why: str) -> Outcome:
    return Outcome("failed", f"the tool did not run: {why}", ran=False)


def unknown(why: str) -> Outcome:
    return Outcome(
        "unknown",
        f"outcome_unknown: {why}. It may or may not have had its effect."
        " Check that, or tell the user, before you try it again.",
    )


def lost(why: str) -> Outcome:
    return unknown(why)._replace(passing=True)


def timed_out(seconds: float) -> Outcome:
    return unknown(f"the call timed out after {seconds:g} s")


def not_approved(wait: Wait) -> Outcome:
    if wait.status == "expired":
        return not_run("it was not approved in time")
    reason = wait.answer.get("reason")
    return not_run(f"it was denied, not approved{f': {reason}' if reason else ''}")


def when_stopped(step: Step) -> Outcome | None:
    """For a call that was still open when its run was stopped."""
    if step.status == "started":
        return unknown("the run was stopped while the call was under way")
    if step.status == "waiting":
        if step.data.get("by") == "caller":
            return unknown("the run ended before the caller sent the result")
        return not_run("it was not approved before the run ended")
    return None
