"""A server built on the official SDK: on stdio, or with a port on three HTTP routes."""

import asyncio
import json
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("shop", log_level="ERROR")
happened = []


@server.tool()
async def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
async def version(
    ctx: Context, region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]
) -> str:
    return f"{ctx.request_context.protocol_version} {region}"


@server.tool()
async def wait(name: str) -> str:
    happened.append(f"began {name}")
    try:
        await asyncio.sleep(600)
    finally:
        happened.append(f"cancelled {name}")


@server.tool()
async def history() -> str:
    return ", ".join(happened)


@server.tool()
async def grow(name: str, ctx: Context) -> str:
    server.add_tool(lambda: "new", name=name)
    await ctx.notify_tools_changed()
    return "grew"


def application():
    streamable, older = server.streamable_http_app(), server.sse_app()

    async def route(scope, receive, send):
        path, headers = scope.get("path", "/mcp"), dict(scope.get("headers", ()))
        if path == "/log":
            await reply(send, 200, json.dumps(happened).encode())
        elif path == "/gateway" and headers.get(b"mcp-name") == b"add":
            happened.append("gateway")
            await reply(send, 502, b"<html>")
        elif path == "/locked":
            error = {"code": -32600, "message": f"bad {headers[b'authorization'].decode()}"}
            await reply(send, 401, json.dumps({"jsonrpc": "2.0", "error": error}).encode())
        elif path == "/legacy" and headers.get(b"mcp-method"):
            await reply(send, 400, b"Bad Request")
        elif path in ("/mcp", "/mcp/", "/legacy", "/gateway"):
            await streamable(scope | ({} if "mcp" in path else {"path": "/mcp"}), receive, send)
        else:
            await older(scope, receive, send)

    return route


async def reply(send, status, body):
    await send({"type": "http.response.start", "status": status})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    if len(sys.argv) == 1:
        server.run()
    else:
        listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"serves http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(application(), log_level="error")).run([listener])
