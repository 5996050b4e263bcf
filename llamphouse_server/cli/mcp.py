"""`llamphouse mcp`: the agents as an MCP server on stdin and stdout."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING

from llamphouse import system
from llamphouse_server.api.mcp.over_stdio import McpStdio
from llamphouse_server.api.pipes import Pipes
from llamphouse_server.cli import run
from llamphouse_server.engine.engine import Engine

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

PARTING_SECONDS = 1.0


def configure(parser: "ArgumentParser") -> None:
    parser.add_argument("app", nargs="?", metavar="APP", help="FILE.py, with Python agents")
    parser.add_argument("--workspace", metavar="DIR", help="default: the app's, or here")


def main(arguments: "Namespace") -> int:
    with asyncio.Runner() as runner:
        pipes, stack = run.take_pipes(runner), AsyncExitStack()
        engine = run.open_engine(runner, arguments.workspace, arguments.app, stack)
        runner.run(_serve(engine, pipes, stack))
    return 0


async def _serve(engine: Engine, pipes: Pipes, stack: AsyncExitStack) -> None:
    system.on_stop_signal(asyncio.get_running_loop(), pipes.input_ended.set)
    async with stack:
        await McpStdio(engine, pipes).serve()
        with suppress(TimeoutError):
            await asyncio.wait_for(pipes.drain(0), PARTING_SECONDS)
