"""How runs start, wait and end, inside one transaction."""

import time
from collections.abc import Sequence

from llamphouse_server.domain.errors import Expired, Fault, NotFound
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import AT_REST, FINAL, Run, RunKey, Status, Step, Wait
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import joining, loose_ends, reports
from llamphouse_server.engine.workers.worker import Worker
from llamphouse_server.store import messages, outbox, runs, threads, waits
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
        if run.status == "waiting":
            self.expire(run)
            run = self.run(*run.key)
        if run.status in AT_REST:
            return run
        if asking := joining.answer_question(self, run):
            self.take_up(asking, run.deadline and run.deadline - time.time())
            return run
        if timeout:
            run.deadline = time.time() + timeout
            runs.set_deadline(self.tx, run)
        held = self.worker.is_held(run)
        if self.worker.can_start(run) and not (held and run.status == "running"):
            if run.status == "running" or not run.turn:
                self._claim(run)
            elif not held:
                run.worker, run.lease_until = self.worker.id, self.worker.lease()
                self.save(run)
            self.advance(self.thread(run.owner, run.thread))
        return self.moved.get(run.key, run)

    def answer(self, wait: Wait) -> None:
        """Store a wait's answer, and wake its run and the parents that wait for that."""
        waits.save(self.tx, wait)
        self._wake(wait.owner, wait.run)

    def expire(self, run: Run) -> None:
        """Without an approval a run can go on. Without a result or an answer it ends."""
        overdue = [wait for wait in self.pending(run) if wait.deadline <= time.time()]
        if any(wait.kind != "approval" for wait in overdue):
            self.fail(run, Expired("the run expired while it waited for its caller"))
            return
        for wait in overdue:
            self.answer(wait._replace(status="expired"))

    def pending(self, run: Run) -> list[Wait]:
        """What `run` waits for, itself or through its children."""
        found = waits.pending(self.tx, run)
        for child in runs.unfinished_children(self.tx, run):
            if child.led:
                found += self.pending(self.run(*child.key))
        return sorted(found, key=lambda wait: wait.deadline)

    def park(self, run: Run, blocked: Sequence[Step], seq: int, *, keep: bool = False) -> bool:
        """Let go of `run` until a wait is answered. False if a `blocked` step can already go on.

        With `keep` the run stays this worker's, which has its code suspended in memory.
        """
        unanswered = {wait.step for wait in waits.pending(self.tx, run)}
        for step in blocked:
            if step.status == "waiting":
                still = step.key in unanswered
            else:
                still = self.run(run.owner, step.data["child"]).status == "waiting"
            if not still:
                return False
        stopped, asked = reports.parked(self.pending(run))
        run.result |= asked
        if keep != run.request.get("suspended", False):
            run.request["suspended"] = keep
            runs.save_request(self.tx, run)
        run.deadline = None
        runs.set_deadline(self.tx, run)
        self._rest(run, "waiting", stopped, seq, self.worker.id if keep else None)
        self.advance(self.thread(run.owner, run.thread))
        return True

    def finish(self, run: Run, stopped: str, seq: int, *, had_children: bool) -> None:
        """The run's own worker has brought it to an end."""
        freed = self._stop_children(run, every=False) if had_children else []
        self._rest(run, "completed", stopped, seq)
        thread = self.thread(run.owner, run.thread)
        for each in {*freed, *[thread] * (thread.turns > run.turn > 0)}:
            self.advance(each)

    def stop(
        self,
        run: Run,
        stopped: str,
        fault: Fault | None = None,
        *,
        withdraw: bool = False,
        by_parent: bool = False,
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
        self.append(thread, [*said, *loose_ends.close(self.tx, run)])
        freed = self._stop_children(run, every=True)
        run.result = reports.unparked(run.result)
        if fault:
            run.result["error"] = reports.failure(fault)
        status: Status = "completed" if stopped == "budget" else "cancelled"
        if stopped == "error":
            status, stopped = "failed", f"error: {fault}"
        run.fence += 1
        self._rest(run, status, stopped, run.seq_base)
        for other in freed:
            self.advance(other)
        if run.led and run.parent and not by_parent:
            self._wake(run.owner, run.parent)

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
        joining.steer(self, run, seq)

    def delete(self, thread: Thread) -> None:
        for hold in runs.line(self.tx, thread):
            self.stop(self.run(*hold.key), "cancelled")
        for child in threads.children(self.tx, thread):
            self.delete(self.thread(child.owner, child.id))
        threads.delete(self.tx, thread)
        self.deleted.append(thread)

    def _wake(self, owner: str, id: str) -> None:
        run = self.run(owner, id)
        if run.status == "waiting":
            run.status, run.result = "queued", reports.unparked(run.result)
            self.save(run)
        if run.led and run.parent:
            self._wake(owner, run.parent)

    def _stop_children(self, run: Run, *, every: bool) -> list[Thread]:
        """The led ones, or also those that its tools asked for. Gives the other threads freed."""
        freed = []
        for hold in runs.unfinished_children(self.tx, run):
            if every or hold.led:
                child = self.run(*hold.key)
                self.stop(child, "cancelled", withdraw=True, by_parent=True)
                if child.led:
                    run.result["usage"] = run.usage.plus(child.usage)._asdict()
                if child.turn:
                    freed.append(self.thread(child.owner, child.thread))
                else:
                    run.result["text"] = child.result["text"] or run.result["text"]
        return freed

    def _claim(self, run: Run) -> None:
        run.recoveries += run.status == "running"
        if run.recoveries > self.limits.recoveries:
            why = f"the run was given up after its worker died {run.recoveries} times"
            self.stop(run, "error", Fault(why, code="crash_loop"))
            return
        thread = self.thread(run.owner, run.thread)
        self.append(thread, messages.take_held(self.tx, thread, run.id))
        self.begin(run)
        self.save(run)

    def _rest(
        self, run: Run, status: Status, stopped: str, seq: int, worker: str | None = None
    ) -> None:
        """`seq` is the last number in use. The `error` and `done` events take the next ones."""
        run.status, run.worker, run.result["stopped"] = status, worker, stopped
        run.seq = seq + (2 if "error" in run.result else 1)
        if status in FINAL:
            run.ended_at = time.time()
        self.save(run)
        followed = self.locked[run.thread].turns > run.turn > 0
        joined = runs.merged_into(self.tx, run) if followed else []
        for job in (run, *joined):
            if "callback" in job.request:
                outbox.add(self.tx, job, run.seq, reports.callback(job, run))

    def save(self, run: Run) -> None:
        runs.save(self.tx, run)
        self.moved[run.key] = run
