"""What a run waits for as forms for the client's user, and filled forms as the run's answers."""

from contextlib import suppress

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.mcp.methods import Client
from llamphouse_server.domain.errors import Conflict, NotFound
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Decision
from llamphouse_server.rpc import mcp
from llamphouse_server.rpc.messages import Response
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


def request_id(run: str, wait: str) -> str:
    """A legacy client's answer names only this, and may reach another process."""
    return f"{wait}.{run}"


async def take_response(client: Client, response: Response) -> None:
    wait, _, run = str(response.id).partition(".")
    with suppress(NotFound):
        await apply(client, run, {wait: response.result})


async def apply(client: Client, run: str, filled: Json) -> None:
    """A form whose wait is over is passed over, so the same answers may come twice."""
    engine, caller = client.engine, client.caller
    job = await engine.job(caller, run)
    waiting = job["result"] or {}
    for asked in waiting.get("approvals", ()):
        if asked["id"] in filled:
            approved = _content(filled[asked["id"]]).get("approve") is True
            with suppress(Conflict):
                await engine.decide(caller, Decision(asked["id"], approved))
    for asked in waiting.get("questions", ())[:1]:
        if asked["id"] in filled:
            text = _content(filled[asked["id"]]).get("answer")
            with suppress(Conflict):
                if isinstance(text, str):
                    await engine.reply(caller, asked["run"], Message("user", text))
                else:
                    await engine.cancel(caller, run)


def _content(filled: object) -> Json:
    return mcp.inside(filled, "content") if mcp.inside(filled).get("action") == "accept" else {}


def _form(message: str, field: str, kind: str) -> Json:
    properties = {field: {"type": kind, "title": field.title()}}
    schema = {"type": "object", "properties": properties, "required": [field]}
    return {"message": message, "requestedSchema": schema}
