"""The face for an app that started this process: one JSON object a line, requests multiplexed."""

import asyncio
import logging
import os
from contextlib import aclosing

from llamphouse.wire import strict_json
from llamphouse.wire.routes import ROUTES
from llamphouse.wire.strict_json import Json
from llamphouse_server.api import operations
from llamphouse_server.api.pipes import Pipes
from llamphouse_server.domain.errors import Fault, Invalid, TooLarge
from llamphouse_server.domain.fields import Fields, nearest
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.agents.roster import Roster
from llamphouse_server.engine.engine import Engine

PROTOCOL = 2
DYING_SECONDS = 0.2
OPERATOR = Caller(operator=True)  # The app that started this process can do all that it can.

log = logging.getLogger("llamphouse")


def write_frame(pipes: Pipes, frame: Json) -> None:
    pipes.write(strict_json.encode(frame) + b"\n")


class StdioFace:
    def __init__(self, engine: Engine, pipes: Pipes) -> None:
        self._engine, self._pipes = engine, pipes
        # An app whose tools or agents were refused gets that error for whatever needs them.
        self._roster: Roster | Fault = engine.roster
        self._requests: set[asyncio.Task[None]] = set()
        self.closing = asyncio.Event()

    async def serve(self) -> None:
        """Until told to close, or until the input has ended and the answers are out or unread."""
        roster = self._engine.roster
        ready = {"agents": list(roster.agents), "protocol": PROTOCOL, "warnings": _warnings(roster)}
        write_frame(self._pipes, {"kind": "ready", "data": ready})
        self._pipes.listen(self._take)
        finishing = asyncio.create_task(self._finish())
        await self.closing.wait()
        for task in (finishing, *self._requests):
            task.cancel()

    async def _finish(self) -> None:
        await self._pipes.input_ended.wait()
        if self._requests:
            unread = asyncio.create_task(self._pipes.watch_reader())
            # A dead app's calls stay open for its return. Its pipes do not close in one instant.
            watched = [unread, *self._requests]
            await asyncio.wait(watched, timeout=DYING_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if not self._pipes.reader_gone.is_set():
                self._engine.relay.close()
            while self._requests and not unread.done():
                await asyncio.wait([unread, *self._requests], return_when=asyncio.FIRST_COMPLETED)
            unread.cancel()
        await self._pipes.drain(0)
        self.closing.set()

    def _read(self, line: bytes) -> tuple[Json, Fault | None]:
        """One that is over a limit is still read, so that the refusal can bear its id."""
        limits = self._engine.limits
        over: Fault | None = None
        try:
            value = strict_json.decode(line, limits.json_depth)
        except ValueError as error:
            value = strict_json.decode(line, len(line))
            over = Invalid(f"the request is over the limit 'json_depth': {error}")
        if len(line) > (limit := limits.body_bytes):
            over = TooLarge(f"the request is over the limit 'body_bytes' of {limit:,}; send less")
        return Fields(value, "the request").values, over

    def _take(self, line: bytes) -> None:
        try:
            body, over = self._read(line)
        except (ValueError, Invalid) as error:
            refusal = operations.refusal(Invalid(f"a line is not a JSON object: {error}"))
            write_frame(self._pipes, {"id": ""} | refusal)
            return
        id, op = body.pop("id", ""), str(body.pop("op", "ask"))
        if op == "close":
            self.closing.set()
        elif op == "ping":
            write_frame(self._pipes, {"id": id, "kind": "pong"})
        elif op == "tools":
            write_frame(self._pipes, {"id": id, "kind": "tools", "data": self._register(body)})
        else:
            task = asyncio.create_task(self._answer(id, op, body, self._roster, over))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)

    def _register(self, app: Json) -> Json:
        try:
            roster = self._roster = self._engine.roster.with_app(Fields(app, "the client"))
        except Fault as fault:
            self._roster = fault
            return {"tools": [], "errors": [str(fault)], "warnings": []}
        return {"tools": list(roster.tools), "errors": [], "warnings": _warnings(roster)}

    async def _answer(
        self, id: object, op: str, body: Json, app: Roster | Fault, over: Fault | None
    ) -> None:
        try:
            if over:
                raise over
            await self._perform(id, op, self._request(op, body, app))
        except Exception as error:
            if not isinstance(error, Fault):
                log.exception("the request '%s' failed", op)
                error = Fault(f"the request failed with {type(error).__name__}; see stderr")
            frame = operations.refusal(error)
            if op == "ask":  # Lampson's SDK takes only a `done` as the end of an ask.
                stopped = {"text": "", "steps": 0, "stopped": f"error: {error}"}
                frame |= {"kind": "done", "data": stopped | {"agent": body.get("to")}}
            if id or op != "tool_result":
                write_frame(self._pipes, {"id": id} | frame)

    def _request(self, op: str, body: Json, app: Roster | Fault) -> operations.Request:
        if op not in ROUTES and op != "agents":
            raise Invalid(f"there is no op '{op[:100]}'; {nearest(op, ROUTES)}")
        if isinstance(app, Fault):
            if op == "agents" or ROUTES[op].with_app:
                raise app
            app = self._engine.roster
        if op == "ask" and "session" not in body and (agent := os.environ.get("LAMPSON_AGENT")):
            body.setdefault("to", agent)
        if "callback" in body:
            raise Invalid("a callback needs a server: use Lampson(url=), or leave 'callback' out")
        return operations.Request(self._engine, OPERATOR, app, Fields(body, "the request"), "sdk")

    async def _perform(self, id: object, op: str, request: operations.Request) -> None:
        if op in operations.STREAMS:
            following = await operations.STREAMS[op](request)
            chunks = operations.frames(self._engine, following, _as_line, {"id": id})
            async with aclosing(chunks):
                async for chunk in chunks:
                    self._pipes.write(chunk)
                    await self._pipes.drain()
        elif op == "agents":
            agents = (await operations.describe(request))["agents"]
            write_frame(self._pipes, {"id": id, "kind": op, "data": agents})
        else:
            data = await operations.CALLS[op](request)
            if id or op != "tool_result":
                write_frame(self._pipes, {"id": id, "kind": op, "data": data})


def _as_line(seq: int, event: bytes) -> bytes:
    return event + b"\n"


def _warnings(roster: Roster) -> list[str]:
    return [warning for agent in roster.agents.values() for warning in roster.warnings(agent)]
