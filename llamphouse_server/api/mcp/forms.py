"""What a run waits for as forms for the client's user, and filled forms as the run's answers."""

from contextlib import suppress
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.mcp.methods import Client
from llamphouse_server.domain.errors import Conflict
from llamphouse_server.domain.fields import storable
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Decision
from llamphouse_server.engine import lookups
from llamphouse_server.rpc import mcp
from llamphouse_server.rpc.messages import Response
from llamphouse_server.store import waits
from llamphouse_server.store.interface import dump

METHOD = "elicitation/create"


def of(client: Client, result: Json) -> dict[str, Json]:
    """By the id of their wait, those that this client can show and this caller may answer."""
    if not client.fills_forms:
        return {}
    forms = {
        asked["id"]: _form(f"Allow {call_of(asked)}?", "approve", "boolean")
        for asked in result.get("approvals", ())
        if client.caller.operator or not asked.get("needs_operator")
    }
    for asked in result.get("questions", ())[:1]:  # The engine takes their answers in order.
        forms[asked["id"]] = _form(asked["text"], "answer", "string")
    return forms


def call_of(approval: Json) -> str:
    return f"{approval['tool']} with {dump(approval['args'])}"


async def take_response(client: Client, response: Response) -> None:
    """A legacy client's form was sent under its wait's id, so any process can take this."""
    await apply(client, str(response.id), response.result)


async def apply(client: Client, id: str, filled: object) -> None:
    """A form whose wait is over is passed over, so the same answer may come twice."""
    engine, caller = client.engine, client.caller
    find = partial(waits.get, owner=caller.owner, id=id)
    wait = await engine.database.peek(find) if storable(id) else None
    if not wait or wait.status != "pending":
        return
    run, content = wait.question["run"], _content(filled)
    with suppress(Conflict):
        if wait.kind == "approval":
            await engine.decide(caller, Decision(id, content.get("approve") is True))
        elif wait.kind == "input":
            # Only a run at rest takes an answer, and an approval may have woken it.
            waiting = await engine.result(await lookups.run(engine.database, caller, run))
            if [asked["id"] for asked in waiting.get("questions", ())[:1]] != [id]:
                return
            if isinstance(text := content.get("answer"), str):
                await engine.reply(caller, run, Message("user", text))
            else:
                await engine.cancel(caller, run)


def _content(filled: object) -> Json:
    return mcp.inside(filled, "content") if mcp.inside(filled).get("action") == "accept" else {}


def _form(message: str, field: str, kind: str) -> Json:
    properties = {field: {"type": kind, "title": field.title()}}
    schema = {"type": "object", "properties": properties, "required": [field]}
    return {"message": message, "requestedSchema": schema}
