"""The task of a Python agent's `run()`. It may outlive the attempt that began it, by waiting."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.python.replay import Action

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Lifetime:
    journal: Journal
    task: asyncio.Task[None]

    def __init__(self, engine: "Engine", durable: bool) -> None:
        self.engine, self.durable = engine, durable
        self.loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self.is_over = False
        self._helpers: set[asyncio.Task[Any]] = set()
        self._busy: set[str] = set()
        self._blocked: dict[Action, Step] = {}
        self._fatal: BaseException | None = None
        self._changed, self._attached = asyncio.Event(), asyncio.Event()
        self._released = asyncio.Event()
        self._deferred: list[Callable[[], None]] = []

    def attach(self, journal: Journal) -> None:
        self.journal = journal
        self._go_on()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        self.task = self.loop.create_task(work)
        self.task.add_done_callback(lambda _: self._changed.set())

    def keep(self, task: asyncio.Task[Any] | None) -> None:
        """It ends when `run()` does."""
        if task:
            self._helpers.add(task)
            task.add_done_callback(self._helpers.discard)

    def end(self) -> None:
        self.is_over = True  # Code that ignores its cancellation can write nothing.
        self._attached.set()
        for task in (self.task, *self._helpers):
            task.cancel()

    def is_here(self) -> bool:
        return threading.get_ident() == self._thread

    def check_alive(self) -> None:
        if self.is_over:
            raise asyncio.CancelledError

    async def drive(self) -> bool:
        """Until `run()` returns. False if the run has been parked instead."""
        try:
            while not self.task.done():
                await self._changed.wait()
                self._changed.clear()
                if self._fatal:
                    raise self._fatal
                if self._is_stuck() and await self._park():
                    return False
            if self._fatal:
                raise self._fatal
            self.task.result()
        except BaseException:
            self.end()
            raise
        self.end()
        return True

    async def block(self, action: Action, step: Step) -> None:
        """Wait until the step's wait, or its child's, may have been answered."""
        self._blocked[action] = step
        self._changed.set()
        try:
            await self._released.wait()
        finally:
            self._blocked.pop(action, None)

    @contextmanager
    def _busy_with(self, action: Action) -> Iterator[None]:
        self._busy.add(action.key)
        try:
            yield
        finally:
            self._busy.discard(action.key)
            if self._blocked:
                self._changed.set()

    def _soon(self, work: Callable[..., None], *args: Any) -> None:
        """Do `work` on the loop, in order, when the run is not parked."""
        if not self.is_here():
            self.check_alive()  # The only way to stop a thread.
            self.loop.call_soon_threadsafe(self._soon, work, *args)
        elif not self._attached.is_set():
            self._deferred.append(partial(work, *args))
        elif not self.is_over:
            work(*args)

    async def _until_attached(self) -> None:
        while not self._attached.is_set():
            await self._attached.wait()
        self.check_alive()

    def _fail(self, error: BaseException | None) -> None:
        if error:
            self._fatal, self.is_over = self._fatal or error, True
            self._changed.set()

    def _give_up(self, error: Exception) -> NoReturn:
        """End the run with an error that is not for `run()` to catch."""
        self._fail(error)
        raise asyncio.CancelledError from None

    def _is_stuck(self) -> bool:
        waiting = {key for action in self._blocked for key in (action.key, *action.inside)}
        return bool(waiting) and self._busy <= waiting and not self.task.done()

    async def _park(self) -> bool:
        """A durable agent is let go, unless that would cut a step short. Any other stays here."""
        keep = not self.durable or any(action.inside for action in self._blocked)
        key, suspended = self.journal.attempt.run.key, self.engine.scheduler.suspended
        self._attached.clear()
        if keep:
            suspended[key] = self
        if not await self.journal.park(list(self._blocked.values()), keep=keep):
            suspended.pop(key, None)
            self._go_on()
            return False
        if not keep:
            self.end()
        return True

    def _go_on(self) -> None:
        self._attached.set()
        self._blocked.clear()
        self._released.set()
        self._released.clear()
        deferred, self._deferred = self._deferred, []
        for work in deferred:
            work()
