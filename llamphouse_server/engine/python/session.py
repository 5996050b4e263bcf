"""One call of a Python agent's `run()`. It may outlive the attempt that began it, by waiting."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.domain.events import Event
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.attempt import Entry, Superseded
from llamphouse_server.engine.children import Children
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.python.agent import Program
from llamphouse_server.engine.python.replay import Action, Diverged, Replay
from llamphouse_server.engine.python.speech import Speech
from llamphouse_server.store import messages

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Session:
    journal: Journal
    children: Children
    task: asyncio.Task[None]

    def __init__(
        self,
        engine: "Engine",
        program: Program,
        journal: Journal,
        begun: Step,
        stored: Sequence[Event],
    ) -> None:
        """`begun` is the step of this call, and `stored` the events that it has left so far."""
        self.engine, self.program, self.begun = engine, program, begun
        self.loop = asyncio.get_running_loop()
        self.replay = Replay(begun.key, journal.steps)
        self.speech = Speech(stored, self._is_behind, program.agent.durable)
        self.log: list[Message] = []  # The thread, as far as `run()` has come.
        self.pending_calls: list[Json] = []
        self.helpers: set[asyncio.Task[Any]] = set()
        self._busy: set[str] = set()
        self._blocked: dict[Action, Step] = {}
        self._fatal: Exception | None = None
        self._changed, self._attached = asyncio.Event(), asyncio.Event()
        self._released = asyncio.Event()
        self._deferred: list[Callable[[], None]] = []
        self.attach(journal)

    def attach(self, journal: Journal) -> None:
        self.journal, self.children = journal, Children(self.engine, journal)
        self.speech.attach(journal.attempt)
        self._go_on()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        self.task = self.loop.create_task(work)
        self.task.add_done_callback(lambda _: self._changed.set())

    def end(self) -> None:
        self._attached.clear()  # For good: code that ignores its cancellation can write nothing.
        for task in (self.task, *self.helpers):
            task.cancel()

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
            self.task.result()
        except BaseException:
            self.end()
            raise
        self.end()
        return True

    def when_attached(self, work: Callable[[], None]) -> None:
        if self._attached.is_set():
            work()
        else:
            self._deferred.append(work)

    @asynccontextmanager
    async def doing(self, action: Action) -> AsyncIterator[Step | None]:
        """Gives what the journal has for `action`. The run is not parked while this lasts."""
        await self._attached.wait()
        self._busy.add(action.key)
        try:
            yield await self.replay.earlier(action)
        except (Diverged, Superseded, StoreFailure) as error:  # Not for `run()` to catch.
            self._fatal = error
            self._changed.set()
            raise asyncio.CancelledError from None
        finally:
            self._busy.discard(action.key)
            if self._blocked:
                self._changed.set()

    def step(self, action: Action, status: Any, **data: Any) -> Step:
        identity = {"name": action.name, "after": action.after}
        return self.journal.step(action.kind, status, identity | data)._replace(key=action.key)

    async def commit(self, entry: Entry) -> None:
        await self._attached.wait()
        await self.journal.commit(entry)

    async def block(self, action: Action, step: Step) -> None:
        """Wait until the step's wait, or its child's, may have been answered."""
        self._blocked[action] = step
        self._changed.set()
        try:
            await self._released.wait()
        finally:
            self._blocked.pop(action, None)

    async def see_up_to(self, last: int | str) -> None:
        """Bring `log` to where the thread was the first time through: a position, or an id."""
        thread, seen = self.journal.attempt.thread, self.log[-1].position if self.log else 0
        if thread.version:  # The model's transcript is no longer the whole thread.
            more = await self.engine.database.read(lambda tx: messages.after(tx, thread, seen))
        else:
            more = (await self.journal.transcript()).messages[seen:]
        seen = self.log[-1].position if self.log else 0
        position = (
            last if isinstance(last, int) else next((m.position for m in more if m.id == last), 0)
        )
        self.log += [message for message in more if seen < message.position <= position]

    def _is_behind(self) -> bool:
        return any(step.kind == "message" for step in self.replay.unmet.values())

    def _is_stuck(self) -> bool:
        waiting = {key for action in self._blocked for key in (action.key, *action.inside)}
        return bool(waiting) and self._busy <= waiting and not self.task.done()

    async def _park(self) -> bool:
        """A durable agent is let go, unless that would cut a step short. Any other stays here."""
        keep = not self.program.agent.durable or any(action.inside for action in self._blocked)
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
        while self._deferred:
            self._deferred.pop(0)()
