"""A bound on how many runs each agent is given in any stretch of time."""

import math
import time
from collections import defaultdict, deque

from llamphouse_server.domain.errors import RateLimited


class RunRate:
    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._begun: defaultdict[str, deque[float]] = defaultdict(deque)

    def count(self, agent: str) -> None:
        begun, now, seconds = self._begun[agent], time.monotonic(), self._seconds
        while begun and begun[0] <= now - seconds:
            begun.popleft()
        if len(begun) >= self._most:
            wait = math.ceil(begun[0] + seconds - now)
            why = f"the agent '{agent}' takes {self._most} runs in {seconds:g} s"
            raise RateLimited(f"{why}; try again in {wait} s", wait)
        begun.append(now)
