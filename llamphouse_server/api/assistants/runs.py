"""The routes of runs and their steps."""

import time
from functools import partial

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.api.assistants import asking, objects, requests, stream
from llamphouse_server.api.assistants.requests import body
from llamphouse_server.api.assistants.run_object import RunObject
from llamphouse_server.api.assistants.steps import Steps
from llamphouse_server.api.openai import paging
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Busy, Invalid, NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.runs import AT_REST, FINAL, Run
from llamphouse_server.engine import reports
from llamphouse_server.engine.threads import thread_runs
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import EventStream, Response, json_response
from llamphouse_server.store import events
from llamphouse_server.store.interface import load

WITH_THREAD_KEYS = asking.KEYS | {"thread"}
ON_THREAD_KEYS = asking.KEYS | {"additional_messages"}


async def create_with_thread(visit: Visit) -> App:
    fields = await body(visit, WITH_THREAD_KEYS)
    streams = fields.get("stream", bool)
    said, extra = requests.read_thread(fields.child("thread"))
    roster, ask = await asking.read_ask(visit, fields, None, said)
    ask = ask._replace(thread_extra=extra) if extra else ask
    run = await visit.engine.accept(visit.caller, roster, ask)
    thread = encode(objects.thread(run.thread, run.created_at, extra))
    return await _going(visit, run, streams, opening=stream.frame("created", thread))


async def create(visit: Visit) -> App:
    fields, thread = await body(visit, ON_THREAD_KEYS), visit.named("thread")
    streams = fields.get("stream", bool)
    said = list(map(requests.read_message, fields.children("additional_messages")))
    roster, ask = await asking.read_ask(visit, fields, thread, said)
    try:
        run = await visit.engine.accept(visit.caller, roster, ask)
    except Busy as busy:
        # Clients find the run's id in these very words.
        words = f"Thread {thread} already has an active run {busy.run}."
        raise Invalid(words, code="busy") from None
    return await _going(visit, run, streams)


async def page(visit: Visit) -> App:
    engine, window = visit.engine, paging.read_window(visit.request.query)
    thread = visit.named("thread")
    found, more = await engine.database.read(
        partial(thread_runs.page, caller=visit.caller, thread=thread, window=window)
    )
    shown = [load((await RunObject.of(engine, run)).now()) for run in found]
    return json_response(paging.list_object(shown, more))


async def get(visit: Visit) -> App:
    return await _as_it_is(visit, await _find(visit))


async def change(visit: Visit) -> App:
    new = requests.new_metadata(await body(visit, ("metadata",)))
    ids = visit.named("thread"), visit.named("run")
    work = visit.engine.transact(lambda life: thread_runs.set_extra(life, visit.caller, *ids, new))
    return await _as_it_is(visit, await work)


async def cancel(visit: Visit) -> App:
    run = await _find(visit)
    if run.status not in FINAL:
        run = await visit.engine.cancel(visit.caller, run.id)
        if run.status == "cancelled":
            return await _as_it_is(visit, run)
    status = load((await RunObject.of(visit.engine, run)).now())["status"]
    raise Invalid(f"Cannot cancel run with status '{status}'.", code="finished")


async def submit_tool_outputs(visit: Visit) -> App:
    fields = await body(visit, ("tool_outputs", "stream"))
    streams, outputs, id = fields.get("stream", bool), _outputs(fields), (await _find(visit)).id
    run, after = await visit.engine.transact(
        lambda life: thread_runs.answer(life, visit.caller, id, outputs)
    )
    return await _going(visit, run, streams, after)


async def page_steps(visit: Visit) -> App:
    window = paging.read_window(visit.request.query)
    return json_response(paging.page_of(list((await _stored_steps(visit)).values()), window))


async def get_step(visit: Visit) -> App:
    id = visit.named("step")
    if not (step := (await _stored_steps(visit)).get(id)):
        raise NotFound(f"there is no step '{id}' in the run '{visit.named('run')}'")
    return json_response(step)


async def _find(visit: Visit) -> Run:
    ids = visit.named("thread"), visit.named("run")
    return await visit.engine.database.peek(lambda tx: thread_runs.find(tx, visit.caller, *ids))


def _outputs(fields: Fields) -> dict[str, str]:
    fields.require("tool_outputs", list)
    outputs: dict[str, str] = {}
    for entry in fields.children("tool_outputs"):
        entry.only(("tool_call_id", "output"))
        if (id := entry.require("tool_call_id", str)) in outputs:
            entry.refuse("tool_call_id", "has been answered already; send one output for each call")
        outputs[id] = entry.get("output", str) or ""
    return outputs


async def _going(
    visit: Visit, run: Run, streams: bool | None, after: int = 0, opening: bytes = b""
) -> App:
    """The answer for a run that has just been queued, anew or after its event `after`."""
    engine = visit.engine
    shown = await RunObject.of(engine, run)
    if not streams:
        return _polled(run, shown.under_way("queued"))
    steps = Steps(run, shown.kind, shown.searches)
    if after:
        stored = await engine.database.read(partial(events.every, run=run))
        steps.take([event for event in stored if event[0] <= after])
        steps.reopen()
    chunks = stream.chunks(engine, run, shown, steps, after, opening)
    return EventStream(chunks, engine.limits.heartbeat_seconds)


async def _as_it_is(visit: Visit, run: Run) -> App:
    return _polled(run, (await RunObject.of(visit.engine, run)).now())


def _polled(run: Run, shown: bytes) -> App:
    """Clients are told to wait a tenth of the run's age, rather than their whole second."""
    pause = min(max(round((time.time() - run.created_at) * 100), 20), 1000)
    return Response(shown, 200, "application/json", [("openai-poll-after-ms", str(pause))])


async def _stored_steps(visit: Visit) -> dict[str, Json]:
    engine, run = visit.engine, await _find(visit)
    stored = await engine.database.read(partial(events.every, run=run))
    shown = await RunObject.of(engine, run)
    steps = Steps(run, shown.kind, shown.searches)
    steps.take([*stored, *reports.closing(run)] if run.status in AT_REST - {"merged"} else stored)
    return steps.steps
