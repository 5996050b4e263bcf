"""`llamphouse run --stdio`: the engine as an app's child."""

import asyncio
import gc
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from llamphouse import system
from llamphouse_server.api import operations
from llamphouse_server.api.pipes import Pipes
from llamphouse_server.api.stdio import StdioFace, write_frame
from llamphouse_server.domain.errors import Fault
from llamphouse_server.engine.engine import Engine
from llamphouse_server.workspace import Workspace

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from llamphouse_server.app import LLAMPHouse


def configure(parser: "ArgumentParser") -> None:
    parser.add_argument("--stdio", action="store_true", required=True, help="JSON lines")
    parser.add_argument("--workspace", metavar="DIR", help="default: the app's, or here")
    parser.add_argument("--app", metavar="FILE.py", help="run its Python agents")


def main(arguments: "Namespace") -> int:
    # Lampson's SDK looks for the cause of a failed start on stderr.
    return _run(arguments.workspace, arguments.app, complain=True)


def serve_stdio(words: Sequence[str]) -> int:
    """`words` are options and their values, as our own SDK writes them."""
    given = dict(zip(words[::2], words[1::2], strict=True))
    return _run(given.get("--workspace"), given.get("--app"), complain=False)


def _run(folder: str | None, file: str | None, *, complain: bool) -> int:
    with asyncio.Runner() as runner:
        pipes, stack = take_pipes(runner), AsyncExitStack()
        try:
            engine = open_engine(runner, folder, file, stack)
        except Fault as fault:
            if complain:
                print(f"llamphouse: {fault}", file=sys.stderr)
            runner.run(_refuse(pipes, fault))
            return 2
        runner.run(_serve(engine, pipes, stack))
        return 0


def take_pipes(runner: asyncio.Runner) -> Pipes:
    """Before the app's file is loaded, since that may print."""

    async def taken() -> Pipes:
        return Pipes()

    return runner.run(taken())


def open_engine(
    runner: asyncio.Runner, folder: str | None, file: str | None, stack: AsyncExitStack
) -> Engine:
    """The app's file is loaded outside the loop, since it may run one of its own."""
    return runner.run(_open(_load(file, folder) if file else None, folder, stack))


def _load(file: str, folder: str | None) -> "LLAMPHouse":
    from llamphouse_server.app.loading import load

    app = load(file).app
    app.role = "local"
    app.use_workspace(folder or next(iter(app.workspaces.values())).folder)
    return app


async def _open(app: "LLAMPHouse | None", folder: str | None, stack: AsyncExitStack) -> Engine:
    if app:
        await app.start()
        stack.push_async_callback(app.stop)
        return next(iter(app.served.values())).engine
    engine = await Workspace(folder or ".").open_engine("local")
    stack.push_async_callback(engine.close)
    return engine


async def _refuse(pipes: Pipes, fault: Fault) -> None:
    write_frame(pipes, operations.refusal(fault))
    await pipes.drain(0)


async def _serve(engine: Engine, pipes: Pipes, stack: AsyncExitStack) -> None:
    system.allow_many_files()
    gc.freeze()  # What start-up made lives to the end, and need not be scanned again.
    gc.enable()
    face = StdioFace(engine, pipes)
    system.on_stop_signal(asyncio.get_running_loop(), face.closing.set)
    async with stack:
        await face.serve()
