"""Naming what `run()` does, so that a second call of it finds each thing in the journal.

Within a task, actions are numbered in order. Tasks race, so a new task's actions are named for the
place where it was started and for the first thing that it does.
"""

import asyncio
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.agents.setup import digest

# How long an action that is not in the journal waits for one that is, and that may be only late.
RIVAL_SECONDS = 2.0


class Diverged(Fault):
    code = "diverged"

    def __init__(self, journalled: Step, now: str) -> None:
        super().__init__(
            f"the replay no longer matches the journal, which has {journalled.data['what']} where"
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
    actor: object  # The task or thread that is counting.
    inside: tuple[str, ...] = ()


_NOWHERE = _Place("", 0, None)
_place: ContextVar[_Place] = ContextVar("llamphouse_place", default=_NOWHERE)


def _actor() -> object:
    try:
        return asyncio.current_task() or threading.current_thread()
    except RuntimeError:
        return threading.current_thread()


def enclosing_steps() -> tuple[str, ...]:
    return _place.get().inside


def plain(value: Any, parents: tuple[int, ...] = ()) -> Any:
    """The part of a value that is JSON, and so reads the same in every process."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, dict | list | tuple) and id(value) not in parents and len(parents) < 20:
        parents = (*parents, id(value))
        if not isinstance(value, dict):
            return [plain(item, parents) for item in value]
        return {str(k): plain(v, parents) for k, v in value.items() if isinstance(k, str | int)}
    return f"<{type(value).__name__}>"


class Baton:
    """Lets work in another thread go on with its caller's numbering, while the caller waits."""

    def __init__(self) -> None:
        self._place = _place.get()
        self._is_held = self._place.actor is _actor()

    def __enter__(self) -> None:
        self.take_back()

    def __exit__(self, *_: object) -> None:
        self._place = _place.get()

    def take_back(self) -> None:
        if self._is_held:
            _place.set(self._place._replace(actor=_actor()))


class Replay:
    def __init__(self, line: str, steps: Mapping[str, Step]) -> None:
        self._line = line
        self.unmet = {key: step for key, step in steps.items() if key.startswith(f"{line}.")}
        self._branches: Counter[str] = Counter()
        self._met = asyncio.Event()
        self._naming = threading.Lock()

    def begin(self) -> None:
        """Call this in the task of `run()`."""
        _place.set(_Place(self._line, 0, _actor()))

    def next(self, kind: str, name: str, detail: str = "") -> Action:
        """`detail` tells apart equal actions that start in parallel."""
        place, actor = _place.get(), _actor()
        after, line, count = self._after(place), place.line, place.count + 1
        if actor is not place.actor:
            line, count = self._branch(after, name, detail), 1
        if place is not _NOWHERE:  # Else it may be a pool's thread, which other runs use too.
            _place.set(_Place(line, count, actor, place.inside))
        return Action(f"{line}.{count}", kind, name, after, place.inside)

    def aside(self, kind: str, detail: str) -> Action:
        """An event takes no number: a replay may well emit fewer, as it gets fewer chunks."""
        place = _place.get()
        return Action(self._branch(self._after(place), kind, detail), kind, "", "", place.inside)

    @contextmanager
    def inside(self, action: Action) -> Iterator[None]:
        """What a step's function does has its own numbering, as a replay skips all of it."""
        within = (*action.inside, action.key)
        token = _place.set(_Place(f"{action.key}>", 0, _actor(), within))
        try:
            yield
        finally:
            _place.reset(token)

    async def earlier(self, action: Action) -> Step | None:
        """What the journal has for `action`. Raises Diverged if it has something else there."""
        if step := self.unmet.pop(action.key, None):
            if step.data["what"] != action.name:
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

    def _after(self, place: _Place) -> str:
        return f"{place.line or self._line}.{place.count}"

    def _branch(self, after: str, name: str, detail: str) -> str:
        branch = f"{after}/{digest(ascii((name, detail)))[:10]}"
        with self._naming:
            self._branches[branch] += 1
            return f"{branch}-{self._branches[branch]}"
