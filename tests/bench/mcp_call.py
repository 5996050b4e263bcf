"""A client's CPU for one MCP call, beside the official one's: `python -m tests.bench.mcp_call`."""

import asyncio
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from llamphouse.wire.client import HttpClient
from llamphouse_server.domain.fields import Fields
from llamphouse_server.tools.mcp.config import read_config
from llamphouse_server.tools.mcp.server import Server
from tests.tools.mcp.rig import SDK_STDIO, sdk_http

CALLS = 400
BAR = 0.5


async def cost(add):
    """Microseconds of this process's CPU a call."""
    for _warm_up in range(2):
        began = time.process_time()
        for n in range(CALLS):
            assert await add({"a": n, "b": 1}) == str(n + 1)
    return (time.process_time() - began) * 1e6 / CALLS


async def ours(entry):
    http = HttpClient()
    server = Server(read_config("bench", Fields(entry, "the entry"), ".", "."), http)

    async def add(args):
        return (await server.call("add", args)).value

    try:
        return await cost(add)
    finally:
        await server.close()
        http.close()


async def official(entry):
    async with Client(entry.get("url") or StdioServerParameters(**entry)) as client:

        async def add(args):
            return (await client.call_tool("add", args)).content[0].text

        return await cost(add)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        remote = sdk_http(Path(folder))
        try:
            ways = {"HTTP": f"{remote.url}/mcp", "HTTP, legacy": f"{remote.url}/legacy"}
            entries = {"stdio": SDK_STDIO} | {name: {"url": url} for name, url in ways.items()}
            for name, entry in entries.items():
                mine, theirs = asyncio.run(ours(entry)), asyncio.run(official(entry))
                print(
                    f"{name}: {mine:.0f} µs against {theirs:.0f}, {mine / theirs:.2f}x (bar {BAR})"
                )
        finally:
            remote.kill()
