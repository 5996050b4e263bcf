"""Holding each key to its requests a minute, in this process."""

import math
import time

from llamphouse_server.domain.errors import RateLimited
from llamphouse_server.domain.owners import Key


class Rates:
    """Each key has a bucket that holds a minute's requests, and refills evenly."""

    def __init__(self) -> None:
        self._buckets: dict[str, tuple[float, float]] = {}

    def count(self, key: Key) -> None:
        now, rate = time.monotonic(), key.per_minute / 60
        left, then = self._buckets.get(key.id, (key.per_minute, now))
        left = min(left + (now - then) * rate, key.per_minute)
        if left < 1:
            wait = math.ceil((1 - left) / rate)
            message = f"this key may make {key.per_minute} requests a minute; try again in {wait} s"
            raise RateLimited(message, wait)
        self._buckets[key.id] = left - 1, now
