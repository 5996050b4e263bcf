"""Host calls that ride a client's open connection. Each is claimed once, and never replayed.

A call is in one place at a time: in memory, for a client of this process, or else in the store.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.workers.scheduler import Scheduler

if TYPE_CHECKING:
    from llamphouse_server.engine.hosts.far_calls import FarCalls
    from llamphouse_server.store.host_calls import Offered

# How long a call waits for a client of this process, before it is offered to all.
NEAR_SECONDS = 0.05
FAR = "_far"  # Ends the id of a call that is in the store.
LOST = outcomes.lost("the app's connection was lost")
NO_APP = outcomes.not_run("the app that has it is not connected")


class Host(Protocol):
    """The way to some code: tools, approval predicates and output types."""

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        """`request` has `call_id`, `name`, `args` and `ctx`. The call ends by `spec.timeout`.

        With the `purpose` "approval" nothing runs, and the value says whether a person must agree.
        """


class Claims:
    """The calls that one connection has taken."""

    __slots__ = ("_key", "_relay", "_serves", "far", "near")

    def __init__(self, relay: "Relay", key: RunKey, serves: frozenset[str] | None) -> None:
        self._relay, self._key, self._serves = relay, key, serves or ()
        self.near: list[Json] = []
        self.far: list[Offered] = []

    def take_near(self) -> list[Json]:
        relay, key = self._relay, self._key
        new = [call for call in relay.unclaimed.get(key, ()) if call["name"] in self._serves]
        self.near.extend(call for call in new if relay.take(key, call))
        return new

    async def take_far(self, offered: "list[Offered]") -> list[Json]:
        served = [call for call in offered if call.request["name"] in self._serves]
        new = await self._relay.far.claim(self._key[0], served) if served else []
        self.far += new
        return [call.request for call in new]


class Relay:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.unclaimed: dict[RunKey, list[Json]] = {}
        self.sent_far: Counter[RunKey] = Counter()  # By the run that the app follows.
        self._open: dict[tuple[str, str], asyncio.Future[Outcome | None]] = {}
        self._calls: dict[tuple[str, str], tuple[Run, ToolSpec]] = {}
        self._closed = self._has_clients = False

    @cached_property
    def far(self) -> "FarCalls":
        from llamphouse_server.engine.hosts.far_calls import FarCalls

        return FarCalls(self._scheduler)

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        if self._closed:
            return NO_APP
        root, left = (run.owner, run.root["run"]), spec.timeout  # The app follows only that.
        if run.local or self._has_clients:
            patience = left if run.local else min(NEAR_SECONDS, left)
            outcome, left = (
                await self._call_near(root, run, spec, request, patience),
                left - patience,
            )
            if outcome or not left:
                return outcome or NO_APP
        self.sent_far[root] += 1
        try:
            request = request | {"call_id": request["call_id"] + FAR}
            return await self.far.call(run, spec, request, left) or NO_APP
        finally:
            self.sent_far -= Counter([root])

    async def _call_near(
        self, root: RunKey, run: Run, spec: ToolSpec, request: Json, patience: float
    ) -> Outcome | None:
        """None if nobody has claimed it within `patience`."""
        loop, key = asyncio.get_running_loop(), (run.owner, request["call_id"])
        answer: asyncio.Future[Outcome | None] = loop.create_future()
        self._open[key] = answer
        self._calls[key] = run, spec
        self.unclaimed.setdefault(root, []).append(request)

        timer: asyncio.TimerHandle
        withdrawn = False

        def look() -> None:
            nonlocal timer, withdrawn
            if withdrawn := self.take(root, request):
                _give_up(answer)
            else:
                timer = loop.call_later(spec.timeout - patience, _give_up, answer)

        timer = loop.call_later(patience, look)
        self._scheduler.bells.ring(root)
        try:
            outcome = await answer
        finally:
            timer.cancel()
            del self._open[key]
            del self._calls[key]
            claimed = not (withdrawn or self.take(root, request))
        if outcome or not claimed:
            return outcome
        if self._closed:
            return outcomes.unknown("the app has gone")
        return outcomes.timed_out(spec.timeout)

    @contextmanager
    def claiming(self, key: RunKey, serves: frozenset[str] | None) -> Iterator[Claims]:
        """For the life of one connection, the way to take the calls which it `serves`."""
        claims = Claims(self, key, serves)
        self._has_clients |= serves is not None
        try:
            yield claims
        finally:
            # The client may yet answer by another connection, so only what can be repeated ends.
            for call in self._calls.keys() & {(key[0], call["call_id"]) for call in claims.near}:
                if self._calls[call][1].idempotent and not self._open[call].done():
                    self._open[call].set_result(LOST)
            for far in claims.far:
                if far.idempotent:
                    self.far.answer(Caller(key[0]), far.request["call_id"], LOST)

    def answer(self, caller: Caller, call_id: str, outcome: Outcome) -> Awaitable[object]:
        """The result is on its way at once. Await this to know that it has arrived."""
        if call_id.endswith(FAR):
            return self.far.answer(caller, call_id, outcome)
        answer = self._open.get((caller.owner, call_id))
        if not answer or answer.done():
            raise NotFound(f"no call '{call_id}' is waiting for a result")
        caller.check(self._calls[caller.owner, call_id][0].root["agent"])
        answer.set_result(outcome)
        return answer

    def close(self) -> None:
        """No client can answer any more."""
        self._closed = True
        for answer in self._open.values():
            _give_up(answer)

    def take(self, key: RunKey, request: Json) -> bool:
        unclaimed = self.unclaimed.get(key, [])
        if request not in unclaimed:
            return False
        unclaimed.remove(request)
        if not unclaimed:
            del self.unclaimed[key]
        return True


def _give_up(answer: asyncio.Future[Outcome | None]) -> None:
    if not answer.done():
        answer.set_result(None)


def outcome_of(reply: Json) -> Outcome:
    """An app's answer to a host call."""
    if reply.get("error") is not None:
        return Outcome("unknown" if reply.get("unknown") is True else "failed", str(reply["error"]))
    return Outcome("done", reply.get("output"), ends_run=reply.get("done") is True)
