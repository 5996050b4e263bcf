"""One call of a Python agent's `run()`: what it has seen, and its way to the journal and feed."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.domain.events import Event
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.children import Children
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.python.agent import Program
from llamphouse_server.engine.python.lifetime import Lifetime
from llamphouse_server.engine.python.replay import Action, Diverged, Replay, enclosing_steps
from llamphouse_server.engine.python.speech import Speech
from llamphouse_server.engine.workers.attempt import Attempt, Entry, Superseded
from llamphouse_server.engine.workers.scheduler import OverBudget
from llamphouse_server.store import messages
from llamphouse_server.store.interface import dump

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Session(Lifetime):
    attempt: Attempt
    children: Children

    def __init__(
        self,
        engine: "Engine",
        program: Program,
        journal: Journal,
        begun: Step,
        stored: Sequence[Event],
    ) -> None:
        """`begun` is the step of this call, and `stored` the events that it has left so far."""
        super().__init__(engine, program.durable)
        self.program, self.begun = program, begun
        self.replay = Replay(begun.key, journal.steps)
        self.speech = Speech(stored, self._is_behind, self.durable)
        self.log: list[Message] = []  # The thread, as far as `run()` has come.
        self.pending_calls: list[Json] = []
        self.last_call_thread: str | None = None
        self.stopped = "done"  # Or why the child that spoke last stopped short.
        self.cut: Json | None = None  # The last stream's or child's `text`, and `why` it is cut.
        self.unsaved: list[Step] = []  # No replay needs these, so they wait for the next commit.
        self.attach(journal)

    def attach(self, journal: Journal) -> None:
        self.attempt, self.children = journal.attempt, Children(self.engine, journal)
        self.speech.attach(journal.attempt)
        super().attach(journal)

    def check_budget(self) -> None:
        if self.journal.setup.terms.is_spent(self.attempt.run.usage):
            self._give_up(OverBudget())

    def heard(self, text: str, finish: str) -> None:
        """A stream or a child has ended, and `run()` may pass its text on as the answer."""
        self.cut = {"text": text, "why": finish} if finish in ("length", "refusal") else None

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
        with self._busy_with(action):
            try:
                yield await self.replay.earlier(action)
            except (Diverged, Superseded, StoreFailure) as error:
                self._give_up(error)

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

    def _emit(self, kind: str, data: Json, action: Action | None) -> None:
        if not action:
            self.attempt.show(kind, data)
        elif not self.replay.unmet.pop(action.key, None):
            entry = Entry(steps=[self.step(action, "done")], events=[(kind, data)])
            asyncio.ensure_future(self.attempt.commit(entry, lambda *_: None)).add_done_callback(
                lambda stored: self._fail(stored.exception())
            )

    def _is_behind(self) -> bool:
        unmet = self.replay.unmet
        return bool(unmet) and any(step.data.get("closes") for step in unmet.values())
