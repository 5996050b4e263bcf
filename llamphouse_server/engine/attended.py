"""The engine with what goes on beside its runs: tracing, indexing and purging."""

import asyncio
from typing import TYPE_CHECKING

from llamphouse.wire import trace_context
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Ask
from llamphouse_server.engine.attempt import Attempt
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.journal import Traced, traced
from llamphouse_server.engine.roster import Roster
from llamphouse_server.engine.setup import Setup

if TYPE_CHECKING:
    from llamphouse_server.engine.retention import RetentionPolicy
    from llamphouse_server.tracing.tracer import Tracer

FIRST_INDEXING_SECONDS = 30  # So that start-up imports none of it.


class AttendedEngine(Engine):
    tracer: "Tracer | None" = None
    retention: "RetentionPolicy | None" = None

    def start(self) -> None:
        super().start()
        role = self._worker.role
        if role == "server":
            self.add_duty(self._index_when_idle())
        if role == "server" or (self.retention and role == "local"):
            from llamphouse_server.engine import retention

            self.add_duty(retention.sweep_unkept(self))
            if self.retention and self.retention.enabled:
                self.add_duty(retention.keep_to(self.retention, self))

    async def close(self) -> None:
        if self.tracer:
            await self.drain(0)
            await self.tracer.close()
        await super().close()

    async def prepare(self, caller: Caller, roster: Roster, ask: Ask) -> tuple[Setup, Ask]:
        if self.tracer and (parent := trace_context.parse(trace_context.innermost())):
            ask = ask._replace(ctx=ask.ctx | {"traceparent": trace_context.written(*parent)})
        return await super().prepare(caller, roster, ask)

    async def _index_when_idle(self) -> None:
        await asyncio.sleep(FIRST_INDEXING_SECONDS)
        from llamphouse_server.knowledge.recall import keep_up

        await keep_up(self.database, lambda: not self.scheduler.attempts)

    async def _execute(self, attempt: Attempt) -> None:
        if not self.tracer:
            return await super()._execute(attempt)
        traced.set(Traced(self.tracer, attempt.run))
        with self.tracer.inside(attempt.run, None):
            return await super()._execute(attempt)
