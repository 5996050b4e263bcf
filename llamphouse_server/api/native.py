"""The native API: the SDK's operations over HTTP, under /w/<workspace>/v1."""

import json
import os
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import lru_cache, partial

from llamphouse.wire import sse, strict_json
from llamphouse.wire.routes import ROUTES
from llamphouse.wire.strict_json import Json
from llamphouse_server.api import operations
from llamphouse_server.api.operations import Following
from llamphouse_server.api.site import Endpoint, Site, Visit
from llamphouse_server.domain.errors import Fault, Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import AT_REST
from llamphouse_server.engine import lookups
from llamphouse_server.engine.agents.roster import Roster
from llamphouse_server.engine.engine import Engine
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import EventStream, Response, json_response

PREFIX = "/w/{workspace}/v1"
LARGEST_CACHED_APP = 2**18


def mount(site: Site) -> None:
    def add(method: str, path: str, endpoint: Endpoint) -> None:
        site.router.add(method, PREFIX + path, endpoint)

    for op, route in ROUTES.items():
        handle = _message if op == "submit" else partial(_stream if route.streams else _call, op)
        add(route.method, route.path, Endpoint(handle, counted=op not in ("cancel", "tool_result")))
    add("GET", "/agents", Endpoint(partial(_call, "describe")))
    add("GET", "/runs/{run}/events", Endpoint(_events))
    add("POST", "/approvals/{approval}", Endpoint(_decision))
    add("GET", "/openapi.json", Endpoint(_openapi, needs_caller=False))


async def _request(visit: Visit) -> operations.Request:
    request, roster = visit.request, visit.engine.roster
    given = await visit.json() if request.method == "POST" else _with_numbers(request.query)
    fields = Fields(Fields(given, "the request").values | request.params, "the request")
    if app := {key: given[key] for key in ("tools", "agents") if given.get(key)}:
        encoded = strict_json.encode(app)
        resolve = _roster if len(encoded) <= LARGEST_CACHED_APP else _roster.__wrapped__
        roster = resolve(roster, visit.caller, encoded)
    return operations.Request(visit.engine, visit.caller, roster, fields, "http")


def _with_numbers(query: Json) -> Json:
    for key in query.keys() & {"before", "limit"}:
        with suppress(ValueError):  # Left a string, it is refused by name.
            query = query | {key: strict_json.decode(query[key])}
    return query


@lru_cache(maxsize=32)
def _roster(operators: Roster, caller: Caller, app: bytes) -> Roster:
    """An app sends the same tools and agents with each message."""
    return operators.with_app(Fields(json.loads(app), "the request"), remote=caller)


async def _call(op: str, visit: Visit) -> App:
    return json_response(await operations.CALLS[op](await _request(visit)))


async def _stream(op: str, visit: Visit) -> App:
    request = await _request(visit)
    if request.fields.values.get("callback") is not None:
        request.fields.refuse("callback", "cannot go with a stream; post it to /messages")
    if op == "resume" and "last-event-id" in visit.request.headers:
        request.fields.values["after"] = last_seen(visit)
    return event_stream(visit.engine, await operations.STREAMS[op](request))


async def _message(visit: Visit) -> App:
    request = await _request(visit)
    job = await operations.submit(request)
    if request.fields.get("callback", str):
        return json_response(job, 202)
    run = await lookups.run(visit.engine.database, visit.caller, job["job"])
    return json_response(await visit.engine.result(run))


async def _decision(visit: Visit) -> App:
    following = await operations.decide(await _request(visit))
    return json_response(await visit.engine.result(following.run))


async def _events(visit: Visit) -> App:
    request, after = await _request(visit), last_seen(visit)
    run = await lookups.run(visit.engine.database, visit.caller, request.id("run"))
    if run.status in AT_REST and 0 < run.seq <= after:
        return Response(status=204)  # What stops a browser's EventSource from reconnecting.
    return event_stream(visit.engine, Following(visit.engine.shared(run), after))


async def _openapi(visit: Visit) -> App:
    with open(os.path.join(os.path.dirname(__file__), "openapi.json"), "rb") as document:
        return Response(document.read(), content_type="application/json")


def last_seen(visit: Visit) -> int:
    given = visit.request.headers.get("last-event-id") or visit.request.query.get("after") or "0"
    if not (given.isascii() and given.isdigit() and len(given) < 16):
        raise Invalid("Last-Event-ID and 'after' must be 0, or the 'seq' of an event")
    return int(given)


def event_stream(engine: Engine, following: Following) -> App:
    return EventStream(_frames(engine, following), engine.limits.heartbeat_seconds)


async def _frames(engine: Engine, following: Following) -> AsyncGenerator[bytes, None]:
    try:
        async with aclosing(operations.frames(engine, following, _as_event, {})) as chunks:
            async for chunk in chunks:
                yield chunk
    except Fault as fault:
        yield sse.frame(strict_json.encode(operations.refusal(fault)))


def _as_event(seq: int, event: bytes) -> bytes:
    return b"id: %d\ndata: %b\n\n" % (seq, event) if seq else b"data: %b\n\n" % event
