"""A run that another system's A2A agent answers. Its thread is one context there."""

import asyncio
import logging
import time
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING

from llamphouse.wire.client import HttpError
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.runs import FINAL
from llamphouse_server.engine.a2a.content import parts_of
from llamphouse_server.engine.a2a.objects import (
    ENDED,
    PAUSED,
    Artifact,
    Said,
    Status,
    Task,
    text_of,
)
from llamphouse_server.engine.a2a.tasks import joined
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.remote.a2a_link import Link
from llamphouse_server.engine.remote.entry import Declaration
from llamphouse_server.engine.remote.turn import Turn, part_with
from llamphouse_server.rpc.messages import RpcError
from llamphouse_server.store import runs
from llamphouse_server.store.interface import dump

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 2.0  # Between looks at a task.
OUTAGE_SECONDS = 60
CANCEL_SECONDS = 10
TASK_IS_GONE = (-32001, -32004)

log = logging.getLogger("llamphouse")


async def execute(engine: "Engine", journal: Journal) -> None:
    entry = Declaration(engine, journal.attempt.run, "a2a", "url")
    turn, link = Turn(engine, journal), Link(engine.http, entry)
    if turn.sent is not None and "task" not in turn.sent:
        raise entry.unknown("its run was interrupted before a task was named")
    await link.read_card()
    await Exchange(turn, link, entry, await turn.recall()).complete()


class Exchange:
    """One message, and the task that answers it."""

    def __init__(self, turn: Turn, link: Link, entry: Declaration, memory: Json) -> None:
        self._turn, self._link, self._entry, self._memory = turn, link, entry, memory
        self._attempt = turn.journal.attempt
        self._task: str | None = None
        self._context: str | None = memory.get("context")
        self._status = Status("submitted", 0)
        self._artifacts: dict[str, Artifact] = {}
        self._writing: str | None = None  # The artifact whose text is the last of ours.
        self._opening: asyncio.Future[Task | Said | None] | None = None

    async def complete(self) -> None:
        try:
            if sent := self._turn.sent:
                self._task = sent["task"]
                self._attempt.reset()
            else:
                await self._send()
            await self._poll()
        except RpcError as error:
            raise self._entry.failure(f"answered with the error {error.code}: {error}") from None
        except asyncio.CancelledError:
            if not self._turn.engine.stopping:  # Else the run goes on elsewhere, or later.
                part_with(self._cancel())
            raise
        await self._finish()

    async def _send(self) -> None:
        recap, message = await self._turn.news(self._memory.get("seen", 0))
        parts = [{"text": recap}] * bool(recap) + parts_of(message)
        if rule := self._turn.output_rule:
            parts.append({"text": rule})
        said = Said(self._attempt.run.id, "user", parts, self._context, self._memory.get("task"))
        await self._turn.note({})
        try:
            await self._deliver(said)
        except RpcError as error:
            if self._task or not said.task or error.code not in TASK_IS_GONE:
                raise
            self._memory = {}
            await self._deliver(said._replace(task=None))

    async def _deliver(self, said: Said) -> None:
        spelling, streams = self._link.spelling, self._link.streams
        # A task that is answered at once may still show the state in which it asked.
        waiting = spelling.waiting(streams or bool(said.task))
        params = {"message": spelling.message(said), "configuration": waiting}
        events = self._link.call("stream" if streams else "send", params)
        self._opening = asyncio.ensure_future(anext(events, None))
        try:
            # Shielded, since a cancel needs the task's id, which only this can bring.
            event = await asyncio.shield(self._opening)
            async with aclosing(events):
                while event:
                    await self._take(event)
                    if self._is_over(event):
                        return
                    event = await anext(events, None)
        except HttpError as error:
            if not error.sent:
                raise self._entry.failure(f"did not take the message: {error}") from None
            if not self._task:
                raise self._entry.unknown(str(error)) from None
            self._status = Status("working", 0)
        if not self._task:
            raise self._entry.unknown("its answer was empty")

    def _is_over(self, event: Task | Said) -> bool:
        is_update = isinstance(event, Task) and event.history is None
        return self._status.state in (ENDED | PAUSED if is_update else ENDED)

    async def _poll(self) -> None:
        pause, reached = FIRST_PAUSE, time.monotonic()
        while self._status.state not in ENDED | PAUSED:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LONGEST_PAUSE)
            try:
                async for task in self._link.call("get", {"id": self._task, "historyLength": 0}):
                    await self._take(task)
                reached = time.monotonic()
            except HttpError as error:
                if time.monotonic() - reached > OUTAGE_SECONDS:
                    raise self._entry.unknown(f"its task {self._task} is lost: {error}") from None

    async def _take(self, event: Task | Said) -> None:
        self._context = event.context or self._context
        if isinstance(event, Said):
            self._status = Status("completed", 0, event)
            return
        if not self._task:
            self._task = event.id
            seen = {"context": self._context, "seen": self._attempt.thread.tail}
            await self._turn.note({"task": event.id}, self._memory | seen)
        self._status, said = event.status, event.status.message
        if said and self._status.state == "working" and event.history is None:
            progress = {"name": "progress", "data": {"text": text_of(said.parts)}}
            self._attempt.show("custom", progress)
        for artifact in event.artifacts or ():
            self._add(artifact)

    def _add(self, piece: Artifact) -> None:
        if piece.append and piece.id in self._artifacts:
            self._artifacts[piece.id].parts.extend(piece.parts)
        else:
            self._artifacts[piece.id] = piece
        if piece.append and piece.id == self._writing:
            self._turn.write(text_of(piece.parts))
        else:
            texts = {each.id: text for each in self._new() if (text := text_of(each.parts))}
            self._writing = next(reversed(texts), None)
            self._turn.rewrite("\n\n".join(texts.values()))

    def _new(self) -> list[Artifact]:
        """A task that goes on after a question still has the artifacts of its earlier turns."""
        old = self._memory.get("artifacts", ())
        return [each for each in self._artifacts.values() if not old or _mark(each) not in old]

    async def _finish(self) -> None:
        state, _, said = self._status
        closing, written = text_of(said.parts) if said else "", self._turn.text
        if state in ENDED - {"completed"}:
            problem = f"ended its task as {state}{f': {closing}' if closing else ''}"
            raise self._entry.failure(problem, "rejected" if state == "rejected" else None)
        if state == "auth-required" and not closing:  # Else it says how, and the task can go on.
            raise self._entry.failure("needs authentication; give it credentials in 'headers'")
        if not written or (state in PAUSED and not written.endswith(closing)):
            self._turn.write(f"\n\n{closing}" if written else closing)
        made = [*self._new(), *([Artifact(said.id, None, said.parts)] if said else ())]
        for id, name, parts, *_ in made:
            if others := [part for part in parts if "text" not in part]:
                self._attempt.show(
                    "artifact", {"id": id, "name": name, "parts": others, "last": True}
                )
        if not self._turn.text:  # Else a model that had asked for this would learn nothing.
            data = [part["data"] for each in made for part in each.parts if "data" in part]
            self._turn.write("\n".join(map(dump, data)))
        memory: Json = {"context": self._context}
        if state in PAUSED:
            memory |= {"task": self._task, "artifacts": list(map(_mark, self._artifacts.values()))}
        await self._turn.finish("done", memory)

    async def _cancel(self) -> None:
        """Unless the run has only changed hands."""
        run, database = self._attempt.run, self._turn.engine.database
        try:
            async with asyncio.timeout(CANCEL_SECONDS):
                now = await database.write(partial(runs.get, owner=run.owner, id=run.id))
                if now and now.status not in FINAL:
                    return
                task = self._task or self._memory.get("task")
                if not task and self._opening and isinstance(first := await self._opening, Task):
                    task = first.id
                with suppress(RpcError):  # It has ended by itself.
                    if task:
                        async for _ in self._link.call("cancel", {"id": task}):
                            pass
        except (HttpError, TimeoutError, RpcError, Fault) as error:
            log.warning("%s", self._entry.failure(f"was not told that {run.id} has ended: {error}"))
        finally:
            if self._opening:
                self._opening.cancel()


def _mark(artifact: Artifact) -> str:
    return digest(dump((artifact.id, joined(artifact.parts))))
