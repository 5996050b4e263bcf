"""The engine of an application, held to the terms of its worker and its queue."""

import asyncio
import math
import time
from collections import defaultdict, deque
from typing import Any

from llamphouse_server.app.workers import RateLimitPolicy
from llamphouse_server.domain.errors import Expired, RateLimited
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Ask
from llamphouse_server.engine.attempt import Attempt
from llamphouse_server.engine.attended import AttendedEngine
from llamphouse_server.engine.roster import Roster
from llamphouse_server.engine.setup import Setup


class GovernedEngine(AttendedEngine):
    def __init__(self, *parts: Any, time_out: float | None, rate: RateLimitPolicy | None) -> None:
        super().__init__(*parts)
        self._time_out, self._rate = time_out, rate
        self._begun: defaultdict[str, deque[float]] = defaultdict(deque)

    def start(self) -> None:
        super().start()
        if self._worker.role == "observer":  # Its callers follow runs that others work on.
            self.add_duty(self._watch.keep())

    async def prepare(self, caller: Caller, roster: Roster, ask: Ask) -> tuple[Setup, Ask]:
        setup, ask = await super().prepare(caller, roster, ask)
        # A run's own model loop is no further run of its agent.
        if self._rate and not (ask.overrides and ask.overrides.as_model):
            self._count(setup.terms.agent, *self._rate)
        return setup, ask

    def _count(self, agent: str, most: int, seconds: float) -> None:
        begun, now = self._begun[agent], time.monotonic()
        while begun and begun[0] <= now - seconds:
            begun.popleft()
        if len(begun) >= most:
            wait = math.ceil(begun[0] + seconds - now)
            why = f"the agent '{agent}' takes {most} runs in {seconds:g} s; try again in {wait} s"
            raise RateLimited(why, wait)
        begun.append(now)

    async def _execute(self, attempt: Attempt) -> None:
        if not self._time_out:
            return await super()._execute(attempt)
        try:
            async with asyncio.timeout(self._time_out) as allowance:
                return await super()._execute(attempt)
        except TimeoutError:
            if not allowance.expired():
                raise
        raise Expired(f"the run took more than {self._time_out:g} s; raise the worker's time_out")
