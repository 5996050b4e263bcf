"""Streamable HTTP, in both versions on one route."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from llamphouse.wire import sse, strict_json
from llamphouse.wire.ids import new_id
from llamphouse_server.api.mcp import forms, methods
from llamphouse_server.api.mcp.calling import Call
from llamphouse_server.api.mcp.methods import Client
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Fault
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import EventStream, Response, json_response
from llamphouse_server.rpc import mcp, messages
from llamphouse_server.rpc.mcp import SESSION
from llamphouse_server.rpc.messages import Request, RpcError
from llamphouse_server.store import runs

# A legacy session's id is all that is kept of it, and says what its client can do.
WITH_FORMS, WITHOUT_FORMS = "forms", "plain"
# A cancellation may overtake its call.
CANCEL_PAUSES = (0, 0.05, 0.5)
ACCEPTED = Response(status=202)


def error_body(fault: Fault) -> object:
    code = messages.INTERNAL_ERROR if fault.status >= 500 else messages.INVALID_REQUEST
    return messages.failure(None, RpcError(code, str(fault), {"code": fault.code}))


async def post(visit: Visit) -> App:
    limits, id = visit.engine.limits, None
    try:
        message = messages.decode(await visit.request.body(limits.body_bytes), limits.json_depth)
        if isinstance(message, messages.Response):
            await forms.take_response(_legacy_client(visit), message)
            return ACCEPTED
        if (id := message.id) is None:
            if message.method == "notifications/cancelled":
                await _cancel(visit, message.params.get("requestId"))
            return ACCEPTED
        client = _client(visit, message)
    except RpcError as error:
        return json_response(messages.failure(id, error), 400)
    try:
        return await _respond(visit, client, message)
    except RpcError as error:
        unknown = client.modern and error.code == messages.METHOD_NOT_FOUND
        return json_response(messages.failure(id, error), 404 if unknown else 200)


async def _respond(visit: Visit, client: Client, request: Request) -> App:
    if request.method != "tools/call":
        headers = []
        if request.method == "initialize":
            able = methods.fills_forms(mcp.inside(request.params, "capabilities"))
            headers = [(SESSION, new_id(WITH_FORMS if able else WITHOUT_FORMS))]
        result = methods.answer(client, request)
        return json_response(messages.success(request.id, result), headers=headers)
    key = None if client.modern else _key(visit, request.id)
    if "text/event-stream" in visit.request.headers.get("accept", ""):
        frames = _frames(Call(client, request, key), cancels=client.modern)
        return EventStream(frames, visit.engine.limits.heartbeat_seconds)
    call = Call(client._replace(fills_forms=client.modern and client.fills_forms), request, key)
    return json_response([message async for message in call.messages()][-1])


async def _frames(call: Call, *, cancels: bool) -> AsyncGenerator[bytes, None]:
    """Closing the stream is how a modern client cancels. With a legacy one it means nothing."""
    try:
        async with aclosing(call.messages()) as said:
            async for message in said:
                yield sse.frame(strict_json.encode(message))
    finally:
        if cancels:
            await call.abandon()


def _client(visit: Visit, request: Request) -> Client:
    headers = visit.request.headers
    version = headers.get("mcp-protocol-version")
    if not (
        methods.is_modern(request) or (version == mcp.MODERN and request.method != "initialize")
    ):
        if version and version not in mcp.LEGACY and request.method != "initialize":
            raise methods.unsupported(version)
        return _legacy_client(visit)
    stated = mcp.inside(request.params, "_meta").get(mcp.VERSION, version)
    expected = {"MCP-Protocol-Version": stated, "Mcp-Method": request.method}
    if request.method == "tools/call" and "name" in request.params:
        expected["Mcp-Name"] = request.params["name"]
    for name, value in expected.items():
        if mcp.from_header(headers.get(name.lower(), "")) != value:
            raise RpcError(mcp.HEADER_MISMATCH, f"the {name} header must say what the body does")
    return methods.modern_client(visit.engine, visit.caller, request)


def _legacy_client(visit: Visit) -> Client:
    able = visit.request.headers.get(SESSION, "").startswith(WITH_FORMS)
    return Client(visit.engine, visit.caller, False, able)


def _key(visit: Visit, id: object) -> str | None:
    """What a legacy call and its cancellation have in common."""
    session = visit.request.headers.get(SESSION)
    return f"mcp:{digest(repr((session, id)))}" if session else None


async def _cancel(visit: Visit, id: object) -> None:
    if not (key := _key(visit, id)):
        return
    find = partial(runs.by_idempotency_key, owner=visit.caller.owner, key=key)
    for pause in CANCEL_PAUSES:
        await asyncio.sleep(pause)
        if run := await visit.engine.database.peek(find):
            await visit.engine.cancel(visit.caller, run.id)
            return
