"""`llamphouse mcp`: the agents as an MCP server on stdin and stdout."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from llamphouse import system
from llamphouse_server.api.mcp.over_stdio import McpStdio
from llamphouse_server.api.pipes import Pipes
from llamphouse_server.cli.options import add_workspace
from llamphouse_server.workspace import Workspace

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

PARTING_SECONDS = 1.0


def configure(parser: "ArgumentParser") -> None:
    add_workspace(parser)


def main(arguments: "Namespace") -> int:
    asyncio.run(_serve(arguments.workspace))
    return 0


async def _serve(folder: str) -> None:
    pipes = Pipes()
    engine = await Workspace(folder).open_engine("local")
    system.on_stop_signal(asyncio.get_running_loop(), pipes.input_ended.set)
    try:
        await McpStdio(engine, pipes).serve()
        with suppress(TimeoutError):
            await asyncio.wait_for(pipes.drain(0), PARTING_SECONDS)
    finally:
        await engine.close()
