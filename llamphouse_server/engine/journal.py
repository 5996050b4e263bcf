"""A run's steps: those that earlier attempts left, and the numbering of new ones."""

import time
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Usage
from llamphouse_server.domain.runs import Run, Step, Wait
from llamphouse_server.engine.agents.setup import Setup, setup_of
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.transcripts import Transcript
from llamphouse_server.engine.workers.attempt import Attempt, Entry
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.store import runs, steps, waits

if TYPE_CHECKING:
    from llamphouse_server.tracing.tracer import Tracer


class Traced(NamedTuple):
    tracer: "Tracer"
    run: Run


# Set while a run is at work with tracing on.
traced: ContextVar[Traced | None] = ContextVar("llamphouse_traced", default=None)


class Journal:
    def __init__(
        self, scheduler: Scheduler, attempt: Attempt, setup: Setup, earlier: list[Step]
    ) -> None:
        self.attempt, self.setup = attempt, setup
        self.steps = {step.key: step for step in earlier}  # Kept up to date by `commit`.
        self.is_strict = setup.terms.strict or "strict" in attempt.run.request
        self.limits = scheduler.limits
        self._scheduler = scheduler
        self._version_read = 0
        self._count = earlier[-1].number if earlier else 0

    @classmethod
    async def open(cls, scheduler: Scheduler, attempt: Attempt) -> "Journal":
        run, database = attempt.run, scheduler.database
        earlier = await database.read(partial(steps.of, run=run)) if run.fence > 1 else []
        return cls(scheduler, attempt, await setup_of(database, run), earlier)

    def step(
        self,
        kind: str,
        status: Literal["started", "done"],
        data: Json,
        started_at: float | None = None,
    ) -> Step:
        self._count += 1
        now = time.time()
        ended_at = now if status == "done" else None
        return Step(str(self._count), self._count, kind, status, data, started_at or now, ended_at)

    @property
    def next_key(self) -> str:
        return str(self._count + 1)

    def span(self, step: Step) -> AbstractContextManager[None]:
        """In a trace, what is done meanwhile comes under this step."""
        on = traced.get()
        return on.tracer.inside(self.attempt.run, step) if on else nullcontext()

    def ending(self) -> Step | None:
        """The call that has settled how the run ends: with its value, or by a handover."""
        ends = (s for s in self.steps.values() if "ends_with" in s.data or "handover" in s.data)
        return next(ends, None)

    def spend(self, usage: Usage) -> None:
        run = self.attempt.run
        run.result["usage"] = run.usage.plus(usage)._asdict()

    def seconds_spent(self) -> float:
        """By earlier attempts. Steps that overlap count once."""
        spent = reached = 0.0
        # A child has its own budget, and may have waited for a person.
        worked = [s for s in self.steps.values() if not s.data.keys() & {"child", "tail"}]
        for start, end in sorted((s.started_at, s.ended_at) for s in worked if s.ended_at):
            spent += max(end - max(start, reached), 0)
            reached = max(reached, end)
        return spent

    def ctx(self) -> Json:
        run = self.attempt.run
        where = {key: run.result[key] for key in ("agent", "thread", "session", "run")}
        return {**run.request["ctx"], **where}

    def wait(self, step: Step, kind: Literal["approval", "result", "input"], asked: Json) -> Wait:
        """A wait for `step`. Its question names the run that the caller knows."""
        run, id, limits = self.attempt.run, new_id(kind), self.limits
        deadline = time.time() + (
            limits.result_seconds if kind == "result" else limits.approval_seconds
        )
        question = {"id": id, **asked, **run.root, "person": run.person, "expires_at": deadline}
        if run.root["agent"] != run.agent:
            question["child"] = run.agent
        return Wait(run.owner, id, run.id, step.key, kind, "pending", question, {}, deadline)

    async def transcript(self) -> Transcript:
        transcript = await self._scheduler.transcripts.of(self.attempt.thread)
        self._version_read = transcript.version
        return transcript

    async def waits(self, *steps: str) -> dict[str, Wait]:
        read = partial(waits.of, run=self.attempt.run, steps=steps)
        return await self._scheduler.database.read(read)

    async def commit(self, entry: Entry, *, absorb: bool = False) -> None:
        run = self.attempt.run

        def then(life: Lifecycle, seq: int) -> None:
            self._drop_stale_summary(life, entry)
            runs.save_progress(life.tx, run)
            if absorb:
                life.absorb(run, seq)

        self.steps |= {step.key: step for step in entry.steps}
        await self.attempt.commit(entry, then)

    async def finish(self, entry: Entry, stopped: str) -> None:
        run = self.attempt.run
        had = self.setup.terms.kind == "python"

        def then(life: Lifecycle, seq: int) -> None:
            self._drop_stale_summary(life, entry)
            life.finish(run, stopped, seq, had_children=had)

        await self.attempt.commit(entry, then)

    async def park(self, blocked: list[Step], *, keep: bool = False) -> bool:
        run = self.attempt.run
        return await self.attempt.commit(
            Entry(), lambda life, seq: life.park(run, blocked, seq, keep=keep)
        )

    def _drop_stale_summary(self, life: Lifecycle, entry: Entry) -> None:
        """Someone may have been erased while it was written. Storing it was itself one change."""
        if entry.floor is not None and self.attempt.thread.version != self._version_read + 1:
            from llamphouse_server.store import removal

            removal.delete_summaries(life.tx, self.attempt.thread)
