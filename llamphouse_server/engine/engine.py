"""The engine of one workspace, as the faces see it."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Mapping
from contextlib import aclosing
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from llamphouse.wire import trace_context
from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid, StoreFailure, Unavailable
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, Decision
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import admission, answers, following, lookups
from llamphouse_server.engine.agents.roster import Roster
from llamphouse_server.engine.agents.setup import Setup
from llamphouse_server.engine.following import Batch
from llamphouse_server.engine.hosts.relay import Host, Relay
from llamphouse_server.engine.hosts.toolsets import Toolsets
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.workers import execution
from llamphouse_server.engine.workers.handing_on import hand_on
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.engine.workers.watch import Watch
from llamphouse_server.engine.workers.worker import Worker
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.store.interface import EVERYONE, Database, acting_for

if TYPE_CHECKING:
    from llamphouse_server.engine.agents.run_rate import RunRate
    from llamphouse_server.engine.hosts.callbacks import Callbacks
    from llamphouse_server.tracing.tracer import Tracer

T = TypeVar("T")


class Engine:
    def __init__(
        self,
        database: Database,
        worker: Worker,
        roster: Roster,
        catalog: Catalog,
        toolsets: Toolsets,
        http: HttpClient,
        limits: Limits,
    ) -> None:
        self.database, self.roster, self.catalog, self.limits = database, roster, catalog, limits
        self.toolsets, self.http, self._worker = toolsets, http, worker
        # By run: the functions and the output type that a Python agent gave its model loop.
        self.code: dict[str, Host] = {}
        self.checkers: dict[str, Host] = {}
        self.tracer: Tracer | None = None
        self.rate: RunRate | None = None
        self.scheduler = Scheduler(database, worker, limits, partial(execution.execute, self))
        self._watch = Watch(self.scheduler)
        self.relay = Relay(self.scheduler)
        self._duties: list[asyncio.Task[None]] = []

    @property
    def stopping(self) -> bool:
        return self._worker.stopping

    def start(self) -> None:
        if self._worker.role == "server":
            self.scheduler.on_moved.append(self._callbacks.note)
            self.add_duty(self._callbacks.deliver_results())
        if self._worker.role != "observer":
            self.keep_watch()

    def keep_watch(self) -> None:
        """An observer needs this only if its callers follow runs."""
        self.add_duty(self._watch.keep())

    def add_duty(self, work: Coroutine[None, None, None]) -> None:
        """It looks after every owner's runs, until the engine has drained."""
        with acting_for(EVERYONE):
            self._duties.append(asyncio.create_task(work))

    async def drain(self, grace: float) -> None:
        """Take no more work, give running runs `grace` seconds, and hand on what is left."""
        deadline, self._worker.stopping = time.monotonic() + grace, True
        while self.scheduler.attempts and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        for duty in self._duties:
            duty.cancel()
        await hand_on(self.scheduler)

    async def close(self) -> None:
        await self.drain(0)
        if self.tracer:
            await self.tracer.close()
        for key in list(self.scheduler.suspended):
            self.scheduler.end_suspended(key)
        await self.toolsets.close()
        self.http.close()
        self._worker.presence.leave(self._worker.id)
        await self.database.close()

    def transact(self, work: Callable[[Lifecycle], T]) -> Awaitable[T]:
        """One transaction that may change threads and runs."""
        return self.scheduler.transact(work)

    async def prepare(self, caller: Caller, roster: Roster, ask: Ask) -> tuple[Setup, Ask]:
        """All that accepting needs and that may take time, such as listing a server's tools."""
        if self.tracer and (parent := trace_context.parse(trace_context.innermost())):
            ask = ask._replace(ctx=ask.ctx | {"traceparent": trace_context.written(*parent)})
            if state := trace_context.innermost_state():
                ask.ctx["tracestate"] = state
        ask = ask._replace(to=await self.address(caller, roster, ask.to))
        agent = roster.agent(caller, ask.to.agent or "")
        if agent.code:
            ask = ask._replace(config=await agent.code.config(self.database, ask.config or {}))
        elif ask.config:
            raise Invalid(f"the agent '{agent.id}' has no config parameters; leave 'config' out")
        setup = await roster.setup(caller, agent.id, ask.overrides)
        # A run's own model loop is no further run of its agent.
        if self.rate and not (ask.overrides and ask.overrides.as_model):
            self.rate.count(agent.id)
        return setup, ask

    async def address(self, caller: Caller, roster: Roster, to: Address) -> Address:
        """With its agent: the one named, else the session's, else the default."""
        agent = to.agent
        if to.session and not agent:
            thread = await self.database.peek(partial(admission.find_thread, caller=caller, to=to))
            agent = (thread and thread.agent) or None
        return to._replace(agent=roster.choose(caller, agent))

    async def accept(self, caller: Caller, roster: Roster, ask: Ask) -> Run:
        if self._worker.stopping:
            raise Unavailable("the server is stopping; send the message again")
        for name in ("tools_url", "callback"):
            if url := getattr(ask, name):
                from llamphouse_server.access.allowlist import check_allowed

                check_allowed(caller, name, url)
        setup, ask = await self.prepare(caller, roster, ask)
        if ask.on_busy == "interrupt":
            self.scheduler.store_shown()
        return await self._going(partial(admission.accept, caller=caller, setup=setup, ask=ask))

    async def decide(self, caller: Caller, decision: Decision) -> Run:
        return await self._going(partial(answers.decide, caller=caller, decision=decision))

    async def submit_results(self, caller: Caller, id: str, results: Mapping[str, str]) -> Run:
        return await self._going(lambda life: answers.submit_results(life, caller, id, results))

    async def reply(self, caller: Caller, id: str, message: Message) -> Run:
        return await self._going(lambda life: answers.reply(life, caller, id, message))

    async def resume(self, caller: Caller, id: str, timeout: float | None = None) -> Run:
        def work(life: Lifecycle) -> Run:
            return life.take_up(life.run(*lookups.answering(life.tx, caller, id).key), timeout)

        answering = await self._going(work)
        return answering if answering.id == id else await lookups.run(self.database, caller, id)

    async def cancel(self, caller: Caller, id: str) -> Run:
        """A run that has already ended stays as it is."""

        def work(life: Lifecycle) -> Run:
            run = life.run(*lookups.answering(life.tx, caller, id).key)
            life.cancel(run)
            return run

        attempt = self.scheduler.attempts.get((caller.owner, id))
        if attempt:
            caller.check(attempt.run.root["agent"])
            self.scheduler.halt(attempt)
        self.scheduler.store_shown()  # For its children, or the run that it joined.
        try:
            return await self.scheduler.transact(work)
        except StoreFailure as fault:
            if attempt:
                self.scheduler.abandon(attempt, fault)
            raise

    def follow(
        self, run: Run, after: int = 0, serves: frozenset[str] | None = None
    ) -> AsyncGenerator[Batch, None]:
        self._watch.note(run)
        return following.follow(self.scheduler, self.relay, run, after, serves)

    def shared(self, run: Run) -> Run:
        """The copy that this process works on, if any: its readers need none of their own."""
        attempt = self.scheduler.attempts.get(run.key)
        return attempt.run if attempt else run

    async def result(self, run: Run) -> Json:
        """Wait until the run comes to rest."""
        async with aclosing(self.follow(run)) as batches:
            async for _, events in batches:
                _, _, last = events[-1]
        return dict(last)

    async def delete(self, caller: Caller, to: Address) -> bool:
        to = await self.address(caller, self.roster, to)

        def work(life: Lifecycle) -> bool:
            thread = admission.find_thread(life.tx, caller, to)
            if thread:
                life.delete(life.thread(thread.owner, thread.id))
            return thread is not None

        return await self.scheduler.transact(work)

    def host(self, run: Run, spec: ToolSpec) -> Host:
        if spec.source == "app":
            return self._callbacks if "tools_url" in run.request else self.relay
        return self.code[run.id] if spec.source == "code" else self.toolsets[spec.source]

    def checker(self, run: Run) -> Host:
        """Who knows the run's output type."""
        return self.checkers.get(run.id, self.relay)

    async def _going(self, work: Callable[[Lifecycle], Run]) -> Run:
        run = await self.transact(work)
        self._watch.note(run)
        return run

    @cached_property
    def _callbacks(self) -> "Callbacks":
        from llamphouse_server.engine.hosts.callbacks import Callbacks

        return Callbacks(self.database, self.http, self.limits.body_bytes)
