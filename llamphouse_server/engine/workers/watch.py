"""Keeps this process in step with the store: other processes' writes, deaths, leases, deadlines.

News names the runs that have changed, and only those are looked at. A sweep looks at all of them:
now and then, and whenever news may have been missed or names nothing, as with SQLite.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from llamphouse_server.domain.errors import Fault, NotFound
from llamphouse_server.domain.runs import Hold, Run, RunKey, Wait
from llamphouse_server.engine import answers
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.engine.workers.worker import SLOTLESS_WORK, WORK
from llamphouse_server.store import runs, waits
from llamphouse_server.store.interface import Tx

if TYPE_CHECKING:
    from llamphouse_server.engine.workers.dispatch import Dispatcher

Chore = Callable[[Lifecycle], object]

GLANCE_SECONDS = 0.02
SWEEP_SECONDS, NOTIFIED_SWEEP_SECONDS = 1.0, 3.0

log = logging.getLogger("llamphouse")


class TimedOut(Fault):
    status, code = 408, "timeout"

    def __init__(self) -> None:
        super().__init__("the run was cancelled at its timeout; raise it, or use a callback")


class Watch:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._worker = scheduler, scheduler.worker
        self._loop = asyncio.get_running_loop()
        self._notified = scheduler.database.notifier is not None
        longest = NOTIFIED_SWEEP_SECONDS if self._notified else SWEEP_SECONDS
        self._period = min(longest, self._worker.lease_seconds / 5)  # A sweep renews leases.
        self._sweep_at = 0.0 if self._worker.role == "server" else self._later(self._period)
        self._renew_at = 0.0
        self._named: set[RunKey] = set()
        self._asleep: asyncio.Future[None] | None = None
        scheduler.on_moved.append(self.note)
        scheduler.heard = self._heard

    def note(self, run: Run) -> None:
        """Start glancing, and look again at the run's deadline."""
        if run.deadline:
            self._due(run.deadline)
        if run.deadline or not self._notified:
            self._wake()

    async def keep(self) -> None:
        scheduler = self._scheduler
        if notifier := scheduler.database.notifier:
            notifier.listen(self._heard)
        while True:
            changed = not self._notified and scheduler.database.changed_elsewhere()
            try:
                if changed or self._loop.time() >= self._sweep_at:
                    self._sweep_at = self._later(self._period)
                    await self._sweep()
                if self._named:
                    named, self._named = self._named, set()
                    await self._check(named)
            except Fault as fault:
                log.error("%s", fault)
            busy = scheduler.attempts or scheduler.bells.by_run or self._worker.slots
            if not self._named and (self._notified or not busy):
                self._asleep = self._loop.create_future()
                await asyncio.wait([self._asleep], timeout=self._sweep_at - self._loop.time())
            if not self._named:
                await asyncio.sleep(GLANCE_SECONDS)

    def _heard(self, keys: Collection[RunKey] | None) -> None:
        scheduler, role = self._scheduler, self._worker.role
        if keys is None or (role == "local" and SLOTLESS_WORK in keys):
            self._sweep_at = 0
            self._wake()
        for key in keys or ():
            scheduler.bells.ring(key)
            if key in scheduler.attempts or key in scheduler.suspended:
                self._named.add(key)
                self._wake()
            elif key in (WORK, SLOTLESS_WORK) and role == "server":
                self._dispatcher.look(slotless=key == SLOTLESS_WORK)

    @cached_property
    def _dispatcher(self) -> "Dispatcher":
        from llamphouse_server.engine.workers.dispatch import Dispatcher

        return Dispatcher(self._scheduler)

    def _wake(self) -> None:
        if self._asleep and not self._asleep.done():
            self._asleep.set_result(None)

    def _later(self, seconds: float) -> float:
        return self._loop.time() + seconds

    def _due(self, deadline: float) -> None:
        self._sweep_at = min(self._sweep_at, self._later(deadline - time.time()))

    async def _check(self, keys: Collection[RunKey]) -> None:
        """Let go of those that have been stopped or taken."""
        scheduler = self._scheduler
        attempts = [scheduler.attempts[key] for key in keys if key in scheduler.attempts]
        suspended = [key for key in keys if key in scheduler.suspended]
        found = await scheduler.database.read(lambda tx: {key: runs.get(tx, *key) for key in keys})
        for attempt in attempts:
            run = found[attempt.run.key]
            scheduler.drop_unless(attempt, run.fence if run else None)
        for key in suspended:
            if not (run := found[key]) or run.worker != self._worker.id:
                scheduler.end_suspended(key)

    async def _sweep(self) -> None:
        scheduler, now = self._scheduler, time.time()

        def look(tx: Tx) -> tuple[list[Hold], list[Wait]]:
            return runs.needing_a_worker(tx), waits.overdue(tx, now)

        attempts = list(scheduler.attempts.values())  # Those that the snapshot must know.
        cut_off = dict(scheduler.cut_off)
        holds, overdue = await scheduler.database.read(look)
        self._worker.note_contact(now, self._period)
        fences = {hold.key: hold.fence for hold in holds}
        for attempt in attempts:
            scheduler.drop_unless(attempt, fences.get(attempt.run.key))
        for key, fence in cut_off.items() - fences.items():
            scheduler.forget_cut_off(key, fence)
        for key in scheduler.bells.by_run.keys() - scheduler.attempts.keys():
            scheduler.bells.ring(key)
        self._named.update(scheduler.suspended)

        chores: list[Chore] = [partial(answers.expire, overdue=wait) for wait in overdue]
        chores += [*self._for_runs(holds), *self._for_threads(holds)]
        for done in await asyncio.gather(*map(self._do, chores), return_exceptions=True):
            if isinstance(done, BaseException):
                raise done

    def _for_runs(self, holds: list[Hold]) -> Iterator[Chore]:
        scheduler, worker, now = self._scheduler, self._worker, time.time()
        own = {hold.key: hold.fence for hold in holds if hold.worker == worker.id}
        if self._loop.time() >= self._renew_at and (own or scheduler.suspended):
            self._renew_at = self._later(worker.lease_seconds / 3)
            yield lambda life: runs.set_lease(life.tx, worker.id, worker.lease())
        for key, fence in list(scheduler.cut_off.items()):
            if own.get(key) == fence:
                yield partial(_requeue, key=key, fence=fence)
        for hold in holds:
            if hold.deadline and hold.deadline <= now:
                scheduler.store_shown()
                yield partial(_time_out, key=hold.key)
            elif scheduler.bells.attached(hold.key) and worker.is_interrupted(hold):
                yield partial(_take_up, key=hold.key)
            elif hold.led and hold.key in scheduler.bells.by_run and not worker.is_held(hold):
                yield partial(self._rejoin_parent, key=hold.key)
            elif hold.deadline:
                self._due(hold.deadline)

    def _for_threads(self, holds: list[Hold]) -> Iterator[Chore]:
        worker, free = self._worker, []
        for (owner, thread), each in groupby(
            (hold for hold in holds if hold.turn), attrgetter("owner", "thread")
        ):
            head, *_ = line = list(each)
            if worker.verdict(line) != "leave":
                yield partial(_advance, owner=owner, thread=thread)
            elif not (head.local or head.led or worker.is_held(head)):
                free.append(head)
        if free and worker.role == "server":
            self._dispatcher.look(slotless=True, stranded=[h.key for h in free if h.worker])

    def _rejoin_parent(self, life: Lifecycle, key: RunKey) -> None:
        """A child that stayed behind when its parent moved here, and has lost its worker too."""
        run = life.run(*key)
        if (run.owner, run.parent) in self._scheduler.attempts:
            life.take_up(run, None)

    async def _do(self, chore: Chore) -> None:
        with suppress(NotFound):  # Deleted since the snapshot.
            await self._scheduler.transact(chore)


def _requeue(life: Lifecycle, key: RunKey, fence: int) -> None:
    """Being queued again, it does not count as crashed."""
    run = life.run(*key)
    if (run.status, run.worker, run.fence) == ("running", life.worker.id, fence):
        run.status = "queued"
        life.save(run)
        life.advance(life.thread(run.owner, run.thread))


def _time_out(life: Lifecycle, key: RunKey) -> None:
    run = life.run(*key)
    if run.deadline and run.deadline <= time.time():
        life.cancel(run, TimedOut())


def _take_up(life: Lifecycle, key: RunKey) -> None:
    life.take_up(life.run(*key), None)


def _advance(life: Lifecycle, owner: str, thread: str) -> None:
    life.advance(life.thread(owner, thread))
