"""The operator's agents, which are read-only here, and the assistants that a caller stores."""

from contextlib import suppress
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.assistants import objects
from llamphouse_server.api.assistants.requests import body
from llamphouse_server.api.openai import files, paging, reading
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.agents import assistants
from llamphouse_server.engine.engine import Engine
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response

UNSET: Json = {
    "object": "assistant",
    **dict.fromkeys(("name", "description", "instructions", "temperature", "top_p")),
    "reasoning_effort": None,
    "response_format": "auto",
    "tools": [],
    "tool_resources": {},
    "metadata": {},
}
KEYS = ("model", *UNSET.keys() - {"object"})


async def create(visit: Visit) -> App:
    fields = await body(visit, KEYS)
    fields.require("model", str)
    work = partial(assistants.create, caller=visit.caller, definition=_definition(fields))
    return json_response(_stored(await visit.engine.database.write(work)))


async def page(visit: Visit) -> App:
    engine, window = visit.engine, paging.read_window(visit.request.query)
    stored = await engine.database.read(partial(assistants.every, caller=visit.caller))
    # Clients take the first of a newest-first list as the main one.
    declared = [_declared(engine, agent) for agent in reversed(engine.roster.usable(visit.caller))]
    return json_response(paging.page_of([*declared, *map(_stored, stored)], window))


async def get(visit: Visit) -> App:
    engine, id = visit.engine, visit.named("assistant")
    if id in engine.roster.agents:
        return json_response(_declared(engine, engine.roster.agent(visit.caller, id)))
    return json_response(_stored(await find(visit, id)))


async def change(visit: Visit) -> App:
    id, changes = _own(visit), _definition(await body(visit, KEYS))
    work = partial(assistants.change, caller=visit.caller, id=id, changes=changes)
    return json_response(_stored(await visit.engine.database.write(work)))


async def delete(visit: Visit) -> App:
    id = _own(visit)
    await visit.engine.database.write(partial(assistants.delete, caller=visit.caller, id=id))
    return json_response(objects.deleted(id, "assistant"))


async def find(visit: Visit, id: str) -> Json:
    return await visit.engine.database.peek(partial(assistants.get, caller=visit.caller, id=id))


def model_of(engine: Engine, agent: Declared | None) -> str:
    """Empty for an agent that has no model to speak of."""
    with suppress(BadConfig):
        return (agent and agent.model) or engine.catalog.chain(None)[0].id
    return ""


def _own(visit: Visit) -> str:
    id = visit.named("assistant")
    if id in visit.engine.roster.agents:
        raise Forbidden(
            f"the assistant '{id}' is the operator's, and is read-only here; change its file or"
            " its code, or create one of your own"
        )
    return id


def _definition(fields: Fields) -> Json:
    """Checked as a run will read it, and kept as it was sent."""
    for key in ("name", "description", "instructions"):
        fields.get(key, str)
    if "model" in fields.values:
        fields.require("model", str)
    for read in (reading.read_metadata, reading.read_settings, reading.read_tools):
        read(fields)
    reading.read_output(fields)
    files.read_resources(fields)
    return fields.values


def _stored(assistant: Json) -> Json:
    return UNSET | {key: value for key, value in assistant.items() if value is not None}


def _declared(engine: Engine, agent: Declared) -> Json:
    code = agent.code and agent.code.agent
    functions = (tool for tool in (code and code.tools) or () if isinstance(tool, dict))
    return UNSET | {
        "id": agent.id,
        "created_at": 0,
        "name": code.name if code else agent.id,
        "description": agent.description or None,
        "instructions": agent.instructions or None,
        "model": model_of(engine, agent),
        "tools": [tool for tool in functions if "function" in tool],
        "temperature": agent.settings.get("temperature"),
        "top_p": agent.settings.get("top_p"),
        "reasoning_effort": agent.settings.get("reasoning"),
    }
