"""One client on this process's stdin and stdout, in either version."""

import asyncio
from contextlib import aclosing

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.api.mcp import forms, methods
from llamphouse_server.api.mcp.calling import Call, repeated_id
from llamphouse_server.api.mcp.methods import Client
from llamphouse_server.api.pipes import Pipes
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.engine import Engine
from llamphouse_server.rpc import mcp, messages
from llamphouse_server.rpc.errands import Errands
from llamphouse_server.rpc.messages import INVALID_REQUEST, Id, Request, Response, RpcError


class McpStdio:
    def __init__(self, engine: Engine, pipes: Pipes) -> None:
        self._engine, self._pipes = engine, pipes
        # Whoever can start this process can also change its workspace.
        self._legacy = Client(engine, Caller(operator=True), False, False)
        self._tasks = Errands()
        self._calls: dict[Id | None, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        """Until the input ends, which cancels the calls that are under way."""
        self._pipes.listen(self._take)
        await self._pipes.input_ended.wait()
        for task in self._calls.values():
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _take(self, line: bytes) -> None:
        id = None
        try:
            message = messages.decode(line, self._engine.limits.json_depth)
            if isinstance(message, Response):
                self._tasks.start(forms.take_response(self._legacy, message))
            elif (id := message.id) is not None:
                self._respond(message)
            elif message.method == "notifications/cancelled":
                named = message.params.get("requestId")
                if isinstance(named, Id) and named in self._calls:
                    self._calls.pop(named).cancel()
        except RpcError as error:
            self._write(messages.failure(id, error))

    def _respond(self, request: Request) -> None:
        if request.id in self._calls:  # Nothing could cancel the first any more.
            raise RpcError(INVALID_REQUEST, repeated_id(request))
        if request.method == "initialize":
            able = methods.fills_forms(mcp.inside(request.params, "capabilities"))
            self._legacy = self._legacy._replace(fills_forms=able)
        client = self._legacy
        if methods.is_modern(request):
            client = methods.modern_client(self._engine, client.caller, request)
        if request.method == "tools/call":
            self._calls[request.id] = self._tasks.start(
                self._call(request.id, Call(client, request))
            )
        else:
            self._write(messages.success(request.id, methods.answer(client, request)))

    async def _call(self, id: Id | None, call: Call) -> None:
        try:
            async with aclosing(call.messages()) as said:
                async for message in said:
                    self._write(message)
                    await self._pipes.drain()
        finally:
            self._calls.pop(id, None)
            await call.abandon()

    def _write(self, message: Json) -> None:
        self._pipes.write(strict_json.encode(message) + b"\n")
