"""A tool as the engine knows it: a declaration, never code."""

import re
from typing import Literal, NamedTuple

from llamphouse.wire.routes import DEFAULT_TIMEOUT
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields


class ToolSpec(NamedTuple):
    name: str
    description: str
    parameters: Json
    timeout: float
    idempotent: bool
    # "ask": the app's predicate decides for each call.
    approval: Literal["never", "always", "ask"]
    # Who runs it: the `app`; the `caller`, who sends its result later; another agent, as
    # `delegate` or `handover`; a Python agent's `code`; or one of the host's toolsets.
    source: str = "app"
    options: Json | None = None  # For its source. Never shown, as it may name the host's paths.
    strict: bool = False  # Its arguments must fit `parameters`, whether or not the provider helps.


def read_tool(fields: Fields) -> ToolSpec:
    name = fields.require("name", str)
    if not legal_name(name):
        fields.refuse("name", "must be 1 to 64 letters, digits, hyphens or underscores")
    return ToolSpec(
        name,
        fields.get("description", str) or "",
        fields.get("parameters", dict) or {"type": "object", "properties": {}},
        fields.seconds("timeout") or DEFAULT_TIMEOUT,
        fields.get("idempotent", bool) or False,
        fields.choice("approval", ("never", "always", "ask")) or "never",
    )


def legal_name(name: str) -> bool:
    """Whether every provider takes this as the name of a tool."""
    return re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) is not None


def as_legal_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"
