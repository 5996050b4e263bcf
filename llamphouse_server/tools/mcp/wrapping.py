"""`@mcp_tool`: one tool of an MCP server as an app's own, with Python code after it."""

import asyncio
import atexit
import inspect
import os
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar, Unpack

from llamphouse import system
from llamphouse.background import shared_loop
from llamphouse.errors import LostCall, ToolError
from llamphouse.tools.definition import ToolOptions, with_schema
from llamphouse.wire import strict_json
from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields, nearest
from llamphouse_server.domain.tools import ToolSpec, as_legal_name
from llamphouse_server.tools.mcp.config import read_config
from llamphouse_server.tools.mcp.server import Server

T = TypeVar("T")
Wrapped = Callable[..., Awaitable[Any]]

GIVEN = ("result", "args", "ctx")

# By their entries, so that the tools of one server share its process.
_servers: dict[bytes, tuple[Server, HttpClient]] = {}


def mcp_tool(
    server: Mapping[str, Any], tool: str, /, **options: Unpack[ToolOptions]
) -> Callable[[Callable[..., Any]], Wrapped]:
    """For a function that gets the text of a successful call, and returns what the model sees.

    `server` is an entry of `mcpServers`; it starts now, to say what the tool takes. The function
    may take `result`, `args` and `ctx`, and may return `Done`. `options` are those of `@tool`.
    """
    entry = strict_json.encode(dict(server))
    spec = _elsewhere(_find(entry, tool)).result()

    def decorate(function: Callable[..., Any]) -> Wrapped:
        wanted = inspect.signature(function).parameters
        if others := wanted.keys() - GIVEN:
            raise TypeError(f"an mcp_tool takes result, args and ctx, not {min(others)!r}")

        async def run(args: Json, ctx: Json) -> Any:
            outcome = await asyncio.wrap_future(_elsewhere(_server(entry).call(tool, args)))
            if outcome.status == "unknown":
                raise LostCall(outcome.value)
            if outcome.status != "done":
                raise ToolError(outcome.value)
            given = dict(zip(GIVEN, (outcome.value, args, ctx), strict=True))
            arguments = {name: given[name] for name in wanted}
            if inspect.iscoroutinefunction(function):
                return await function(**arguments)
            return await asyncio.to_thread(function, **arguments)

        usual = ToolOptions(
            name=as_legal_name(tool),
            description=inspect.getdoc(function) or spec.description,
            timeout=spec.timeout,
            approval=spec.approval == "always",
        )
        return with_schema(run, spec.parameters, usual | options)

    return decorate


async def _find(entry: bytes, tool: str) -> ToolSpec:
    server = _server(entry)
    await server.refresh()
    if server.down:
        raise ConnectionError(server.down)
    if tool not in server.tools:
        raise ValueError(f"the MCP server has no tool '{tool}'; {nearest(tool, server.tools)}")
    return server.tools[tool].spec


def _server(entry: bytes) -> Server:
    if entry not in _servers:
        fields, here = Fields(strict_json.decode(entry), "mcp_tool", error=BadConfig), os.getcwd()
        name = os.path.basename(fields.get("command", str) or "remote")
        http = HttpClient()
        _servers.setdefault(entry, (Server(read_config(name, fields, here, here), http), http))
    return _servers[entry][0]


def _elsewhere(work: Coroutine[Any, Any, T]) -> Future[T]:
    """A connection belongs to one loop, and an app may have several in turn."""
    return asyncio.run_coroutine_threadsafe(work, shared_loop("mcp"))


async def _close() -> None:
    await asyncio.gather(*(server.close() for server, _ in _servers.values()))
    for _, http in _servers.values():
        http.close()


atexit.register(lambda: _servers and _elsewhere(_close()).result())
system.after_fork(_servers.clear)
