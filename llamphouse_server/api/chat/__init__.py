"""OpenAI's Chat Completions API, in which each agent is a model."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.chat.completion import Chunks, Completion
from llamphouse_server.api.chat.request import read_request
from llamphouse_server.api.openai import asking, routes
from llamphouse_server.api.openai.errors import error_frame
from llamphouse_server.api.site import Site, Visit
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import Fault, NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.threads import resent
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import EventStream, json_response


def mount(site: Site, prefix: str) -> None:
    models = {"/models": {"GET": _models}, "/models/{model}": {"GET": _model}}
    routes.mount(site, prefix, models | {"/chat/completions": {"POST": _complete}})


async def _models(visit: Visit) -> App:
    agents = visit.engine.roster.usable(visit.caller)
    return json_response({"object": "list", "data": list(map(_as_model, agents))})


async def _model(visit: Visit) -> App:
    return json_response(_as_model(_agent(visit, visit.request.params["model"])))


def _agent(visit: Visit, id: str) -> Declared:
    try:
        return visit.engine.roster.agent(visit.caller, id)
    except NotFound as fault:
        raise NotFound(str(fault), code="model_not_found") from None


def _as_model(agent: Declared) -> Json:
    fixed = {"object": "model", "created": 0, "owned_by": "llamphouse"}
    return {"id": agent.id, **fixed, "description": agent.description}


async def _complete(visit: Visit) -> App:
    fields, engine = Fields(await visit.json(), "the request"), visit.engine
    ask, streams = read_request(fields), fields.get("stream", bool)
    with_usage = bool(fields.child("stream_options").get("include_usage", bool))
    _agent(visit, ask.to.agent or "")
    run = await resent.accept(engine, visit.caller, ask)
    if streams:
        return EventStream(_frames(visit, run, with_usage), engine.limits.heartbeat_seconds)
    completion = Completion(run)
    try:
        async with aclosing(engine.follow(run)) as batches:
            async for _, events in batches:
                completion.take(events)
    except Fault as fault:
        return asking.failure(fault)
    return json_response(completion.whole())


async def _frames(visit: Visit, run: Run, with_usage: bool) -> AsyncGenerator[bytes, None]:
    chunks = Chunks(run, with_usage)
    try:
        async with aclosing(visit.engine.follow(run)) as batches:
            async for _, events in batches:
                chunks.take(events)
                if frames := chunks.flush():
                    yield frames
    except Fault as fault:
        yield chunks.flush() + error_frame(fault)
    finally:
        if not chunks.result:
            await asking.leave(visit, run)
