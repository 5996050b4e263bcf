"""`llamphouse index`: index the agents' folders now, rather than at their first search."""

import argparse
import asyncio
import sys

from llamphouse_server.cli.options import add_workspace, require_folder
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.knowledge.library import Library, Shelf
from llamphouse_server.knowledge.toolset import knowledge_of
from llamphouse_server.workspace import Workspace


def configure(parser: argparse.ArgumentParser) -> None:
    add_workspace(parser)


def main(arguments: argparse.Namespace) -> int:
    require_folder(arguments.workspace)
    return asyncio.run(_index_all(Workspace(arguments.workspace)))


async def _index_all(workspace: Workspace) -> int:
    engine = await workspace.open_engine("observer")
    try:
        knowledge = knowledge_of(engine)
        await knowledge.tidier.sweep()
        if not (shelves := knowledge.shelves(engine.roster.agents.values())):
            raise BadConfig(
                'no agent in .lampson/agents has folders to index; give one "knowledge": ["./docs"]'
            )
        return max([await _index(knowledge.library, shelf) for shelf in shelves])
    finally:
        await engine.close()


async def _index(library: Library, shelf: Shelf) -> int:
    refresh, live = library.refresh(shelf), sys.stderr.isatty()
    done = refresh.progress
    while (await asyncio.wait([refresh.task], timeout=0.2 if live else 5))[1]:
        line = f"{shelf.name}: {done.read} of {done.to_read} files, {done.embedded} chunks embedded"
        print(line, end="\r" if live else "\n", file=sys.stderr, flush=True)
    print("\x1b[K" * live, end="", file=sys.stderr, flush=True)
    refresh.task.result()
    for name, problem in sorted(done.problems.items()):
        print(f"{shelf.name}/{name} {problem}")
    if done.trouble:
        print(f"{shelf.name} has chunks without vectors, since {done.trouble}")
    print(f"{shelf.name}: {done.files} files, {done.read} read, {done.embedded} chunks embedded")
    return int(bool(done.problems or done.trouble))
