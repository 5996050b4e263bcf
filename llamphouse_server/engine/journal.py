"""A run's steps: those that earlier attempts left, and the numbering of new ones."""

import time
from functools import partial
from typing import Literal

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Usage
from llamphouse_server.domain.runs import Step, Wait
from llamphouse_server.engine.attempt import Attempt, Entry
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.scheduler import Scheduler
from llamphouse_server.engine.setup import Setup, setup_of
from llamphouse_server.engine.transcripts import Transcript
from llamphouse_server.store import runs, steps, waits


class Journal:
    def __init__(
        self, scheduler: Scheduler, attempt: Attempt, setup: Setup, earlier: list[Step]
    ) -> None:
        self.attempt, self.setup, self.earlier = attempt, setup, earlier
        self.limits = scheduler.limits
        self._scheduler = scheduler
        self._count = earlier[-1].number if earlier else 0

    @classmethod
    async def open(cls, scheduler: Scheduler, attempt: Attempt) -> "Journal":
        run, database = attempt.run, scheduler.database
        earlier = await database.read(partial(steps.of, run=run)) if run.fence > 1 else []
        return cls(scheduler, attempt, await setup_of(database, run), earlier)

    def step(
        self,
        kind: Literal["model", "summary", "tool"],
        status: Literal["started", "done"],
        data: Json,
        started_at: float | None = None,
    ) -> Step:
        self._count += 1
        now = time.time()
        ended_at = now if status == "done" else None
        return Step(str(self._count), self._count, kind, status, data, started_at or now, ended_at)

    def spend(self, usage: Usage) -> None:
        run = self.attempt.run
        run.result["usage"] = run.usage.plus(usage)._asdict()

    def ctx(self) -> Json:
        run = self.attempt.run
        where = {key: run.result[key] for key in ("agent", "thread", "session", "run")}
        return {**run.request["ctx"], **where}

    async def transcript(self) -> Transcript:
        return await self._scheduler.transcripts.of(self.attempt.thread)

    async def waits(self) -> dict[str, Wait]:
        return await self._scheduler.database.read(partial(waits.of, run=self.attempt.run))

    async def commit(self, entry: Entry, *, absorb: bool) -> None:
        run = self.attempt.run

        def then(life: Lifecycle, seq: int) -> None:
            runs.save(life.tx, run)
            if absorb:
                life.absorb(run, seq)

        await self.attempt.commit(entry, then)

    async def finish(self, entry: Entry, stopped: str) -> None:
        run = self.attempt.run
        await self.attempt.commit(entry, lambda life, seq: life.finish(run, stopped, seq))

    async def park(self, open_steps: list[str]) -> bool:
        run = self.attempt.run
        parked = await self.attempt.commit(
            Entry(), lambda life, seq: life.park(run, open_steps, seq)
        )
        return bool(parked)
