"""Naming what `run()` does, so that a second call of it finds each thing in the journal.

Within a task, actions are numbered in order. Tasks race, so a new task's actions are named for the
place where it was started and for the first thing that it does.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.setup import digest

# How long an action that is not in the journal waits for one that is, and that may be only late.
RIVAL_SECONDS = 2.0


class Diverged(Fault):
    code = "diverged"

    def __init__(self, journalled: Step, now: str) -> None:
        super().__init__(
            f"the replay no longer matches the journal, which has {journalled.data['name']} where"
            f" run() now does {now}; keep a durable agent's steps the same while it has runs"
        )


class Action(NamedTuple):
    key: str
    kind: str
    name: str
    after: str  # The place that it follows.
    inside: tuple[str, ...]  # The keys of the steps whose functions it is called from.


class _Place(NamedTuple):
    line: str
    count: int  # type: ignore[assignment]
    task: asyncio.Task[object] | None
    inside: tuple[str, ...] = ()


_place: ContextVar[_Place] = ContextVar("llamphouse_place")


class Replay:
    def __init__(self, line: str, steps: Mapping[str, Step]) -> None:
        self._line = line
        self.unmet = {key: step for key, step in steps.items() if key.startswith(f"{line}.")}
        self._branches: Counter[str] = Counter()
        self._met = asyncio.Event()

    def begin(self) -> None:
        """Call this in the task of `run()`."""
        _place.set(_Place(self._line, 0, asyncio.current_task()))

    def next(self, kind: str, name: str, detail: str = "") -> Action:
        """`detail` tells apart equal actions that start in parallel."""
        place = _place.get(_Place(self._line, 0, None))
        after, task = f"{place.line}.{place.count}", asyncio.current_task()
        line, count = place.line, place.count + 1
        if task is not place.task:
            branch = f"{after}/{digest(ascii((name, detail)))[:10]}"
            self._branches[branch] += 1
            line, count = f"{branch}-{self._branches[branch]}", 1
        _place.set(_Place(line, count, task, place.inside))
        return Action(f"{line}.{count}", kind, name, after, place.inside)

    @contextmanager
    def inside(self, action: Action) -> Iterator[None]:
        """What a step's function does has its own numbering, as a replay skips all of it."""
        within = (*action.inside, action.key)
        token = _place.set(_Place(f"{action.key}>", 0, asyncio.current_task(), within))
        try:
            yield
        finally:
            _place.reset(token)

    async def earlier(self, action: Action) -> Step | None:
        """What the journal has for `action`. Raises Diverged if it has something else there."""
        if step := self.unmet.pop(action.key, None):
            if step.data["name"] != action.name:
                raise Diverged(step, action.name)
            self._met.set()
            return step
        if self._rival(action):
            with suppress(TimeoutError):
                async with asyncio.timeout(RIVAL_SECONDS):
                    while self._rival(action):
                        self._met.clear()
                        await self._met.wait()
        if rival := self._rival(action):
            raise Diverged(rival, action.name)
        return None

    def skip_inside(self, action: Action) -> list[Step]:
        keys = [key for key in self.unmet if key.startswith(f"{action.key}>")]
        return [self.unmet.pop(key) for key in keys]

    def _rival(self, action: Action) -> Step | None:
        return next((s for s in self.unmet.values() if s.data["after"] == action.after), None)
