"""The operations over JSON-RPC and over REST."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from functools import partial

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.api.a2a import errors
from llamphouse_server.api.a2a.call import Call, Stream
from llamphouse_server.api.a2a.errors import BadVersion, NotJson
from llamphouse_server.api.a2a.operations import CALLS, STREAMS
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.a2a.reading import camel
from llamphouse_server.engine.a2a.spelling import RPC_03, V1, Spelling
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import EventStream, json_response
from llamphouse_server.rpc import messages
from llamphouse_server.rpc.messages import INVALID_REQUEST, PARSE_ERROR, Id, RpcError

METHODS = {method: (op, each) for each in (V1, RPC_03) for op, method in each.methods.items()}
NOT_STRINGS = ("historyLength", "pageSize", "includeArtifacts")


def rpc_error(fault: Fault, id: Id | None = None) -> Json:
    return messages.failure(id, errors.as_rpc(fault))


def rest_error(spelling: Spelling) -> Callable[[Fault], Json]:
    return errors.as_rest if spelling is V1 else errors.as_rest_03


async def rpc(prefix: str, visit: Visit) -> App:
    limits, id = visit.engine.limits, None
    try:
        _check_media_type(visit)
        try:
            given = strict_json.decode(
                await visit.request.body(limits.body_bytes), limits.json_depth
            )
        except ValueError as error:
            raise RpcError(PARSE_ERROR, f"the request is not valid JSON: {error}") from None
        if isinstance(given, dict) and type(given.get("id")) in (str, int):
            id = given["id"]
        request = messages.read(given)
        if not isinstance(request, messages.Request):
            raise RpcError(INVALID_REQUEST, "a request must have a 'method'")
        if request.method not in METHODS:
            raise messages.no_method(request.method)
        op, spelling = METHODS[request.method]
        call = Call(visit, prefix, spelling, camel(Fields(request.params, "the params")))
        return await _perform(op, call, partial(messages.success, id), partial(rpc_error, id=id))
    except RpcError as error:
        return json_response(messages.failure(id, error))
    except Fault as fault:
        # What is not about A2A keeps its HTTP status, for clients and proxies to act on.
        return json_response(
            rpc_error(fault, id), 200 if fault.status in (400, 404, 409, 415) else fault.status
        )


async def rest(prefix: str, spelling: Spelling, op: str, visit: Visit) -> App:
    request = visit.request
    params = camel(Fields(dict(request.query), "the request"))
    for key in params.values.keys() & NOT_STRINGS:
        with suppress(ValueError):  # Left a string, it is refused by name when read.
            params.values[key] = strict_json.decode(params.values[key].lower())
    if request.method == "POST":
        if await request.body(visit.engine.limits.body_bytes):
            _check_media_type(visit)
        params.values |= camel(Fields(await visit.json(), "the request")).values
    params.values |= request.params
    call = Call(visit, prefix, spelling, params)
    return await _perform(op, call, lambda result: result, rest_error(spelling))


async def _perform(
    op: str, call: Call, wrap: Callable[[object], object], refuse: Callable[[Fault], object]
) -> App:
    _check_version(call)
    if op in CALLS:
        return json_response(wrap(await CALLS[op](call)))
    frames = _frames(await STREAMS[op](call), wrap, refuse)
    return EventStream(frames, call.visit.engine.limits.heartbeat_seconds)


async def _frames(
    stream: Stream, wrap: Callable[[object], object], refuse: Callable[[Fault], object]
) -> AsyncGenerator[bytes, None]:
    try:
        async with aclosing(stream):
            async for results in stream:
                yield b"".join([b"data: %b\n\n" % strict_json.encode(wrap(r)) for r in results])
    except Fault as fault:
        yield b"event: error\ndata: %b\n\n" % strict_json.encode(refuse(fault))


def _check_version(call: Call) -> None:
    request, needed = call.visit.request, call.spelling.version
    given = request.headers.get("a2a-version") or request.query.get("A2A-Version") or "0.3"
    if given.split(".")[:2] != needed.split("."):
        raise BadVersion(
            f"this operation belongs to A2A {needed}, not to {given[:20]}; send the header"
            f" 'A2A-Version: {needed}'. The server speaks 1.0 and 0.3"
        )


def _check_media_type(visit: Visit) -> None:
    if "json" not in visit.request.headers.get("content-type", "json").lower():
        raise NotJson("send the header 'Content-Type: application/json'")
