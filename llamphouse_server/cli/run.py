"""`llamphouse run --stdio`: the engine as an app's child."""

import asyncio
import gc
import sys
from typing import TYPE_CHECKING

from llamphouse import system
from llamphouse_server.api import operations
from llamphouse_server.api.pipes import Pipes
from llamphouse_server.api.stdio import StdioFace, write_frame
from llamphouse_server.cli.options import add_workspace
from llamphouse_server.domain.errors import Fault
from llamphouse_server.workspace import Workspace

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: "ArgumentParser") -> None:
    parser.add_argument("--stdio", action="store_true", required=True, help="JSON lines")
    add_workspace(parser)


def main(arguments: "Namespace") -> int:
    # Lampson's SDK looks for the cause of a failed start on stderr.
    return asyncio.run(_serve(arguments.workspace, complain=True))


def serve_stdio(folder: str) -> int:
    return asyncio.run(_serve(folder, complain=False))


async def _serve(folder: str, *, complain: bool) -> int:
    pipes = Pipes()
    try:
        engine = await Workspace(folder).open_engine("local")
    except Fault as fault:
        if complain:
            print(f"llamphouse: {fault}", file=sys.stderr)
        write_frame(pipes, operations.refusal(fault))
        await pipes.drain(0)
        return 2
    system.allow_many_files()
    gc.freeze()  # What start-up made lives to the end, and need not be scanned again.
    face = StdioFace(engine, pipes)
    system.on_stop_signal(asyncio.get_running_loop(), face.closing.set)
    await face.serve()
    await engine.close()
    return 0
