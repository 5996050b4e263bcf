"""Host calls that go through the store, to an app that is attached to another process."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.workers.attempt import Superseded
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.store import host_calls
from llamphouse_server.store.host_calls import Offered, State
from llamphouse_server.store.interface import Disconnected, Tx, acting_for

T = TypeVar("T")

RETRY_SECONDS = 0.1


class FarCalls:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._database = scheduler, scheduler.database

    async def call(self, run: Run, spec: ToolSpec, request: Json, seconds: float) -> Outcome | None:
        """None if nobody has claimed it within `seconds`."""
        key, root = (run.owner, request["call_id"]), (run.owner, run.root["run"])
        attempt = self._scheduler.attempts.get(run.key)
        if not attempt or attempt.fence != run.fence:
            raise Superseded

        def offer(life: Lifecycle) -> None:
            host_calls.offer(life.tx, run, Offered(request, spec.idempotent))
            life.tx.announce(root)

        try:
            await attempt.fenced(offer, partial(self._scheduler.bells.ring, root))
            last = await self._answered(key, seconds)
        finally:
            withdrawn = self._write(run.owner, lambda tx: host_calls.withdraw(tx, *key))
        last = last or await withdrawn
        if last and last.answer:
            return Outcome(*last.answer)
        return outcomes.timed_out(spec.timeout) if last and last.claimed else None

    async def claim(self, owner: str, offered: list[Offered]) -> list[Offered]:
        """Those that are now this reader's alone. A claim that is in doubt gives nothing."""

        def work(tx: Tx) -> list[Offered]:
            return [
                call for call in offered if host_calls.claim(tx, owner, call.request["call_id"])
            ]

        return await patiently(partial(self._write, owner, work))

    def answer(self, caller: Caller, id: str, outcome: Outcome) -> Awaitable[None]:
        key = caller.owner, id

        def work(tx: Tx) -> None:
            if state := host_calls.state(tx, *key, lock=True):
                caller.check(state.agent)
            if not host_calls.answer(tx, *key, list(outcome[:4])):
                raise NotFound(f"no call '{id}' is waiting for a result")
            tx.announce(key)

        return self._write(caller.owner, work, partial(self._scheduler.bells.ring, key))

    async def _answered(self, key: RunKey, seconds: float) -> State | None:
        look = partial(host_calls.state, owner=key[0], id=key[1])
        with suppress(TimeoutError), self._scheduler.bells.listen(key, None) as bell:
            async with asyncio.timeout(seconds):
                while True:
                    state = await patiently(partial(self._database.peek, look))
                    if not state or state.answer:
                        return state
                    await bell.wait()
        return None

    def _write(
        self, owner: str, work: Callable[[Tx], T], committed: Callable[[], None] | None = None
    ) -> Awaitable[T]:
        """It goes ahead, and may fail quietly, if nobody waits for it."""
        with acting_for(owner):
            written = asyncio.ensure_future(self._database.write(work, committed))
        written.add_done_callback(lambda done: done.cancelled() or done.exception())
        return written


async def patiently(ask: Callable[[], Awaitable[T]]) -> T:
    """Ask the store again for as long as it is out of reach."""
    while True:
        with suppress(Disconnected):
            return await ask()
        await asyncio.sleep(RETRY_SECONDS)
