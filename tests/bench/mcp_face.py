"""Server CPU for a run over MCP, beside the native API's: `python -m tests.bench.mcp_face`."""

import asyncio
import itertools
import json
import statistics

from llamphouse.wire.http11 import LAST_CHUNK
from tests.bench.load import WIRES
from tests.bench.target import running_server

CALLERS, RUNS_EACH, ROUNDS = 32, 20, 5
BAR = 1.5
MODERN = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": MODERN}
META |= {"io.modelcontextprotocol/clientCapabilities": {}, "progressToken": 1}

ids = itertools.count()


def tool_call(meta):
    params = {"name": "default", "arguments": {"message": "Hello"}, "_meta": meta}
    return {"jsonrpc": "2.0", "id": next(ids), "method": "tools/call", "params": params}


WAYS = {
    "native": (WIRES["native"].path, "", lambda: WIRES["native"].body("Hello")),
    MODERN: (
        "/mcp",
        f"MCP-Protocol-Version: {MODERN}\r\nMcp-Method: tools/call\r\nMcp-Name: default\r\n",
        lambda: tool_call(META),
    ),
    "2025-11-25": ("/mcp", "Mcp-Session-Id: bench\r\n", lambda: tool_call({"progressToken": 1})),
}


async def keep_calling(target, path, headers, body):
    reader, writer = await asyncio.open_connection("127.0.0.1", target.port)
    for _ in range(RUNS_EACH):
        content = json.dumps(body())
        writer.write(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {target.key}\r\n"
            f"Accept: application/json, text/event-stream\r\n{headers}"
            f"Content-Length: {len(content)}\r\n\r\n{content}".encode()
        )
        assert b'"stopped":"done"' in await reader.readuntil(b"\r\n" + LAST_CHUNK)
    writer.close()


async def cost(target, way):
    before = target.cpu_seconds()
    await asyncio.gather(*(keep_calling(target, *way) for _ in range(CALLERS)))
    return (target.cpu_seconds() - before) * 1000 / (CALLERS * RUNS_EACH)


if __name__ == "__main__":
    with running_server() as target:
        _warm_up, *rounds = (
            [asyncio.run(cost(target, way)) for way in WAYS.values()] for _ in range(ROUNDS + 1)
        )
    costs = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, ms in zip(WAYS, costs, strict=True):
        print(f"{name}: {ms:.2f} ms of CPU a run, {ms / costs[0]:.2f}x native (bar {BAR})")
