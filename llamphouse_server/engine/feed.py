"""The newest events of a run that this process is working on, and the readers that wait for them.

Readers keep their own place and fall back on the store, so a slow one costs no memory here.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, repeat
from typing import Any

from llamphouse_server.domain.events import Event
from llamphouse_server.domain.runs import Run, RunKey

KEPT = 4096
# These promise nothing, so they are shown before they are stored.
SHOWN_AT_ONCE = frozenset({"delta", "reset", "warning"})


class Bell:
    """Tells one reader that there may be news. `serves` names the host calls that it can answer."""

    __slots__ = ("_rung", "_waiter", "serves")

    def __init__(self, serves: frozenset[str] | None) -> None:
        self.serves = serves
        self._rung = False
        self._waiter: asyncio.Future[None] | None = None

    def ring(self) -> None:
        self._rung = True
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self) -> None:
        if not self._rung:
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter
        self._rung = False


class Bells:
    def __init__(self) -> None:
        self.by_run: dict[RunKey, list[Bell]] = {}

    @contextmanager
    def listen(self, key: RunKey, serves: frozenset[str] | None) -> Iterator[Bell]:
        bell = Bell(serves)
        bells = self.by_run.setdefault(key, [])
        bells.append(bell)
        try:
            yield bell
        finally:
            bells.remove(bell)
            if not bells:
                del self.by_run[key]

    def ring(self, key: RunKey) -> None:
        for bell in self.by_run.get(key, ()):
            bell.ring()

    def attached(self, key: RunKey) -> bool:
        """Whether the run's app is among its readers."""
        return any(bell.serves is not None for bell in self.by_run.get(key, ()))


class Feed:
    """`floor` ≤ `shown` ≤ `last`: the events above `floor` are here, and those up to it stored."""

    __slots__ = ("_bells", "_events", "_held", "_key", "_taken", "ended", "floor", "last", "shown")

    def __init__(self, run: Run, bells: Bells) -> None:
        self._key, self._bells = run.key, bells
        self._events: list[Event] = []
        self._held: list[int] = []  # These wait for their commit, and all after them wait too.
        self.floor = self.shown = self.last = self._taken = run.seq_base
        self.ended: Run | None = None  # The run, once it has come to rest here.

    def add(self, kind: str, *data: Any, at_once: bool) -> None:
        first, self.last = self.last + 1, self.last + len(data)
        self._events += zip(count(first), repeat(kind), data)
        if not at_once:
            self._held += range(first, self.last + 1)
        elif not self._held:
            self.shown = self.last
            self._bells.ring(self._key)

    def take_unstored(self) -> list[Event]:
        events = self._events[self._taken - self.floor :]
        self._taken = self.last
        return events

    def mark_stored(self, seq: int) -> None:
        self._held = [held for held in self._held if held > seq]
        self.shown = self._held[0] - 1 if self._held else self.last
        if seq - self.floor > 2 * KEPT:
            del self._events[: seq - self.floor - KEPT]
            self.floor = seq - KEPT
        self._bells.ring(self._key)

    def since(self, seq: int) -> list[Event]:
        return self._events[seq - self.floor : self.shown - self.floor]
