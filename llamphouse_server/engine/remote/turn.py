"""One turn of a remote agent: what it is told, what it writes, and what we remember of it."""

import asyncio
import time
from collections.abc import Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Message
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.loop import output
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.store import messages, records
from llamphouse_server.store.interface import dump

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

KIND = "remote"  # Of the step that stands for the sent message, and of the record of a thread.
_parting: set[asyncio.Task[None]] = set()


class News(NamedTuple):
    """What a remote agent has not seen of a thread."""

    recap: str  # All before the message that it has to answer.
    message: Message


class Turn:
    def __init__(self, engine: "Engine", journal: Journal) -> None:
        self.engine, self.journal = engine, journal
        self._pieces: list[str] = []
        run = journal.attempt.run
        self._record = run.owner, KIND, f"{run.thread}:{run.agent}"

    @property
    def sent(self) -> Json | None:
        """What was noted when the message went out, if it may have."""
        step = self.journal.steps.get(KIND)
        return step.data if step else None

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def output_rule(self) -> str:
        schema = self.journal.attempt.run.request.get("output")
        return "" if schema is None else f"Answer with JSON alone, by the schema {dump(schema)}"

    def attach(self, journal: Journal) -> None:
        journal.attempt.text_began = self.journal.attempt.text_began
        self.journal = journal

    async def recall(self) -> Json:
        """What the agent's last turn on this thread left."""
        return await self.engine.database.peek(lambda tx: records.get(tx, *self._record)) or {}

    async def news(self, seen: int) -> News:
        thread = self.journal.attempt.thread
        log = await self.engine.database.read(partial(messages.after, thread=thread, position=seen))
        said = [
            message
            for message in log
            if message.role in ("user", "assistant") and not (message.internal or message.withheld)
            if message.text or message.images
        ]
        asks = next((each for each in reversed(said) if each.role == "user"), None)
        lines = [f"{each.agent or each.role}: {each.text}" for each in said if each is not asks]
        recap = "\n\n".join(["Also said in this conversation:", *lines]) if lines else ""
        return News(recap, asks or Message("user", "Go on."))

    async def note(self, sent: Json, memory: Json | None = None) -> None:
        """Commit this before the message goes out, so that no crash can send it twice."""
        step = self.journal.steps.get(KIND) or self.journal.step(KIND, "started", {})
        step = self.journal.steps[KIND] = step._replace(key=KIND, data=step.data | sent)
        thread = self.journal.attempt.thread

        def remember(life: Lifecycle, _: int) -> None:
            if memory:
                records.put(life.tx, *self._record, memory, thread.id)

        await self.journal.attempt.commit(Entry(steps=[step]), remember)

    def write(self, text: str) -> None:
        if text:
            self._pieces.append(text)
            self.journal.attempt.delta(text)

    def rewrite(self, text: str) -> None:
        """Make `text` all that is being written."""
        if not text.startswith(written := self.text):
            self.journal.attempt.reset()
            self._pieces.clear()
            written = ""
        self.write(text[len(written) :])

    def end_message(self, entry: Entry) -> None:
        """Commit `entry` before any await."""
        if (text := self.text).strip():
            entry.messages.append(self.journal.attempt.say(text))
            self._pieces.clear()

    async def finish(self, stopped: str, memory: Json) -> None:
        attempt, run = self.journal.attempt, self.journal.attempt.run
        if stopped == "done":
            await output.require(self.engine, run, output.value_in(self.text or run.result["text"]))
        entry = Entry(
            steps=[self.journal.steps[KIND]._replace(status="done", ended_at=time.time())]
        )
        self.end_message(entry)
        run.result["steps"] += 1

        def then(life: Lifecycle, seq: int) -> None:
            seen = {"seen": attempt.thread.tail}
            records.put(life.tx, *self._record, memory | seen, run.thread)
            life.finish(run, stopped, seq, had_children=False)

        await attempt.commit(entry, then)


def part_with(farewell: Coroutine[Any, Any, None]) -> None:
    """Do this apart from the run, which may have been cancelled."""
    task = asyncio.create_task(farewell)
    _parting.add(task)
    task.add_done_callback(_parting.discard)
