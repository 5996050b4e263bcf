"""OpenAI's Responses and Conversations APIs, in which each agent is a model."""

from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing, suppress
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import asking, file_routes, paging, routes
from llamphouse_server.api.responses import (
    compacting,
    conversation_routes,
    creating,
    finding,
    listing,
)
from llamphouse_server.api.responses.response import Response
from llamphouse_server.api.responses.stream import Stream
from llamphouse_server.api.site import Site, Visit
from llamphouse_server.domain.errors import Fault, Invalid
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.threads import branches, conversations, pauses
from llamphouse_server.engine.threads.pauses import Part
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import EventStream, json_response
from llamphouse_server.store.interface import Tx


def mount(site: Site, prefix: str) -> None:
    own: routes.Routes = {
        "/responses": {"POST": _create},
        "/responses/{response}": {"GET": _get, "DELETE": _delete},
        "/responses/{response}/cancel": {"POST": _cancel},
        "/responses/{response}/input_items": {"GET": _input_items},
        "/responses/compact": {"POST": compacting.compact},
        "/responses/input_tokens": {"POST": _count_tokens},
    }
    file_routes.mount(site, prefix)
    routes.mount(site, prefix, {**own, **conversation_routes.ROUTES}, uncounted=[_cancel])


async def _count_tokens(visit: Visit) -> App:
    raise Invalid(
        "counting tokens ahead is not supported, since an agent may ask its models several times;"
        " read the 'usage' of a response instead",
        code="unsupported",
    )


async def _create(visit: Visit) -> App:
    fields = Fields(await visit.json(), "the request")
    streams, background = fields.get("stream", bool), fields.get("background", bool)
    await file_routes.admit(visit, fields)
    part = await creating.begin(visit, fields)
    if streams:
        stream = Stream(part, can_void=bool(background))
        return _as_events(visit, part, stream, attends=not background)
    response = Response(part)
    if background:
        return json_response(response.body)
    try:
        async with aclosing(visit.engine.follow(part.run, part.after)) as batches:
            while not response.ended:
                response.take(*await anext(batches))
    except Fault as fault:
        return asking.failure(fault)
    finally:
        await _discard(visit, part, response)
    return asking.failure(response.fault) if response.fault else json_response(response.body)


async def _get(visit: Visit) -> App:
    query = Fields(visit.request.query, "the query")
    if query.choice("stream", ("true", "false")) != "true":
        return json_response(await _stored(visit))
    part, after = await _find(visit), query.get("starting_after", str)
    if after and not (after.isascii() and after.isdigit() and len(after) < 16):
        query.refuse("starting_after", "must be the 'sequence_number' of an event")
    if after and _is_streamed_at_once(part):
        raise Invalid(
            "only the stream of a background response can be resumed; leave 'starting_after' out"
            " to read this one from its beginning"
        )
    return _as_events(visit, part, Stream(part, starting_after=int(after or -1)), attends=False)


async def _cancel(visit: Visit) -> App:
    """One that has ended stays as it is."""
    if (await _stored(visit))["status"] in ("queued", "in_progress"):
        await visit.engine.cancel(visit.caller, (await _find(visit)).run.id)
    return json_response(await _stored(visit))


async def _delete(visit: Visit) -> App:
    id = visit.request.params["response"]

    def work(life: Lifecycle) -> None:
        if id.startswith("cmp_"):
            conversations.delete(
                life, visit.caller, finding.compaction(life.tx, visit.caller, id).id
            )
        else:
            branches.delete(life, _part(life.tx, visit).run)

    await visit.engine.transact(work)
    return json_response({"id": id, "object": "response", "deleted": True})


async def _input_items(visit: Visit) -> App:
    window = paging.read_window(visit.request.query)
    read = visit.engine.database.read(
        lambda tx: listing.of_input(tx, visit.caller, _part(tx, visit), window)
    )
    return json_response(await read)


def _part(tx: Tx, visit: Visit) -> Part:
    return finding.part(tx, visit.caller, visit.request.params["response"])


def _find(visit: Visit) -> Awaitable[Part]:
    return visit.engine.database.read(partial(_part, visit=visit))


def _stored(visit: Visit) -> Awaitable[Json]:
    return visit.engine.database.read(lambda tx: finding.response(tx, _part(tx, visit)))


def _is_streamed_at_once(part: Part) -> bool:
    """Then its reader may have had text that a crash kept from the store."""
    return not part.block and "streamed_at_once" in part.run.request.get("extra", ())


def _as_events(visit: Visit, part: Part, stream: Stream, *, attends: bool) -> App:
    return EventStream(_frames(visit, part, stream, attends), visit.engine.limits.heartbeat_seconds)


async def _frames(
    visit: Visit, part: Part, stream: Stream, attends: bool
) -> AsyncGenerator[bytes, None]:
    """A reader that `attends` cancels the run by leaving."""
    engine, at_once = visit.engine, attends and _is_streamed_at_once(part)
    try:
        async with aclosing(engine.follow(part.run, part.after)) as batches:
            yield stream.flush()
            while not stream.ended:
                stream.take(*await anext(batches))
                if not stream.ended and (frames := stream.flush()):
                    if not at_once:
                        await pauses.until_stored(engine)
                    yield frames
    except Fault as fault:
        stream.break_off(fault)
    finally:
        if attends:
            if not stream.ended:
                await asking.leave(visit, part.run)
            await _discard(visit, part, stream)
    yield stream.flush() + b"data: [DONE]\n\n"


async def _discard(visit: Visit, part: Part, response: Response) -> None:
    if not response.body["store"]:
        if tracer := visit.engine.tracer:
            await tracer.catch_up()
        with suppress(Fault):  # Then the server's sweep removes it.
            await visit.engine.transact(partial(branches.discard, run=part.run))
