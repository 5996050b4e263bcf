"""Keeps this process in step with the store: other processes' writes, deaths, leases, deadlines."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import attrgetter

from llamphouse_server.domain.errors import Fault, NotFound
from llamphouse_server.domain.runs import Hold, Run, RunKey, Wait
from llamphouse_server.engine import answers
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.scheduler import Scheduler
from llamphouse_server.store import runs, waits
from llamphouse_server.store.interface import Tx

GLANCE_SECONDS = 0.02
SWEEP_SECONDS = 1.0

log = logging.getLogger("llamphouse")


class TimedOut(Fault):
    status, code = 408, "timeout"

    def __init__(self) -> None:
        super().__init__("the run was cancelled at its timeout; raise it, or use a callback")


class Watch:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._worker = scheduler, scheduler.worker
        self._loop = asyncio.get_running_loop()
        self._period = min(SWEEP_SECONDS, self._worker.lease_seconds / 3)  # A sweep renews leases.
        self._sweep_at = 0.0 if self._worker.role == "server" else self._later(self._period)
        self._renew_at = 0.0
        self._asleep: asyncio.Future[None] | None = None
        scheduler.on_moved.append(self.note)

    def note(self, run: Run) -> None:
        """Start glancing, and look again at the run's deadline."""
        if run.deadline:
            self._due(run.deadline)
        if self._asleep and not self._asleep.done():
            self._asleep.set_result(None)

    async def keep(self) -> None:
        scheduler = self._scheduler
        while True:
            if scheduler.database.changed_elsewhere() or self._loop.time() >= self._sweep_at:
                self._sweep_at = self._later(self._period)
                try:
                    await self._sweep()
                except Fault as fault:
                    log.error("%s", fault)
            if not (scheduler.attempts or scheduler.bells.by_run):
                self._asleep = self._loop.create_future()
                await asyncio.wait([self._asleep], timeout=self._sweep_at - self._loop.time())
            await asyncio.sleep(GLANCE_SECONDS)

    def _later(self, seconds: float) -> float:
        return self._loop.time() + seconds

    def _due(self, deadline: float) -> None:
        self._sweep_at = min(self._sweep_at, self._later(deadline - time.time()))

    async def _sweep(self) -> None:
        scheduler, now = self._scheduler, time.time()

        def look(tx: Tx) -> tuple[list[Hold], list[Wait]]:
            return runs.needing_a_worker(tx), waits.overdue(tx, now)

        attempts = list(scheduler.attempts.values())  # Those that the snapshot must know.
        holds, overdue = await scheduler.database.read(look)
        fences = {hold.key: hold.fence for hold in holds}
        for attempt in attempts:
            # One that has just come to rest here is dropped by its own commit.
            if fences.get(attempt.run.key) != attempt.fence and attempt.run.status == "running":
                scheduler.drop(attempt)
        for key in scheduler.bells.by_run.keys() - scheduler.attempts.keys():
            scheduler.bells.ring(key)

        for key in list(scheduler.suspended):
            run = await scheduler.database.peek(partial(runs.get, owner=key[0], id=key[1]))
            if not run or run.worker != self._worker.id:
                scheduler.end_suspended(key)

        chores = [partial(answers.expire, overdue=wait) for wait in overdue] + self._chores(holds)
        for done in await asyncio.gather(*map(self._do, chores), return_exceptions=True):
            if isinstance(done, BaseException):
                raise done

    def _chores(self, holds: list[Hold]) -> list[Callable[[Lifecycle], object]]:
        worker, now = self._worker, time.time()
        chores: list[Callable[[Lifecycle], object]] = []
        if self._loop.time() >= self._renew_at and (
            self._scheduler.suspended or any(hold.worker == worker.id for hold in holds)
        ):
            self._renew_at = self._later(worker.lease_seconds / 3)
            chores.append(lambda life: runs.set_lease(life.tx, worker.id, worker.lease()))
        for hold in holds:
            if hold.deadline and hold.deadline <= now:
                self._scheduler.store_shown()
                chores.append(partial(_time_out, key=hold.key))
            elif self._scheduler.bells.attached(hold.key) and worker.is_interrupted(hold):
                chores.append(partial(_take_up, key=hold.key))
            elif hold.deadline:
                self._due(hold.deadline)
        for (owner, thread), line in groupby(
            (h for h in holds if h.turn), attrgetter("owner", "thread")
        ):
            if worker.verdict(list(line)) != "leave":
                chores.append(partial(_advance, owner=owner, thread=thread))
        return chores

    async def _do(self, chore: Callable[[Lifecycle], object]) -> None:
        with suppress(NotFound):  # Deleted since the snapshot.
            await self._scheduler.transact(chore)


def _time_out(life: Lifecycle, key: RunKey) -> None:
    run = life.run(*key)
    if run.deadline and run.deadline <= time.time():
        life.cancel(run, TimedOut())


def _take_up(life: Lifecycle, key: RunKey) -> None:
    life.take_up(life.run(*key), None)


def _advance(life: Lifecycle, owner: str, thread: str) -> None:
    life.advance(life.thread(owner, thread))
