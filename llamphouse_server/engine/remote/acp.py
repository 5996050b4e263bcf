"""A run that an ACP agent answers: a child process, which lives as long as the run."""

import asyncio
import time
from typing import TYPE_CHECKING, Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import BadConfig, Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Usage
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.remote.acp_link import CANCELLED, Link
from llamphouse_server.engine.remote.entry import Declaration
from llamphouse_server.engine.remote.turn import Turn, part_with
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.models.usages import tokens
from llamphouse_server.rpc.messages import RpcError
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.store.interface import dump

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

STOPPED = {
    "end_turn": "done",
    "max_tokens": "length",
    "max_turn_requests": "max_steps",
    "refusal": "refusal",
}


async def execute(engine: "Engine", journal: Journal) -> None:
    key = journal.attempt.run.key
    session = engine.scheduler.suspended.pop(key, None)
    if isinstance(session, Session):
        session.turn.attach(journal)
    else:
        entry = Declaration(engine, journal.attempt.run, "acp", "command")
        session = Session(Turn(engine, journal), entry)
    is_parked = False
    try:
        is_parked = await session.go_on()
    finally:
        if not is_parked:
            session.end()


class Session:
    """The agent's updates become the run's events, and its requests for permission approvals."""

    def __init__(self, turn: Turn, entry: Declaration) -> None:
        self.turn, self._entry, self._link = turn, entry, Link(entry)
        self._message: str | None = None  # The id of the one that is being written.
        self._calls: dict[str, Json] = {}
        self._asking: tuple[Step, Fields, asyncio.Future[Json]] | None = None

    async def go_on(self) -> bool:
        """Until the run has finished. True if it has been parked instead."""
        try:
            prompt = self._link.prompt or await self._begin()
            while await self._is_decided():
                if not (heard := await self._link.inbox.get()):
                    await self._finish(Fields(prompt.result(), "its result"))
                    return False
                params, answer = Fields(heard.params, "its message"), heard.answer
                await (self._ask(params, answer) if answer else self._show(params.child("update")))
            return True
        except RpcError as error:
            more = f" {dump(error.data)}" if error.data else ""
            raise self._entry.failure(f"failed: {error}{more}") from None
        except Invalid as error:
            if isinstance(error, BadConfig):
                raise
            raise self._entry.failure(f"does not speak ACP: {error}") from None
        except Lost as lost:
            raise self._link.loss(lost) from None

    def end(self) -> None:
        part_with(self._link.leave())

    async def _begin(self) -> asyncio.Task[Any]:
        memory = await self.turn.recall()
        if self.turn.sent is not None:
            raise self._entry.unknown("its process ended with the one that had started it")
        remembers = await self._link.open(memory.get("session"))
        recap, message = await self.turn.news(memory["seen"] if remembers else 0)
        if message.images and not self._link.takes_images:
            raise self._entry.failure("takes no images; send the message without them")
        texts = filter(None, (recap, message.text, self.turn.output_rule))
        blocks = [{"type": "text", "text": text} for text in texts] + [
            {"type": "image", "mimeType": image.media_type, "data": image.data}
            for image in message.images
        ]
        await self.turn.note({"session": self._link.session})
        return self._link.send(blocks)

    async def _show(self, update: Fields) -> None:
        kind = update.get("sessionUpdate", str)
        if kind == "agent_message_chunk":
            self._write(update.get("messageId", str), update.child("content"))
        elif kind == "token_usage":
            counts = update.values.get("usage")
            read, written = tokens(counts, "inputTokens"), tokens(counts, "outputTokens")
            read = max(read, tokens(counts, "totalTokens") - written)  # Only the total is required.
            self.turn.journal.spend(Usage(read, written, tokens(counts, "cachedReadTokens")))
        elif kind in ("tool_call", "tool_call_update"):
            entry = Entry()
            call = self._call(update, entry)
            if (status := update.get("status", str)) in ("completed", "failed"):
                result = call.get("rawOutput", call.get("content", ""))
                text = result if isinstance(result, str) else dump(result)
                ending = {"output": self._entry.secrets.redact(text), "failed": status == "failed"}
                entry.events.append(("tool_result", {"call": _shown(call), **ending}))
            if entry.events:
                await self.turn.journal.commit(entry)

    def _write(self, message: str | None, content: Fields) -> None:
        if part := _as_part(content):
            made = {"id": None, "name": content.get("name", str), "parts": [part], "last": True}
            self.turn.journal.attempt.show("artifact", made)
        elif text := content.get("text", str):
            if message and self._message not in (None, message) and self.turn.text:
                self.turn.write("\n\n")
            self._message = message or self._message
            self.turn.write(text)

    def _call(self, update: Fields, entry: Entry) -> Json:
        """All that is known of a call. An update has only what has changed."""
        id = update.require("toolCallId", str)
        is_new, call = id not in self._calls, self._calls.setdefault(id, {})
        call |= {key: value for key, value in update.values.items() if value is not None}
        if is_new:
            self.turn.end_message(entry)
            entry.events.append(("tool_call", _shown(call)))
        return call

    async def _ask(self, params: Fields, answer: asyncio.Future[Json]) -> None:
        journal, entry = self.turn.journal, Entry()
        call = _shown(self._call(params.child("toolCall"), entry))
        agent = self.turn.engine.roster.agents[journal.attempt.run.agent]
        if journal.is_strict or agent.permission == "yolo":
            await journal.commit(entry)
            self._choose(params, answer, allowed=not journal.is_strict)
            return
        asked = {"tool": call["name"], "args": call["args"]}
        step = journal.step("permission", "started", asked)._replace(status="waiting")
        wait = journal.wait(step, "approval", asked | {"needs_operator": True})
        entry.steps, entry.waits = [step], [wait]
        entry.events.append(("approval", wait.question))
        await journal.commit(entry)
        self._asking = step, params, answer

    async def _is_decided(self) -> bool:
        """If an approval is still open, parks the run, and keeps the child waiting."""
        if not self._asking:
            return True
        step, params, answer = self._asking
        journal, suspended = self.turn.journal, self.turn.engine.scheduler.suspended
        while (wait := (await journal.waits())[step.key]).status == "pending":
            suspended[journal.attempt.run.key] = self
            if await journal.park([step], keep=True):
                return False
            del suspended[journal.attempt.run.key]
        self._asking = None
        await journal.commit(Entry(steps=[step._replace(status="done", ended_at=time.time())]))
        is_changed = wait.answer.get("args") not in (None, step.data["args"])
        if is_changed:
            journal.attempt.warn("an ACP agent's arguments cannot be changed; the call was denied")
        self._choose(params, answer, allowed=wait.status == "approved" and not is_changed)
        return True

    def _choose(self, params: Fields, answer: asyncio.Future[Json], *, allowed: bool) -> None:
        """Never `allow_always`, which would grant more than was asked about."""
        wanted = "allow_once" if allowed else "reject_once"
        ids = [
            o.get("optionId", str)
            for o in params.children("options")
            if o.get("kind", str) == wanted
        ]
        if allowed and not ids:
            self.turn.journal.attempt.warn("the agent offered no way to allow its call only once")
        if not answer.done():
            answer.set_result({"outcome": "selected", "optionId": ids[0]} if ids else CANCELLED)

    async def _finish(self, result: Fields) -> None:
        if (reason := result.require("stopReason", str)) not in STOPPED:
            raise self._entry.failure(f"ended its turn as {reason}")
        await self.turn.finish(STOPPED[reason], {"session": self._link.session})


def _as_part(content: Fields) -> Json | None:
    """Content other than the answer's text, as the part of an artifact."""
    kind = content.get("type", str)
    held = content.child("resource") if kind == "resource" else content
    if kind in ("image", "audio"):
        part = {"raw": held.get("data", str)}
    elif kind == "resource":
        part = {"raw": held.get("blob", str), "text": held.get("text", str)}
    elif kind == "resource_link":
        part = {"url": held.get("uri", str)}
    else:
        return None
    part["media_type"] = held.get("mimeType", str)
    return {key: value for key, value in part.items() if value is not None}


def _shown(call: Json) -> Json:
    given = call.get("rawInput", {})
    return {
        "id": call["toolCallId"],
        "name": str(call.get("title") or call.get("kind") or "tool"),
        "args": given if isinstance(given, dict) else {"input": given},
    }
