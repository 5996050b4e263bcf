"""Turns commits into work: starts this worker's attempts, and ends those that it has lost."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from llamphouse_server.domain.errors import Fault, StoreFailure
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.runs import AT_REST, FINAL, Run, RunKey
from llamphouse_server.engine.feed import Bells
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.transcripts import Transcripts
from llamphouse_server.engine.workers.attempt import Attempt, Entry, Superseded
from llamphouse_server.engine.workers.worker import SLOTLESS_WORK, WORK, Worker
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Database, Disconnected, Heard, Hook, Tx, scope

T = TypeVar("T")

# Leaves time to commit within the 50 ms in which shown text is stored.
STORE_DELAY = 0.04

log = logging.getLogger("llamphouse")


class OverBudget(Exception):
    """The run's time is up."""


class Suspended(Protocol):
    def end(self) -> None: ...


class Scheduler:
    def __init__(
        self,
        database: Database,
        worker: Worker,
        limits: Limits,
        execute: Callable[[Attempt], Awaitable[None]],
    ) -> None:
        self.database, self.worker, self.limits = database, worker, limits
        self.bells = Bells()
        self.transcripts = Transcripts(database, limits.tool_result_characters)
        self.attempts: dict[RunKey, Attempt] = {}
        self.unstored: set[Attempt] = set()
        # Why a run's readers here should stop waiting for it.
        self.faults: dict[RunKey, Fault] = {}
        # Python agents that wait in mid-`run()`, and cannot be replayed.
        self.suspended: dict[RunKey, Suspended] = {}
        # Attempts, by their fence, that lost the database. They go on here once it is back.
        self.cut_off: dict[RunKey, int] = {}
        self.heard: Heard = lambda _: None
        self.on_moved: list[Callable[[Run], None]] = []
        self._execute = execute
        self._loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()
        self._store_timer: asyncio.TimerHandle | None = None

    def transact(
        self, work: Callable[[Lifecycle], T], committed: Hook = None, in_doubt: Hook = None
    ) -> Awaitable[T]:
        life: Lifecycle | None = None
        offers: set[RunKey] = set()

        def run(tx: Tx) -> T:
            nonlocal life
            life = Lifecycle(tx, self.worker, self.limits)
            value = work(life)
            for key, moved in life.moved.items():
                tx.announce(key)
                if offer := _offer(life, moved):
                    tx.announce(offer)
                    offers.add(offer)
            return value

        def react() -> None:
            if committed:
                committed()
            assert life
            self._react(life)
            if offers:
                self.heard(offers)

        def doubt() -> None:
            """The commit may have given this worker runs that no attempt will be started for."""
            for key, moved in life.moved.items() if life else ():
                if moved.status == "running":
                    self.cut_off[key] = moved.fence
            if in_doubt:
                in_doubt()
            self.heard(None)

        return self.database.write(run, react, doubt)

    def free_slots(self) -> int | None:
        if not self.worker.slots:
            return None
        taken = sum(not attempt.run.parent for attempt in self.attempts.values())
        return max(self.worker.slots - taken, 0)

    def store_soon(self, attempt: Attempt) -> None:
        """One timer for all runs, so that their text shares a commit."""
        self.unstored.add(attempt)
        self._store_timer = self._store_timer or self._loop.call_later(STORE_DELAY, self._store_all)

    def store_shown(self) -> None:
        """Call this before a write that may stop runs, so that they keep all their text."""
        for attempt in list(self.unstored):
            self._store(attempt)

    def halt(self, attempt: Attempt) -> None:
        """Stop working on a run, and store what it has shown."""
        attempt.task.cancel()
        self._store(attempt)

    def drop(self, attempt: Attempt, ended: Run | None = None) -> None:
        key = attempt.run.key
        if self.attempts.get(key) is attempt:
            del self.attempts[key]
            self.unstored.discard(attempt)
            attempt.feed.ended = ended
            if ended is not attempt.run:  # Else it has ended by itself, and is about to return.
                attempt.task.cancel()
            self.bells.ring(key)
            if self.worker.slots:
                self.heard([WORK])

    def drop_unless(self, attempt: Attempt, stored_fence: int | None) -> None:
        # One that has just come to rest here is dropped by its own commit.
        if stored_fence != attempt.fence and attempt.run.status == "running":
            self.drop(attempt)

    def forget_cut_off(self, key: RunKey, fence: int) -> None:
        if self.cut_off.get(key) == fence:
            del self.cut_off[key]
            self.faults.pop(key, None)

    def end_suspended(self, key: RunKey) -> None:
        if code := self.suspended.pop(key, None):
            code.end()

    def abandon(self, attempt: Attempt, fault: StoreFailure) -> None:
        """The store cannot even record the failure. The run goes on, as after a crash, later."""
        key = attempt.run.key
        if self.attempts.get(key) is attempt:
            log.error("run %s: %s", attempt.run.id, fault)
            passing = isinstance(fault, Disconnected)
            (self.cut_off if passing else self.worker.abandoned)[key] = attempt.fence
            if attempt.run.led or not passing:  # Its parent must start again with it.
                self.faults[key] = fault
            if passing:
                self.heard(None)
            self.drop(attempt)

    def _react(self, life: Lifecycle) -> None:
        for thread, new in life.appended:
            self.transcripts.note(thread, new)
        for key, run in life.moved.items():
            if earlier := self.attempts.get(key):
                self.drop(earlier, run if run.status in AT_REST else None)
            if run.status in FINAL:
                self.end_suspended(key)
            self.faults.pop(key, None)
            self.worker.abandoned.pop(key, None)
            self.cut_off.pop(key, None)
            if run.status == "running":
                attempt = self.attempts[key] = Attempt(self, run, life.locked[run.thread])
                # A run outlives the request that started it, and takes none of its variables.
                context = self._context.copy()
                attempt.task = self._loop.create_task(self._work(attempt), context=context)
            self.bells.ring(key)
            for listener in self.on_moved:
                listener(run)
        for thread in life.deleted:
            self.transcripts.forget(thread)

    async def _work(self, attempt: Attempt) -> None:
        scope.set(attempt.run.owner)
        try:
            try:
                await self._execute(attempt)
            except (Superseded, StoreFailure):
                raise
            except Exception as error:
                await attempt.commit(Entry(), self._ending(attempt.run, error))
        except Superseded:
            self.drop(attempt)
        except StoreFailure as fault:
            self.abandon(attempt, fault)

    def _ending(self, run: Run, error: Exception) -> Callable[[Lifecycle, int], None]:
        if isinstance(error, OverBudget):
            return lambda life, _: life.run_out_of_time(run)
        if not isinstance(error, Fault):
            log.error("run %s failed", run.id, exc_info=error)
            error = Fault(f"the run failed with {type(error).__name__}; the engine's log has more")
        fault = error
        return lambda life, _: life.fail(run, fault)

    def _store_all(self) -> None:
        self._store_timer = None
        self.store_shown()

    def _store(self, attempt: Attempt) -> None:
        def check(stored: asyncio.Future[Any]) -> None:
            try:
                stored.result()
            except Superseded:
                self.drop(attempt)
            except StoreFailure as fault:
                self.abandon(attempt, fault)

        if attempt in self.unstored:
            asyncio.ensure_future(attempt.flush()).add_done_callback(check)


def _offer(life: Lifecycle, run: Run) -> RunKey | None:
    """The news for dispatchers, if the move of `run` has left a run for one of them to claim."""
    if run.status == "queued":
        if run.led or run.worker == life.worker.id:
            return None
        return SLOTLESS_WORK if run.worker or run.parent else WORK
    thread = life.locked.get(run.thread)
    if run.status in FINAL and thread and thread.turns > run.turn > 0:
        for head in runs.line(life.tx, thread)[:1]:
            if head.status == "queued":  # A line does not say whether it needs a slot.
                return SLOTLESS_WORK
    return None
