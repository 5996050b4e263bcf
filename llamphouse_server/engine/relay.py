"""Host calls that ride a client's open connection. Each is claimed once, and never replayed."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.feed import Bells
from llamphouse_server.engine.outcomes import Outcome

NO_APP = outcomes.not_run("the app that has it is not connected")


class Host(Protocol):
    """The way to some code: tools, approval predicates and output types."""

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        """`request` has `call_id`, `name`, `args` and `ctx`. The call ends by `spec.timeout`.

        With the `purpose` "approval" nothing runs, and the value says whether a person must agree.
        """


class Relay:
    def __init__(self, bells: Bells) -> None:
        self._bells = bells
        self._unclaimed: dict[RunKey, list[Json]] = {}
        self._open: dict[tuple[str, str], asyncio.Future[Outcome | None]] = {}
        self._calls: dict[tuple[str, str], tuple[Run, ToolSpec]] = {}
        self._closed = False

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        if self._closed:
            return NO_APP
        timeout, root = spec.timeout, (run.owner, run.root["run"])  # The app follows only that.
        loop, key = asyncio.get_running_loop(), (run.owner, request["call_id"])
        answer = self._open[key] = loop.create_future()
        self._calls[key] = run, spec
        unclaimed = self._unclaimed.setdefault(root, [])
        unclaimed.append(request)
        timer = loop.call_later(timeout, _give_up, answer)
        self._bells.ring(root)
        try:
            outcome = await answer
        finally:
            timer.cancel()
            del self._open[key]
            del self._calls[key]
            claimed = not self._take(root, request)
        if outcome or not claimed:
            return outcome or NO_APP
        return outcomes.unknown("the app has gone") if self._closed else outcomes.timed_out(timeout)

    @contextmanager
    def claiming(
        self, key: RunKey, serves: frozenset[str] | None
    ) -> Iterator[Callable[[], list[Json]]]:
        """For the life of one connection, the function that takes the calls which it `serves`."""
        claimed: list[Json] = []

        def claim() -> list[Json]:
            new = [call for call in self._unclaimed.get(key, ()) if call["name"] in (serves or ())]
            claimed.extend(call for call in new if self._take(key, call))
            return new

        try:
            yield claim
        finally:
            # The client may yet answer by another connection, so only what can be repeated ends.
            for call in self._calls.keys() & {(key[0], call["call_id"]) for call in claimed}:
                if self._calls[call][1].idempotent and not self._open[call].done():
                    self._open[call].set_result(outcomes.lost("the app's connection was lost"))

    def answer(self, caller: Caller, call_id: str, outcome: Outcome) -> None:
        answer = self._open.get((caller.owner, call_id))
        if not answer or answer.done():
            raise NotFound(f"no call '{call_id}' is waiting for a result")
        caller.check(self._calls[caller.owner, call_id][0].root["agent"])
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
    return Outcome("done", reply.get("output"), ends_run=reply.get("done") is True)
