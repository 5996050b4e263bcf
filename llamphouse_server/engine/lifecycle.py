"""How runs start, wait and end, inside one transaction. Every change of status is made here."""

import time
from collections.abc import Sequence

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault, NotFound
from llamphouse_server.domain.events import unfinished_text
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import FINAL, Run, RunKey, Status
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import outcomes, reports
from llamphouse_server.engine.worker import Worker
from llamphouse_server.store import events, messages, outbox, runs, steps, threads, waits
from llamphouse_server.store.interface import Tx


class Lifecycle:
    """Once the transaction has committed, the scheduler acts on `appended` and `moved`."""

    def __init__(self, tx: Tx, worker: Worker, limits: Limits) -> None:
        self.tx, self.worker, self.limits = tx, worker, limits
        self.appended: list[tuple[Thread, Sequence[Message]]] = []
        self.moved: dict[RunKey, Run] = {}
        self.deleted: list[Thread] = []
        self.locked: dict[str, Thread] = {}

    def thread(self, owner: str, id: str) -> Thread:
        """Locked until the transaction ends."""
        if id not in self.locked:
            if not (thread := threads.get(self.tx, owner, id, lock=True)):
                raise NotFound(f"there is no thread '{id}'")
            self.locked[id] = thread
        return self.locked[id]

    def run(self, owner: str, id: str) -> Run:
        """As it is with its thread locked."""
        run = runs.get(self.tx, owner, id)
        if run and run.thread not in self.locked:
            self.thread(owner, run.thread)
            run = runs.get(self.tx, owner, id)
        if not run:
            raise NotFound(f"there is no run '{id}'")
        return run

    def append(self, thread: Thread, new: Sequence[Message]) -> None:
        if new:
            messages.append(self.tx, thread, new)
            self.appended.append((thread, new))

    def advance(self, thread: Thread) -> None:
        """Give the turn to the first run that can use it."""
        while line := runs.line(self.tx, thread):
            verdict = self.worker.verdict(line)
            if verdict == "leave":
                return
            run = self.run(*line[0].key)
            if verdict == "cancel":
                self.stop(run, "cancelled")
            else:
                self._claim(run)

    def begin(self, run: Run) -> None:
        """Make `run` this worker's, under a new fence. The caller stores it."""
        run.status, run.worker, run.lease_until = "running", self.worker.id, self.worker.lease()
        run.fence += 1
        self.moved[run.key] = run

    def take_up(self, run: Run, timeout: float | None) -> Run:
        """A caller has come for `run`: continue it here, if nobody else is working on it."""
        if run.status in FINAL or run.status == "waiting":
            return run
        if timeout:
            run.deadline = time.time() + timeout
            runs.set_deadline(self.tx, run)
        if self.worker.suits(run) and not self.worker.is_held(run):
            if run.status == "running":
                self._claim(run)
            else:
                run.worker, run.lease_until = self.worker.id, self.worker.lease()
                self._save(run)
            self.advance(self.thread(run.owner, run.thread))
        return self.moved.get(run.key, run)

    def wake(self, run: Run) -> None:
        """Something that `run` waits for has been answered."""
        if run.status == "waiting":
            run.status = "queued"
            del run.result["stopped"], run.result["approvals"]
            self._save(run)

    def park(self, run: Run, open_steps: Sequence[str], seq: int) -> bool:
        """Let go of `run` until a wait is answered. False if one already has been."""
        found = waits.of(self.tx, run)
        pending = [found[key] for key in open_steps]
        if any(wait.status != "pending" for wait in pending):
            return False
        run.result["approvals"] = [wait.question for wait in pending]
        run.deadline = None
        runs.set_deadline(self.tx, run)
        self._rest(run, "waiting", "approval", seq)
        self.advance(self.thread(run.owner, run.thread))
        return True

    def finish(self, run: Run, stopped: str, seq: int) -> None:
        """The run's own worker has brought it to an end."""
        self._rest(run, "completed", stopped, seq)
        thread = self.thread(run.owner, run.thread)
        if thread.turns > run.turn:
            self.advance(thread)

    def stop(
        self, run: Run, stopped: str, fault: Fault | None = None, *, withdraw: bool = False
    ) -> None:
        """End `run` from outside, wherever it is. The caller then advances its thread.

        With `withdraw`, a message that no model has seen yet is kept from models for good.
        """
        if run.status in FINAL:
            return
        thread = self.thread(run.owner, run.thread)
        said = messages.take_held(self.tx, thread, run.id)
        for message in said:
            message.withheld = withdraw
        self.append(thread, [*said, *self._loose_ends(run)])
        run.result.pop("approvals", None)
        if fault:
            run.result["error"] = reports.failure(fault)
        status: Status = "completed" if stopped == "budget" else "cancelled"
        if stopped == "error":
            status, stopped = "failed", f"error: {fault}"
        run.fence += 1
        self._rest(run, status, stopped, run.seq_base)
        for child in runs.unfinished_children(self.tx, run):
            self.cancel(self.run(*child.key))

    def cancel(self, run: Run, fault: Fault | None = None) -> None:
        self.stop(run, "cancelled", fault, withdraw=True)
        self.advance(self.thread(run.owner, run.thread))

    def fail(self, run: Run, fault: Fault) -> None:
        self.stop(run, "error", fault)
        self.advance(self.thread(run.owner, run.thread))

    def run_out_of_time(self, run: Run) -> None:
        self.stop(run, "budget")
        self.advance(self.thread(run.owner, run.thread))

    def absorb(self, run: Run, seq: int) -> None:
        """Let the messages that steer `run` join it. Those behind another kind keep their place."""
        thread = self.thread(run.owner, run.thread)
        if thread.turns == run.turn:
            return
        for hold in runs.line(self.tx, thread)[1:]:
            other = self.run(*hold.key)
            # Else its sender would be served with another person's ctx, tools or output type.
            alike = other.setup == run.setup and _terms(other) == _terms(run)
            if not (other.request.get("steer") and alike):
                return
            said = messages.take_held(self.tx, thread, other.id)
            for message in said:
                message.run = run.id
            self.append(thread, said)
            other.status, other.worker, other.ended_at = "merged", None, time.time()
            other.result |= {"merged_into": run.id, "after": seq}
            self._save(other)

    def delete(self, thread: Thread) -> None:
        for hold in runs.line(self.tx, thread):
            self.stop(self.run(*hold.key), "cancelled")
        threads.delete(self.tx, thread)
        self.deleted.append(thread)

    def _claim(self, run: Run) -> None:
        run.recoveries += run.status == "running"
        if run.recoveries > self.limits.recoveries:
            why = f"the run was given up after its worker died {run.recoveries} times"
            self.stop(run, "error", Fault(why, code="crash_loop"))
            return
        thread = self.thread(run.owner, run.thread)
        self.append(thread, messages.take_held(self.tx, thread, run.id))
        self.begin(run)
        self._save(run)

    def _loose_ends(self, run: Run) -> list[Message]:
        """Close what a stopped run left open: its calls, its waits and its unfinished text."""
        closing = []
        for step in steps.of(self.tx, run):
            if outcome := outcomes.when_stopped(step):
                steps.save(self.tx, run, outcome.closing(step))
                closing.append(outcome.message(run, step))
        for wait in waits.of(self.tx, run).values():
            if wait.status == "pending":
                waits.save(self.tx, wait._replace(status="withdrawn"))
        if (text := unfinished_text(events.every(self.tx, run))).strip():
            run.result["text"] = text
            closing.append(Message("assistant", text, run=run.id))
        return closing

    def _rest(self, run: Run, status: Status, stopped: str, seq: int) -> None:
        """`seq` is the last number in use. The `error` and `done` events take the next ones."""
        run.status, run.worker, run.result["stopped"] = status, None, stopped
        run.seq = seq + (2 if "error" in run.result else 1)
        if status in FINAL:
            run.ended_at = time.time()
        self._save(run)
        joined = runs.merged_into(self.tx, run) if self.locked[run.thread].turns > run.turn else []
        for job in (run, *joined):
            if "callback" in job.request:
                outbox.add(self.tx, job, run.seq, reports.callback(job, run))

    def _save(self, run: Run) -> None:
        runs.save(self.tx, run)
        self.moved[run.key] = run


def _terms(run: Run) -> tuple[str | None, Json | None, bool]:
    return run.person, run.request.get("output"), "strict" in run.request
