"""A tool as the engine knows it: a declaration, never code."""

from typing import Literal, NamedTuple

from llamphouse.wire.strict_json import Json


class ToolSpec(NamedTuple):
    name: str
    description: str
    parameters: Json
    timeout: float
    idempotent: bool
    # "ask": the app's predicate decides for each call.
    approval: Literal["never", "always", "ask"]
