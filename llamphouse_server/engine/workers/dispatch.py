"""Claiming the served runs that nobody works on, as far as this worker has room, owner by owner."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import count

from llamphouse_server.domain.errors import Fault, NotFound
from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.engine.workers.worker import WORK
from llamphouse_server.store import backlog
from llamphouse_server.store.interface import EVERYONE, scope

MOST_AT_ONCE = 64

log = logging.getLogger("llamphouse")


class Dispatcher:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._worker = scheduler, scheduler.worker
        self._agents = sorted(self._worker.agents) if self._worker.is_picky else None
        self._stranded: list[RunKey] = []
        self._wanted = self._slotless = False
        self._task: asyncio.Task[None] | None = None
        self._turns = count(1)
        self._last_turn: dict[str, int] = {}

    def look(self, *, slotless: bool = False, stranded: Iterable[RunKey] = ()) -> None:
        """`stranded` runs are first in their lines, and their worker has gone."""
        self._wanted, self._slotless = True, self._slotless or slotless
        self._stranded = list(stranded) or self._stranded
        self._task = self._task or asyncio.create_task(self._keep())

    async def _keep(self) -> None:
        scope.set(EVERYONE)
        try:
            while self._wanted and not self._worker.stopping:
                self._wanted = False
                await self._round()
        except Fault as fault:  # The next sweep looks again.
            log.error("%s", fault)
        finally:
            self._task = None

    async def _round(self) -> None:
        scheduler = self._scheduler
        if self._slotless:
            self._slotless = False
            if await scheduler.transact(self._claim_slotless) == MOST_AT_ONCE:
                self.look(slotless=True)
        if self._stranded:
            await self._recover()
        if not self._room():
            return
        owners = await scheduler.database.read(partial(backlog.owners, agents=self._agents))
        if owners and (room := self._room()):
            claim = partial(self._claim_fairly, owners=self._in_turn(owners), room=room)
            served = await scheduler.transact(claim)
            self._last_turn |= {owner: next(self._turns) for owner in served}
            # With several owners, one may have left part of its share.
            self._wanted |= len(served) >= (room if len(owners) == 1 else 1)

    def _room(self) -> int:
        free = self._scheduler.free_slots()
        return MOST_AT_ONCE if free is None else min(free, MOST_AT_ONCE)

    def _in_turn(self, owners: list[str]) -> list[str]:
        """First those with the fewest runs here, and of these, who has waited longest."""
        running = Counter(owner for owner, _ in self._scheduler.attempts)
        self._last_turn = {owner: self._last_turn.get(owner, 0) for owner in owners}
        return sorted(owners, key=lambda owner: (running[owner], self._last_turn[owner]))

    def _claim_fairly(self, life: Lifecycle, owners: list[str], room: int) -> list[str]:
        """Gives the owner of each run claimed."""
        served: list[str] = []
        for place, owner in enumerate(owners):
            share = -((len(served) - room) // (len(owners) - place))  # Rounded up.
            for key in backlog.oldest(life.tx, owner, self._agents, share) if share else ():
                served += [owner] * self._claim(life, life.run(*key))
        if len(served) == room and self._worker.slots:  # What is left is for other workers.
            life.tx.announce(WORK)
        return served

    def _claim_slotless(self, life: Lifecycle) -> int:
        keys = backlog.slotless(life.tx, self._worker.id, self._agents, MOST_AT_ONCE)
        return sum(self._claim(life, life.run(*key)) for key in keys)

    def _claim(self, life: Lifecycle, run: Run) -> bool:
        """The query that chose `run` may have seen it as it was before its thread was locked."""
        worker = self._worker
        if run.status != "queued" or run.worker not in (None, worker.id) or worker.stopping:
            return False
        _begin(life, run)
        return True

    async def _recover(self) -> None:
        keys, self._stranded = self._stranded[:MOST_AT_ONCE], self._stranded[MOST_AT_ONCE:]
        self._wanted |= bool(self._stranded)
        for key in keys:  # One at a time, since each may take the last slot.
            with suppress(NotFound):
                room, alone = bool(self._room()), not self._has_a_suspect()
                await self._scheduler.transact(partial(self._take_over, key, room, alone))

    def _has_a_suspect(self) -> bool:
        last = self._scheduler.limits.recoveries
        attempts = self._scheduler.attempts.values()
        return any(each.run.recoveries >= last and not each.run.led for each in attempts)

    def _take_over(self, key: RunKey, room: bool, alone: bool, life: Lifecycle) -> None:
        """Runs on their last try go one at a time, so that the one that kills dies alone."""
        if self._worker.stopping or not backlog.is_for(life.tx, key, self._agents):
            return
        run = life.run(*key)
        if run.status not in ("queued", "running") or self._worker.is_held(run):
            return
        run.recoveries += run.status == "running"
        if (room or run.parent) and (alone or run.recoveries != life.limits.recoveries):
            _begin(life, run)


def _begin(life: Lifecycle, run: Run) -> None:
    run.status, run.worker, run.lease_until = "queued", life.worker.id, life.worker.lease()
    life.save(run)
    life.advance(life.thread(run.owner, run.thread))
