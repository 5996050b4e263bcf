"""The SDK's operations, from JSON to the engine and back. Both stdio and HTTP serve these."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import NamedTuple

from llamphouse.wire import trace_context
from llamphouse.wire.routes import OUTPUT_CHECK
from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message, read_text_and_images
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, Decision, read_ctx
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine import lookups, reports
from llamphouse_server.engine.agents.roster import Roster
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.hosts.relay import outcome_of
from llamphouse_server.engine.joining import MAY_ANSWER

ASK_KEYS = frozenset(
    (
        *("text", "to", "thread", "session", "from", "meta", "images", "output", "on_busy"),
        *("idempotency_key", "timeout", "run", "parent", "callback", "mode", "sent_at", "quiet"),
        *("tools", "agents", "tools_url", "config", "traceparent", "tracestate"),
    )
)
FOLLOW_KEYS = ("after", "quiet", "serves", "timeout")
# All that a caller who wants only the result needs to see.
QUIET_KINDS = frozenset({"session", "warning", "tool_request", "done"})
_EVENT = b'{"kind":"%b","data":%b,"seq":%d,%b'


class Request(NamedTuple):
    engine: Engine
    caller: Caller
    roster: Roster
    fields: Fields
    channel: str

    def id(self, key: str) -> str:
        return self.fields.name(key) or self.fields.require(key, str)

    def address(self) -> Address:
        return Address(*map(self.fields.name, ("to", "thread", "session")))

    def existing_address(self) -> Address:
        self.fields.only(("to", "thread", "session"))
        address = self.address()
        if not (address.name or address.session):
            self.fields.refuse("thread", "is missing; give it, or 'session'")
        return address


class Following(NamedTuple):
    run: Run
    after: int = 0
    serves: frozenset[str] | None = None
    quiet: bool = False


async def ask(request: Request) -> Following:
    fields = request.fields
    fields.only(ASK_KEYS)
    text, images = read_text_and_images(fields)
    if (run := fields.get("run", str)) and not re.fullmatch(r"run_[0-9a-f]{32}", run):
        fields.refuse("run", "must be run_ and 32 hex digits; leave it out to be given one")
    if parent := fields.get("traceparent", str):
        trace_context.current.set(parent)
        trace_context.state.set(fields.get("tracestate", str))
    message = Ask(
        request.address(),
        [Message("user", text, images)],
        read_ctx(fields.child("from"), fields.get("meta", dict), request.channel),
        fields.choice("on_busy", ("queue", "steer", "interrupt", "reject")) or "queue",
        fields.get("output", dict),
        fields.seconds("timeout"),
        fields.choice("mode", ("ask", "strict", "yolo")) == "strict",
        fields.name("idempotency_key"),
        run,
        fields.name("parent"),
        fields.get("tools_url", str),
        fields.get("callback", str),
        config=fields.get("config", dict),
        checks_output="output" in fields.values,
        extra=MAY_ANSWER,
    )
    serves = frozenset([*request.roster.tools, *[OUTPUT_CHECK] * (message.output is not None)])
    quiet = bool(fields.get("quiet", bool))
    return Following(
        await request.engine.accept(request.caller, request.roster, message), 0, serves, quiet
    )


async def resume(request: Request) -> Following:
    request.fields.only(("run", *FOLLOW_KEYS))
    how, timeout = _how_to_follow(request.fields), request.fields.seconds("timeout")
    run = await request.engine.resume(request.caller, request.id("run"), timeout)
    return Following(request.engine.shared(run), *how)


async def decide(request: Request) -> Following:
    fields = request.fields
    fields.only(("approval", "approved", "args", "reason", "token", *FOLLOW_KEYS))
    how = _how_to_follow(fields)
    decision = Decision(
        request.id("approval"),
        fields.require("approved", bool),
        fields.get("args", dict),
        fields.get("reason", str),
        fields.name("token"),
        fields.seconds("timeout"),
    )
    return Following(await request.engine.decide(request.caller, decision), *how)


def _how_to_follow(fields: Fields) -> tuple[int, frozenset[str], bool]:
    after = fields.get("after", int) or 0
    if not 0 <= after < 2**53:
        fields.refuse("after", "must be 0, or the 'seq' of an event")
    return after, frozenset(fields.strings("serves") or ()), bool(fields.get("quiet", bool))


async def frames(
    engine: Engine, following: Following, wrap: Callable[[int, bytes], bytes], extra: Json
) -> AsyncGenerator[bytes, None]:
    """Each batch of events as one chunk. `wrap` frames an event, given its number and JSON."""
    run, after, serves, quiet = following
    source = None
    async with aclosing(engine.follow(run, after, serves)) as batches:
        async for run, events in batches:
            if run is not source:
                common = {"agent": run.agent, "thread": run.result["thread"], "run": run.id} | extra
                source, own = run, encode(common)[1:]
            chunk = []
            for seq, kind, data in events:
                tail = own
                if kind == "child":
                    tail = own if data["own"] else encode(common | _origin(data))[1:]
                    kind, data = data["kind"], data["data"]
                if not quiet or kind in QUIET_KINDS:
                    chunk.append(wrap(seq, _EVENT % (kind.encode(), encode(data), seq, tail)))
            if chunk:
                yield b"".join(chunk)


def _origin(child: Json) -> Json:
    origin = {"agent": child["agent"], "child": child["agent"], "child_run": child["run"]}
    return origin | {"handover": True} if child["speaks"] else origin


def refusal(fault: Fault) -> Json:
    """A frame that ends a request early. Unlike a run's `error` event, it names no agent."""
    text = str(fault)
    return {
        "kind": "error",
        "data": text,
        "error": text,
        "code": fault.code,
        "status": fault.status,
    }


async def submit(request: Request) -> Json:
    """Start a run and leave it to itself."""
    if request.roster.tools and not request.fields.get("tools_url", str):
        request.fields.refuse(
            "tools_url",
            "is missing; the app's tools need it when no stream stays open for their calls",
        )
    if request.fields.get("output", dict) is not None:
        request.fields.refuse("output", "needs a client to check the answer; use /messages/stream")
    return {"job": (await ask(request)).run.id, "status": "queued"}


async def cancel(request: Request) -> Json:
    return (await request.engine.cancel(request.caller, request.id("run"))).result


async def tool_result(request: Request) -> Json:
    outcome = outcome_of(request.fields.values)
    await request.engine.relay.answer(request.caller, request.id("call_id"), outcome)
    return {}


async def describe(request: Request) -> Json:
    roster, agents = request.roster, request.roster.usable(request.caller)
    return {
        "agents": [{"id": agent.id, "description": agent.description} for agent in agents],
        "warnings": [warning for agent in agents for warning in roster.warnings(agent)],
    }


async def job(request: Request) -> Json:
    return await lookups.job(request.engine.database, request.caller, request.id("job"))


async def receipt(request: Request) -> Json:
    return await lookups.receipt(request.engine.database, request.caller, request.id("run"))


async def approvals(request: Request) -> Json:
    return {"approvals": await lookups.approvals(request.engine.database, request.caller)}


async def threads(request: Request) -> Json:
    fields = request.fields
    fields.only(("person", "before", "limit"))
    if not 0 <= ((before := fields.get("before", float)) or 0) < 2**53:
        fields.refuse("before", "must be the 'updated_at' of a thread")
    bounds = fields.name("person"), before, fields.count("limit")
    found = await lookups.newest_threads(request.engine.database, request.caller, *bounds)
    return {"threads": list(map(reports.thread, found))}


async def search(request: Request) -> Json:
    from llamphouse_server.knowledge import recall

    fields, caller = request.fields, request.caller
    fields.only(("query", "person", "limit"))
    if (limit := fields.count("limit") or 20) > recall.MOST_HITS:
        fields.refuse("limit", f"must be at most {recall.MOST_HITS}")
    reach = recall.Reach(caller.owner, fields.name("person"), agents=caller.agents)
    query = fields.require("query", str)
    # Clients and proxies give up on a silent connection.
    patience = recall.PATIENCE if request.channel == "http" else float("inf")
    hits = await recall.search(request.engine.database, reach, query, limit, patience=patience)
    return {"hits": [hit.report() for hit in hits]}


async def history(request: Request) -> Json:
    engine, caller = request.engine, request.caller
    to = await engine.address(caller, engine.roster, request.existing_address())
    found = await lookups.history(engine.database, caller, to)
    return {"messages": list(map(reports.message, found))}


async def delete(request: Request) -> Json:
    return {"deleted": await request.engine.delete(request.caller, request.existing_address())}


async def erase(request: Request) -> Json:
    from llamphouse_server.engine.retention import erasing

    request.fields.only(("person",))
    return (await erasing.erase(request.engine, request.caller, request.id("person")))._asdict()


STREAMS: dict[str, Callable[[Request], Awaitable[Following]]] = {
    operation.__name__: operation for operation in (ask, resume, decide)
}
CALLS: dict[str, Callable[[Request], Awaitable[Json]]] = {
    operation.__name__: operation
    for operation in (
        *(submit, cancel, tool_result, describe, job),
        *(receipt, approvals, threads, search, history, delete, erase),
    )
}
