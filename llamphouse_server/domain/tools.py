"""A tool as the engine knows it: a declaration, never code."""

import re
from typing import Literal, NamedTuple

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


def read_tool(fields: Fields, default_timeout: float) -> ToolSpec:
    name = fields.require("name", str)
    if not legal_name(name):
        fields.refuse("name", "must be 1 to 64 letters, digits, hyphens or underscores")
    return ToolSpec(
        name,
        fields.get("description", str) or "",
        fields.get("parameters", dict) or {"type": "object", "properties": {}},
        fields.seconds("timeout") or default_timeout,
        fields.get("idempotent", bool) or False,
        fields.choice("approval", ("never", "always", "ask")) or "never",
    )


def legal_name(name: str) -> bool:
    """Whether every provider takes this as the name of a tool."""
    return re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) is not None
