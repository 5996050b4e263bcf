"""Durable agents for Python apps: mark functions with `@tool`, and `ask`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llamphouse.async_client import AsyncLampson
    from llamphouse.client import Lampson
    from llamphouse.core import *  # noqa: F403
    from llamphouse.errors import LampsonError, ToolError
    from llamphouse.tools.definition import tool
    from llamphouse.tools.results import Done
    from llamphouse.types import Approval, Event, Result
    from llamphouse.wire.signing import verify_signature, verify_tool_request

__version__ = "0.2.0"
__all__ = [
    "Approval",
    "AsyncLampson",
    "Done",
    "Event",
    "Lampson",
    "LampsonError",
    "Result",
    "ToolError",
    "tool",
    "verify_signature",
    "verify_tool_request",
]

# Each name loads its module on first use, so that a program pays only for what it takes.
_HOMES = {
    "async_client": ["AsyncLampson"],
    "client": ["Lampson"],
    "errors": ["LampsonError", "ToolError"],
    "tools.definition": ["tool"],
    "tools.results": ["Done"],
    "types": ["Approval", "Event", "Result"],
    "wire.signing": ["verify_signature", "verify_tool_request"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"llamphouse.{module}"), name)
        # `from llamphouse import system` asks here too, and should not load `core`.
        is_inner = name.startswith("_") or name in ("system", "types")
        if not is_inner and name in (core := import_module("llamphouse.core")).__all__:
            return getattr(core, name)
        raise AttributeError(f"module 'llamphouse' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
