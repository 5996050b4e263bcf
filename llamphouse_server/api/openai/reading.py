"""The parts of a request that OpenAI's APIs share. Flat and nested spellings are both read."""

import re
from collections.abc import Sequence

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import files
from llamphouse_server.domain.agents import EFFORTS
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Image, read_image
from llamphouse_server.domain.tools import ToolSpec, read_tool

Part = str | Image

DETAILS = ("auto", "low", "high", "original")


def read_metadata(fields: Fields) -> dict[str, str]:
    metadata = fields.get("metadata", dict) or {}
    if len(metadata) > 16:
        fields.refuse("metadata", "may have at most 16 keys")
    for key, value in metadata.items():
        if len(key) > 64 or not isinstance(value, str) or len(value) > 512:
            fields.refuse(
                "metadata", "must have keys of at most 64 characters, and strings of at most 512"
            )
    return metadata


def read_parts(fields: Fields, key: str = "content") -> list[Part]:
    """A string, or a list of text and image parts. Null is no parts."""
    if isinstance(text := fields.values.get(key), str):
        return [text]
    if not isinstance(text, list | None):
        fields.refuse(key, "must be a string, or a list of parts")
    return list(map(_part, fields.children(key)))


def flattened(parts: Sequence[Part]) -> tuple[str, tuple[Image, ...]]:
    """A message's `text` and `images`."""
    text = "\n".join(part for part in parts if isinstance(part, str))
    return text, tuple(part for part in parts if not isinstance(part, str))


def read_tools(fields: Fields, *, searching: bool = True) -> tuple[ToolSpec, ...]:
    """The caller's own functions, and `file_search` in the APIs that have it."""
    if not fields.get("tools", list):
        return ()
    search = files.read_search(fields) if searching else ()
    given = fields.children("tools")
    own = (tool for tool in given if not (search and tool.values.get("type") == files.SEARCH))
    specs = (*map(_function, own), *search)
    if len({spec.name for spec in specs}) < len(specs):
        fields.refuse("tools", "has a name twice; give each function its own")
    return specs


def read_tool_choice(fields: Fields) -> str | Json | None:
    """As `settings["tool_choice"]` has it: None, "auto", "none", "required" or {"name"}."""
    if not isinstance(fields.values.get("tool_choice"), dict):
        return fields.choice("tool_choice", ("auto", "none", "required"))
    if fields.values["tool_choice"].get("type") == files.SEARCH:
        return {"name": files.SEARCH}
    return {"name": _declaration(fields.child("tool_choice")).require("name", str)}


def read_settings(fields: Fields) -> Json:
    """Those of `Overrides.settings` that are given, but for `max_tokens`, whose name varies."""
    settings = {
        "temperature": _between(fields, "temperature", 2),
        "top_p": _between(fields, "top_p", 1),
        "reasoning": fields.choice("reasoning_effort", EFFORTS),
        "tool_choice": read_tool_choice(fields),
        "parallel_tool_calls": fields.get("parallel_tool_calls", bool),
    }
    return {name: value for name, value in settings.items() if value is not None}


def read_output(fields: Fields, key: str = "response_format") -> Json | None:
    """The JSON Schema that the answer must fit, or None for plain text."""
    if fields.values.get(key) in (None, "auto"):
        return None
    format = fields.child(key)
    format.require("type", str)
    kind = format.choice("type", ("text", "json_object", "json_schema"))
    if kind != "json_schema":
        return None if kind == "text" else {"type": "object"}
    named = format.child("json_schema") if "json_schema" in format.values else format
    named.require("name", str)
    schema, purpose = named.require("schema", dict), named.get("description", str)
    if purpose and purpose != schema.get("description"):  # The model is shown only the schema.
        return schema | {"description": f"{purpose}\n{schema.get('description', '')}".strip()}
    return schema


def _between(fields: Fields, key: str, highest: int) -> float | None:
    value = fields.get(key, float)
    if value is not None and not 0 <= value <= highest:
        fields.refuse(key, f"must be from 0 to {highest}")
    return value


def _part(part: Fields) -> Part:
    kind = part.require("type", str)
    if kind in ("text", "input_text", "output_text", "refusal"):
        return part.require("refusal" if kind == "refusal" else "text", str)
    if kind in ("image_file", "file", "input_file") or part.values.get("file_id"):
        files.refuse(part, "type")
    if kind not in ("image_url", "input_image"):
        part.refuse("type", f"is '{kind[:50]}', which is not supported; send text or an image")
    nested = isinstance(part.values.get("image_url"), dict)
    holder, key = (part.child("image_url"), "url") if nested else (part, "image_url")
    url, detail = holder.require(key, str), holder.choice("detail", DETAILS) or "auto"
    if not (head := re.match(r"data:([^;,]*)(?:;[^;,]*)*?;base64,", url[:200])):
        part.refuse("image_url", "must be a base64 data URL; this server fetches no images")
    image = {"media_type": head[1].lower(), "data": url[head.end() :]}
    return read_image(part.nested(image, "image_url"))._replace(detail=detail)


def _declaration(tool: Fields) -> Fields:
    kind = tool.require("type", str)
    if kind == "file_search":
        files.refuse(tool, "type")
    if kind != "function":
        tool.refuse("type", f"is '{kind[:50]}', which is not supported; use a function")
    return tool.child("function") if "function" in tool.values else tool


def _function(tool: Fields) -> ToolSpec:
    function = _declaration(tool)
    known = {key: function.values.get(key) for key in ("name", "description", "parameters")}
    spec = read_tool(function.nested(known, ""))
    return spec._replace(source="caller", strict=bool(function.get("strict", bool)))
