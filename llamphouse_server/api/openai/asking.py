"""What Chat Completions and Responses share: an agent used as if it were a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import reading
from llamphouse_server.api.openai.errors import error_body
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Address, Ask, Overrides
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store.interface import dump

INSTRUCTING = ("system", "developer")
# The runs that end with these have stopped short of their answer.
CUT_SHORT = ("length", "max_steps", "budget")
UNSUPPORTED: dict[str, list[object]] = {"moderation": [], "top_logprobs": []}


def refuse_unsupported(fields: Fields, harmless: Mapping[str, Sequence[object]]) -> None:
    """Each key would change the answer's meaning, unless it is empty or has one of its values."""
    for key, values in harmless.items():
        if (value := fields.values.get(key)) and value not in values:
            fields.refuse(key, "is not supported; leave it out")


def read_overrides(
    fields: Fields, instructions: Sequence[str], settings: Json, tools: tuple[ToolSpec, ...]
) -> Overrides | None:
    """`settings` are those that the protocol spells in its own way."""
    settings = reading.read_settings(fields) | {k: v for k, v in settings.items() if v is not None}
    choice = settings.pop("tool_choice", None)
    if choice == "none":  # The caller speaks of its own tools. The agent keeps those that it has.
        tools = ()
    elif choice not in (None, "auto"):
        if not any(choice in ("required", {"name": spec.name}) for spec in tools):
            fields.refuse("tool_choice", "asks for a function that is not among 'tools'")
        settings["tool_choice"] = choice
    more = "\n\n".join(filter(None, instructions)) or None
    if not (more or settings or tools):  # Then the agent's setup, which is cached, will do.
        return None
    return Overrides(more_instructions=more, settings=settings or None, tools=tools)


def read_ask(fields: Fields, said: list[Message], channel: str, **more: Any) -> Ask:
    refuse_unsupported(fields, UNSUPPORTED)
    sender = {"id": read_person(fields), "name": "", "kind": "human"}
    ctx = {"from": sender, "meta": {}, "channel": channel}
    return Ask(Address(fields.require("model", str)), said, ctx, hand_back=True, **more)


def read_person(fields: Fields) -> str:
    keys = ("user", "safety_identifier")
    return next((fields.name(key) or "" for key in keys if fields.get(key, str)), "")


def structured_text(result: Json) -> str:
    """Only the answer that passed, and without the fence that a model may have put round it."""
    return dump(result["output"]) if "output" in result else str(result["text"])


def failure(fault: Fault) -> App:
    """For a run that has happened. A client that sent it again would repeat its effects."""
    return json_response(error_body(fault), fault.status, [("x-should-retry", "false")])


async def leave(visit: Visit, run: Run) -> None:
    """A stream has ended before its run. Hanging up is how these clients say stop."""
    if not visit.engine.stopping:
        with suppress(Fault):
            await visit.engine.cancel(visit.caller, run.id)
