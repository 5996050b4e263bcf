"""From a request for a run to what the engine is asked."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.assistants import assistants
from llamphouse_server.api.openai import files, reading
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Address, Ask, Overrides, read_ctx
from llamphouse_server.engine.agents.assistants import roster_with
from llamphouse_server.engine.agents.roster import Roster

# A run has these of its stored assistant, unless it gives its own.
INHERITED = ("model", "tools", "temperature", "top_p", "reasoning_effort", "response_format")
# The run shows these as they were sent.
ECHOED = (
    *("response_format", "tool_choice", "truncation_strategy"),
    *("max_prompt_tokens", "max_completion_tokens"),
)
OVERRIDING = frozenset(
    (*INHERITED, *ECHOED, "instructions", "additional_instructions", "parallel_tool_calls")
)
KEYS = OVERRIDING | {"assistant_id", "stream", "metadata", "config_values", "tool_resources"}
LIMITS = {"max_completion_tokens": "output", "max_prompt_tokens": "input"}
NOBODY = Fields({}, "the request")


async def read_ask(
    visit: Visit, fields: Fields, thread: str | None, said: list[Message]
) -> tuple[Roster, Ask]:
    id, roster = (
        fields.name("assistant_id") or fields.require("assistant_id", str),
        visit.engine.roster,
    )
    given = {key: value for key, value in fields.values.items() if value is not None}
    if id not in roster.agents:
        stored = await assistants.find(visit, id)
        roster = roster_with(roster, visit.caller, stored)
        given.setdefault("tool_resources", stored.get("tool_resources"))
        given = {key: stored[key] for key in INHERITED if stored.get(key) is not None} | given
        fields = fields.nested(given, "")
    if "tool_resources" in given:
        files.read_resources(fields)
    metadata = reading.read_metadata(fields)
    ask = Ask(
        Address(id, session=thread),
        said,
        read_ctx(NOBODY, metadata, "assistants"),
        "reject",
        config=fields.get("config_values", dict),
        extra={"metadata": metadata} if metadata else None,
    )
    if OVERRIDING.isdisjoint(given):  # Then the agent's setup, which is cached, will do.
        return roster, ask
    echoed = {key: given[key] for key in ECHOED if key in given}
    return roster, ask._replace(
        overrides=await _overrides(visit, roster, id, fields),
        output=reading.read_output(fields),
        extra={"metadata": metadata, "echoed": echoed},
    )


async def _overrides(visit: Visit, roster: Roster, id: str, fields: Fields) -> Overrides:
    agent, instructions = roster.agent(visit.caller, id), fields.get("instructions", str)
    if instructions is not None and visit.caller.agents is not None:
        raise Forbidden(
            "this key is limited to certain agents, so it may not replace their instructions;"
            " use 'additional_instructions'"
        )
    settings, tools = reading.read_settings(fields), reading.read_tools(fields)
    if fields.values.get("tools") == [] and id in visit.engine.roster.agents:
        settings.setdefault("tool_choice", "none")  # Its own tools cannot be taken from it.
    if settings.get("tool_choice") not in (None, "auto", "none") and not agent.code:
        own = (await roster.setup(visit.caller, id)).offered
        _check_choice(fields, settings["tool_choice"], [spec.name for spec in (*own, *tools)])
    allowance = {way: most for key, way in LIMITS.items() if (most := fields.count(key))}
    model = fields.get("model", str)
    return Overrides(
        model if visit.engine.catalog.offers(model) else None,
        instructions,
        fields.get("additional_instructions", str),
        settings,
        tools,
        allowance=allowance or None,
        last_messages=_last_messages(fields),
    )


def _check_choice(fields: Fields, choice: str | Json, names: list[str]) -> None:
    if not names or (isinstance(choice, dict) and choice["name"] not in names):
        fields.refuse(
            "tool_choice", "asks for a tool that the run does not have; add it to 'tools'"
        )


def _last_messages(fields: Fields) -> int | None:
    if fields.get("truncation_strategy", dict) is None:
        return None
    strategy = fields.child("truncation_strategy")
    strategy.only(("type", "last_messages"))
    strategy.require("type", str)
    count = strategy.count("last_messages")
    if strategy.choice("type", ("auto", "last_messages")) == "auto":
        return None
    return count or strategy.require("last_messages", int)
