"""A run that an ACP agent answers: a child process, which lives as long as the run."""

import asyncio
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import BadConfig, Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.attempt import Entry
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.remote.entry import Declaration
from llamphouse_server.engine.remote.turn import Turn, part_with
from llamphouse_server.rpc.child import Child
from llamphouse_server.rpc.messages import Request, RpcError, no_method
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.store.interface import dump
from llamphouse_server.tools import processes

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

VERSION = 1
START_SECONDS = 120
CANCEL_SECONDS = 2
STOPPED = {"max_tokens": "length", "max_turn_requests": "max_steps", "refusal": "refusal"}
CANCELLED: Json = {"outcome": "cancelled"}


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
    """All that the child sends waits in one queue, since the run may be parked when it comes."""

    def __init__(self, turn: Turn, entry: Declaration) -> None:
        self.turn, self._entry = turn, entry
        self._child: Child | None = None
        self._id = ""
        self._prompt: asyncio.Task[Any] | None = None
        self._inbox: asyncio.Queue[tuple[Json, asyncio.Future[Json] | None] | None] = (
            asyncio.Queue()
        )
        self._calls: dict[str, Json] = {}
        self._asking: tuple[Step, Fields, asyncio.Future[Json]] | None = None
        self._answers: set[asyncio.Future[Json]] = set()

    async def go_on(self) -> bool:
        """Until the run has finished. True if it has been parked instead."""
        try:
            prompt = self._prompt or await self._begin()
            while await self._is_decided():
                if not (item := await self._inbox.get()):
                    await self._finish(Fields(prompt.result(), "its result"))
                    return False
                params, answer = Fields(item[0], "its message"), item[1]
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
            logged = self._entry.secrets.redact(self._child.stderr if self._child else "")[-500:]
            why = f"{lost}. {logged}".strip()
            raise (
                self._entry.unknown(why) if self._prompt else self._entry.failure(f"quit: {why}")
            ) from None

    def end(self) -> None:
        if child := self._child:
            self._child = None
            part_with(self._leave(child))

    async def _begin(self) -> asyncio.Task[Any]:
        entry, memory = self._entry, await self.turn.recall()
        if self.turn.sent is not None:
            raise entry.unknown("its process ended with the one that had started it")
        entry.fields.only(("command", "env", "cwd"))
        command = entry.fields.strings("command") or entry.fields.refuse(
            "command", "is missing; give the program and its arguments as a list"
        )
        cwd = os.path.normpath(os.path.join(entry.workspace, entry.fields.get("cwd", str) or ""))
        try:
            process = await processes.start(command, env=entry.table("env"), cwd=cwd)
        except (OSError, ValueError) as error:
            raise entry.failure(f"could not start ({error}); check 'command' and 'cwd'") from None
        child = self._child = Child(process, self._answer, self._notice)
        try:
            async with asyncio.timeout(START_SECONDS):
                can, seen = await self._open(child, cwd, memory)
        except TimeoutError:
            raise entry.failure(f"opened no session within {START_SECONDS} s") from None
        prompt = await self._blocks(seen, can)
        await self.turn.note({"session": self._id})
        asked = child.request("session/prompt", {"sessionId": self._id, "prompt": prompt})
        self._prompt = asyncio.create_task(asked)
        self._prompt.add_done_callback(lambda _: self._inbox.put_nowait(None))
        return self._prompt

    async def _open(self, child: Child, cwd: str, memory: Json) -> tuple[Fields, int]:
        """Gives what the agent can do, and how much of the thread its session has seen."""
        hello = {"protocolVersion": VERSION, "clientCapabilities": {}}
        welcome = Fields(await child.request("initialize", hello), "its 'initialize' result")
        if welcome.get("protocolVersion", int) != VERSION:
            welcome.refuse("protocolVersion", f"must be {VERSION}, which is the one that we speak")
        can, where = welcome.child("agentCapabilities"), {"cwd": cwd, "mcpServers": []}
        if can.get("loadSession", bool) and "session" in memory:
            with suppress(RpcError):  # It has forgotten the session, and is told the thread anew.
                await child.request("session/load", where | {"sessionId": memory["session"]})
                self._id = memory["session"]
                return can, memory["seen"]
        made = Fields(await child.request("session/new", where), "its 'session/new' result")
        self._id = made.require("sessionId", str)
        return can, 0

    async def _blocks(self, seen: int, can: Fields) -> list[Json]:
        recap, message = await self.turn.news(seen)
        if message.images and not can.child("promptCapabilities").get("image", bool):
            raise self._entry.failure("takes no images; send the message without them")
        texts = filter(None, (recap, message.text, self.turn.output_rule))
        return [{"type": "text", "text": text} for text in texts] + [
            {"type": "image", "mimeType": image.media_type, "data": image.data}
            for image in message.images
        ]

    def _notice(self, notice: Request) -> None:
        # What comes before the prompt is the replay of a loaded session.
        if notice.method == "session/update" and self._prompt:
            self._inbox.put_nowait((notice.params, None))

    async def _answer(self, request: Request) -> object:
        if request.method != "session/request_permission":
            raise no_method(request.method)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._answers.add(answer)
        self._inbox.put_nowait((request.params, answer))
        return {"outcome": await answer}

    async def _show(self, update: Fields) -> None:
        kind = update.get("sessionUpdate", str)
        if kind == "agent_message_chunk":
            self.turn.write(update.child("content").get("text", str) or "")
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
        if (reason := result.get("stopReason", str) or "") == "cancelled":
            raise self._entry.failure("cancelled its own turn")
        await self.turn.finish(STOPPED.get(reason, "done"), {"session": self._id})

    async def _leave(self, child: Child) -> None:
        try:
            if self._prompt and not self._prompt.done():
                child.notify("session/cancel", {"sessionId": self._id})
                for answer in self._answers:
                    if not answer.done():
                        answer.set_result(CANCELLED)
            if self._prompt:
                with suppress(RpcError, Lost, TimeoutError):
                    await asyncio.wait_for(self._prompt, CANCEL_SECONDS)
        finally:
            await child.close()


def _shown(call: Json) -> Json:
    given = call.get("rawInput", {})
    return {
        "id": call["toolCallId"],
        "name": str(call.get("title") or call.get("kind") or "tool"),
        "args": given if isinstance(given, dict) else {"input": given},
    }
