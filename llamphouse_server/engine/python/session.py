"""One call of a Python agent's `run()`. It may outlive the attempt that began it, by waiting."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.domain.events import Event
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.attempt import Attempt, Entry, Superseded
from llamphouse_server.engine.children import Children
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.python.agent import Program
from llamphouse_server.engine.python.replay import Action, Diverged, Replay, enclosing_steps
from llamphouse_server.engine.python.speech import Speech
from llamphouse_server.engine.scheduler import OverBudget
from llamphouse_server.store import messages
from llamphouse_server.store.interface import dump

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Session:
    journal: Journal
    attempt: Attempt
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
        self.durable = program.durable
        self.loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self.replay = Replay(begun.key, journal.steps)
        self.speech = Speech(stored, self._is_behind, self.durable)
        self.log: list[Message] = []  # The thread, as far as `run()` has come.
        self.pending_calls: list[Json] = []
        self.last_call_thread: str | None = None
        self.stopped = "done"  # Or why the child that spoke last stopped short.
        self.unsaved: list[Step] = []  # No replay needs these, so they wait for the next commit.
        self.is_over = False
        self._helpers: set[asyncio.Task[Any]] = set()
        self._busy: set[str] = set()
        self._blocked: dict[Action, Step] = {}
        self._fatal: BaseException | None = None
        self._changed, self._attached = asyncio.Event(), asyncio.Event()
        self._released = asyncio.Event()
        self._deferred: list[Callable[[], None]] = []
        self.attach(journal)

    def attach(self, journal: Journal) -> None:
        self.journal, self.children = journal, Children(self.engine, journal)
        self.attempt = journal.attempt
        self.speech.attach(journal.attempt)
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

    def check_budget(self) -> None:
        if self.journal.setup.terms.is_spent(self.attempt.run.usage):
            self._give_up(OverBudget())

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

    def say(self, text: str) -> None:
        if text:
            self._soon(self.speech.send, text, enclosing_steps())

    def emit(self, kind: str, data: Json) -> None:
        action = self.replay.aside("event", dump(data)) if self.durable else None
        self._soon(self._emit, kind, data, action)

    @asynccontextmanager
    async def doing(self, action: Action) -> AsyncIterator[Step | None]:
        """Gives what the journal has for `action`. The run is not parked while this lasts."""
        await self._until_attached()
        self._busy.add(action.key)
        try:
            yield await self.replay.earlier(action)
        except (Diverged, Superseded, StoreFailure) as error:
            self._give_up(error)
        finally:
            self._busy.discard(action.key)
            if self._blocked:
                self._changed.set()

    def step(self, action: Action, status: Any, **data: Any) -> Step:
        identity = {"what": action.name, "after": action.after}
        return self.journal.step(action.kind, status, identity | data)._replace(key=action.key)

    async def commit(self, entry: Entry | None = None) -> None:
        await self._until_attached()
        entry = entry or Entry()
        entry.steps, self.unsaved = [*self.unsaved, *entry.steps], []
        try:
            await self.journal.commit(entry)
        except (Superseded, StoreFailure) as error:
            self._give_up(error)

    async def block(self, action: Action, step: Step) -> None:
        """Wait until the step's wait, or its child's, may have been answered."""
        self._blocked[action] = step
        self._changed.set()
        try:
            await self._released.wait()
        finally:
            self._blocked.pop(action, None)

    @property
    def seen(self) -> int:
        return self.log[-1].position if self.log else 0

    async def see_up_to(self, last: int | str) -> None:
        """Bring `log` to where the thread was the first time through: a position, or an id."""
        thread, seen = self.attempt.thread, self.seen
        if thread.version:  # The model's transcript is no longer the whole thread.
            more = await self.engine.database.read(lambda tx: messages.after(tx, thread, seen))
        else:
            more = (await self.journal.transcript()).messages[seen:]
        if isinstance(last, str):
            last = next((message.position for message in more if message.id == last), 0)
        now = self.seen  # Another task may have gone further meanwhile.
        self.log += [message for message in more if now < message.position <= last]

    def _soon(self, work: Callable[..., None], *args: Any) -> None:
        """Do `work` on the loop, in order, when the run is not parked."""
        if not self.is_here():
            self.check_alive()  # The only way to stop a thread.
            self.loop.call_soon_threadsafe(self._soon, work, *args)
        elif not self._attached.is_set():
            self._deferred.append(partial(work, *args))
        elif not self.is_over:
            work(*args)

    def _emit(self, kind: str, data: Json, action: Action | None) -> None:
        if not action:
            self.attempt.show(kind, data)
        elif not self.replay.unmet.pop(action.key, None):
            entry = Entry(steps=[self.step(action, "done")], events=[(kind, data)])
            asyncio.ensure_future(self.attempt.commit(entry, lambda *_: None)).add_done_callback(
                lambda stored: self._fail(stored.exception())
            )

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

    def _is_behind(self) -> bool:
        unmet = self.replay.unmet
        return bool(unmet) and any(step.data.get("closes") for step in unmet.values())

    def _is_stuck(self) -> bool:
        waiting = {key for action in self._blocked for key in (action.key, *action.inside)}
        return bool(waiting) and self._busy <= waiting and not self.task.done()

    async def _park(self) -> bool:
        """A durable agent is let go, unless that would cut a step short. Any other stays here."""
        keep = not self.durable or any(action.inside for action in self._blocked)
        key, suspended = self.attempt.run.key, self.engine.scheduler.suspended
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
