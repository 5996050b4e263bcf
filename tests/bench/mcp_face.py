"""Server CPU for a run over MCP, beside the native API's: `python -m tests.bench.mcp_face`."""

import asyncio
import itertools
import statistics

from tests.bench.load import WIRES, Caller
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


def over_mcp(meta, *headers):
    headers = "Accept: application/json, text/event-stream", *headers
    return WIRES["native"]._replace(path="/mcp", body=lambda _: tool_call(meta), headers=headers)


WAYS = {
    "native": WIRES["native"],
    MODERN: over_mcp(
        META, f"MCP-Protocol-Version: {MODERN}", "Mcp-Method: tools/call", "Mcp-Name: default"
    ),
    "2025-11-25": over_mcp({"progressToken": 1}, "Mcp-Session-Id: bench"),
}


async def keep_calling(target, wire):
    caller = await Caller.connect(target)
    for _ in range(RUNS_EACH):
        caller.send("POST", wire.path, wire.body("Hello"), wire.headers)
        assert wire.finished in await caller.whole_stream()
    caller.close()


async def cost(target, way):
    before = target.cpu_seconds()
    await asyncio.gather(*(keep_calling(target, way) for _ in range(CALLERS)))
    return (target.cpu_seconds() - before) * 1000 / (CALLERS * RUNS_EACH)


if __name__ == "__main__":
    with running_server() as target:
        _warm_up, *rounds = (
            [asyncio.run(cost(target, way)) for way in WAYS.values()] for _ in range(ROUNDS + 1)
        )
    costs = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, ms in zip(WAYS, costs, strict=True):
        print(f"{name}: {ms:.2f} ms of CPU a run, {ms / costs[0]:.2f}x native (bar {BAR})")
