"""A client's `agents=` as JSON. A function in one stays in the app, as a hidden tool."""

from binascii import crc32
from collections.abc import Callable, Mapping
from typing import Any

from llamphouse.tools.definition import tool
from llamphouse.tools.results import to_json
from llamphouse.tools.signatures import Signature
from llamphouse.tools.toolbox import Toolbox
from llamphouse.wire.strict_json import Json

HANDLER = "handle_llm_no_tool"


def declared(agent: Mapping[str, Any], toolbox: Toolbox) -> Any:
    if not isinstance(agent, Mapping):
        raise TypeError(
            "each of agents= is a dict, such as {'id': 'clerk'}; a Python agent goes in a file,"
            " which local={'app': FILE} names"
        )
    listed = agent.get("tools")
    if isinstance(listed, list | tuple) and any(map(callable, listed)):
        # Registering it here would hand it to the agent `default` as well.
        raise TypeError(
            f"agent {agent.get('id')!r} must list its tools by name; give the functions"
            " themselves to the client, in tools="
        )
    if callable(agent.get(HANDLER)):
        # Named for its agent, so that a run which outlives the app finds it again.
        name = f"_no_tool_{crc32(ascii(agent.get('id')).encode()):08x}"
        toolbox.add(tool(_taking_text(agent[HANDLER]), name=name))
        agent = {**agent, HANDLER: {"call": name}}
    return to_json(agent)


def _taking_text(handler: Callable[..., Any]) -> Callable[..., Any]:
    wants_ctx = "ctx" in Signature(handler).parameters

    def handle(text: str, ctx: Json) -> Any:
        return handler(text, ctx=ctx) if wants_ctx else handler(text)

    return handle
