"""Who a request is from, and the methods that are answered at once."""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.engine import Engine
from llamphouse_server.rpc import mcp, messages
from llamphouse_server.rpc.messages import INVALID_PARAMS, Request, RpcError

ABILITIES: Json = {"capabilities": {"tools": {}}}
# A key may see fewer agents than another.
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
INPUT = {
    "type": "object",
    "properties": {
        "message": {"type": "string", "description": "What to say to the agent."},
        "session": {
            "type": "string",
            "description": "From an earlier result, to continue that conversation.",
        },
    },
    "required": ["message"],
    "additionalProperties": False,
}


class Client(NamedTuple):
    engine: Engine
    caller: Caller
    modern: bool
    fills_forms: bool


def is_modern(request: Request) -> bool:
    meta = mcp.inside(request.params, "_meta")
    return request.method != "initialize" and (
        mcp.VERSION in meta or request.method == "server/discover"
    )


def modern_client(engine: Engine, caller: Caller, request: Request) -> Client:
    meta = mcp.inside(request.params, "_meta")
    version, abilities = meta.get(mcp.VERSION), meta.get(mcp.CAPABILITIES)
    if not (isinstance(version, str) and isinstance(abilities, dict)):
        raise RpcError(INVALID_PARAMS, f"'_meta' must have {mcp.VERSION} and {mcp.CAPABILITIES}")
    if version != mcp.MODERN:
        raise unsupported(version)
    return Client(engine, caller, True, fills_forms(abilities))


def unsupported(version: str) -> RpcError:
    return RpcError(
        mcp.UNSUPPORTED_VERSION,
        f"this protocol version is not supported; use {mcp.MODERN}, or begin with 'initialize'",
        {"supported": [mcp.MODERN], "requested": version[:100]},
    )


def fills_forms(abilities: Json) -> bool:
    modes = abilities.get("elicitation")
    return isinstance(modes, dict) and (not modes or "form" in modes)


def answer(client: Client, request: Request) -> Json:
    """Raises RpcError."""
    method, params = request.method, request.params
    if method == "tools/list":
        if params.get("cursor"):
            raise RpcError(INVALID_PARAMS, "the list has one page; leave 'cursor' out")
        tools = {"tools": list(map(_tool, client.engine.roster.usable(client.caller)))}
        return complete(client, tools | UNCACHED if client.modern else tools)
    if client.modern:
        if method == "server/discover":
            return complete(client, {"supportedVersions": [mcp.MODERN], **ABILITIES, **UNCACHED})
    elif method == "ping":
        return {}
    elif method == "initialize":
        asked = params.get("protocolVersion")
        version = asked if asked in mcp.LEGACY else mcp.LEGACY[0]
        return {"protocolVersion": version, "serverInfo": mcp.identity(), **ABILITIES}
    raise messages.no_method(method)


def complete(client: Client, result: Json) -> Json:
    if not client.modern:
        return result
    return {"resultType": "complete", **result, "_meta": {mcp.SERVER_INFO: mcp.identity()}}


def _tool(agent: Declared) -> Json:
    description = agent.description or f"Ask the agent '{agent.id}'."
    return {"name": agent.id, "description": description, "inputSchema": INPUT}
