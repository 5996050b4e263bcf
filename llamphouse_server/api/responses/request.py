"""From a request to create a response to an `Ask`, and to what the response repeats of it."""

from collections.abc import Sequence

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import asking, files, reading
from llamphouse_server.api.responses import items
from llamphouse_server.domain.agents import EFFORTS
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Ask, Decision
from llamphouse_server.domain.tools import ToolSpec

UNSUPPORTED: dict[str, list[object]] = {"prompt": [], "max_tool_calls": [], "storage_routing": []}

ECHOED: dict[str, type] = {
    **dict.fromkeys(("instructions", "previous_response_id", "user"), str),
    **dict.fromkeys(("safety_identifier", "prompt_cache_key"), str),
    **dict.fromkeys(("store", "background", "parallel_tool_calls"), bool),
    **dict.fromkeys(("temperature", "top_p"), float),
    "max_output_tokens": int,
}


def read_input(fields: Fields) -> list[Fields]:
    given = fields.values.get("input")
    if isinstance(given, str):
        return [fields.nested({"role": "user", "content": given}, "input")]
    if not isinstance(given, list | None):
        fields.refuse("input", "must be a string, or a list of items")
    return list(fields.children("input"))


def read_decisions(given: Sequence[Fields]) -> list[Decision]:
    """Those at the end of the input. Earlier ones are history."""
    decisions = {}
    for item in reversed(given):
        if items.kind_of(item) != "mcp_approval_response":
            break
        id, approved = item.name("approval_request_id"), item.require("approve", bool)
        id = id or item.require("approval_request_id", str)
        decisions[id] = Decision(id, approved, reason=item.get("reason", str))
    return list(decisions.values())


def read_conversation(fields: Fields) -> str | None:
    if isinstance(fields.values.get("conversation"), dict):
        fields.child("conversation").require("id", str)
        return fields.child("conversation").name("id")
    return fields.name("conversation")


def read_ask(fields: Fields, said: list[Message], standing: Sequence[str]) -> Ask:
    """`standing` has the system and developer messages of earlier turns."""
    asking.refuse_unsupported(fields, UNSUPPORTED)
    if "message.output_text.logprobs" in (fields.strings("include") or ()):
        fields.refuse("include", "asks for logprobs, which are not supported; leave them out")
    instructions = [fields.get("instructions", str) or "", *standing]
    instructions += [message.text for message in said if message.withheld]
    effort = fields.child("reasoning").choice("effort", EFFORTS)
    settings = {"max_tokens": fields.count("max_output_tokens"), "reasoning": effort}
    tools = reading.read_tools(fields)
    overrides = asking.read_overrides(fields, instructions, settings, tools)
    output = reading.read_output(fields.child("text"), "format")
    extra: Json = {"response": _echo(fields, tools, effort)}
    if fields.get("stream", bool) and not fields.get("background", bool):
        extra["streamed_at_once"] = True
    strict = fields.get("store", bool) is False  # With nothing stored, nothing can be approved.
    return asking.read_ask(
        fields, said, "responses", overrides=overrides, output=output, extra=extra, strict=strict
    )


def _tool(spec: ToolSpec) -> Json:
    if files.is_search(spec) and spec.options:
        own = {"vector_store_ids": "stores", "max_num_results": "count", "filters": "filters"}
        return {"type": files.SEARCH} | {key: spec.options[name] for key, name in own.items()}
    named = {"name": spec.name, "description": spec.description, "parameters": spec.parameters}
    return {"type": "function", **named, "strict": spec.strict}


def _echo(fields: Fields, tools: Sequence[ToolSpec], effort: str | None) -> Json:
    """Only what was given. It has all been checked."""
    echo: Json = {key: fields.get(key, ECHOED[key]) for key in fields.values if key in ECHOED}
    choice, conversation = reading.read_tool_choice(fields), read_conversation(fields)
    format = fields.child("text").get("format", dict)
    if format and format["type"] == "json_schema":
        format = {"description": None, **format, "strict": bool(format.get("strict"))}
    echo |= {
        "metadata": reading.read_metadata(fields) or None,
        "tools": list(map(_tool, tools)) or None,
        "tool_choice": {"type": "function", **choice} if isinstance(choice, dict) else choice,
        "conversation": conversation and {"id": conversation},
        "reasoning": effort and {"effort": effort, "summary": None},
        "text": format and {"format": format},
    }
    return {key: value for key, value in echo.items() if value is not None}
