"""Host calls that ride a client's open connection. Each is claimed once, and never replayed."""

import asyncio
from typing import Protocol

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.feed import Bells
from llamphouse_server.engine.outcomes import Outcome

NO_APP = outcomes.not_run("the app that has it is not connected")


class Host(Protocol):
    """The way to an app's code: its tools, approval predicates and output types."""

    async def call(self, run: Run, request: Json, timeout: float) -> Outcome: ...


class Relay:
    def __init__(self, bells: Bells) -> None:
        self._bells = bells
        self._unclaimed: dict[RunKey, list[Json]] = {}
        self._open: dict[tuple[str, str], asyncio.Future[Outcome | None]] = {}
        self._closed = False

    async def call(self, run: Run, request: Json, timeout: float) -> Outcome:
        if self._closed:
            return NO_APP
        loop, key = asyncio.get_running_loop(), (run.owner, request["call_id"])
        answer = self._open[key] = loop.create_future()
        unclaimed = self._unclaimed.setdefault(run.key, [])
        unclaimed.append(request)
        timer = loop.call_later(timeout, _give_up, answer)
        self._bells.ring(run.key)
        try:
            outcome = await answer
        finally:
            timer.cancel()
            del self._open[key]
            claimed = not self._take(run.key, request)
        if outcome or not claimed:
            return outcome or NO_APP
        return outcomes.unknown("the app has gone") if self._closed else outcomes.timed_out(timeout)

    def claim(self, key: RunKey, serves: frozenset[str]) -> list[Json]:
        waiting = [request for request in self._unclaimed.get(key, ()) if request["name"] in serves]
        return [request for request in waiting if self._take(key, request)]

    def answer(self, caller: Caller, call_id: str, outcome: Outcome) -> None:
        answer = self._open.get((caller.owner, call_id))
        if not answer or answer.done():
            raise NotFound(f"no call '{call_id}' is waiting for a result")
        answer.set_result(outcome)

    def close(self) -> None:
        """No client can answer any more."""
        self._closed = True
        for answer in self._open.values():
            _give_up(answer)

    def _take(self, key: RunKey, request: Json) -> bool:
        unclaimed = self._unclaimed.get(key, [])
        if request not in unclaimed:
            return False
        unclaimed.remove(request)
        if not unclaimed:
            del self._unclaimed[key]
        return True


def _give_up(answer: asyncio.Future[Outcome | None]) -> None:
    if not answer.done():
        answer.set_result(None)


def outcome_of(reply: Json) -> Outcome:
    """An app's answer to a host call."""
    if reply.get("error") is not None:
        return Outcome("failed", str(reply["error"]))
    return Outcome("done", reply.get("output"))
