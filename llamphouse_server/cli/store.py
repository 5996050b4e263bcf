"""`llamphouse store copy|backup`."""

import asyncio
import os
import sqlite3
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from functools import partial

from llamphouse_server.cli.options import add_workspace
from llamphouse_server.domain.errors import BadConfig, Conflict, NotFound, StoreFailure
from llamphouse_server.engine.workers.worker import Presence
from llamphouse_server.store import transfer
from llamphouse_server.store.postgres.url import PostgresDataStore
from llamphouse_server.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    copying = actions.add_parser("copy", help="copy the SQLite store into an empty Postgres")
    copying.add_argument("url", nargs="?", metavar="URL", help="default: the workspace's database")
    copying.add_argument("--from", dest="file", help="a backup, in place of the workspace's file")
    backing = actions.add_parser("backup", help="write the store, live or not, to a SQLite file")
    backing.add_argument("file", metavar="FILE")
    for action, perform in ((copying, _copy), (backing, _backup)):
        add_workspace(action)
        action.set_defaults(perform=perform)


def main(arguments: Namespace) -> int:
    try:
        print(asyncio.run(arguments.perform(Workspace(arguments.workspace), arguments)))
    except (OSError, sqlite3.Error) as error:
        file = arguments.file or "the workspace's database"
        raise StoreFailure(f"cannot use {file} ({getattr(error, 'strerror', error)})") from error
    return 0


async def _copy(workspace: Workspace, given: Namespace) -> str:
    workspace.store = PostgresDataStore(given.url) if given.url else workspace.postgres()
    if not workspace.store:
        raise BadConfig("give the URL of the Postgres to copy into, or set LLAMPHOUSE_DATABASE_URL")
    file = given.file or workspace.file
    _need(file)
    if not given.file:
        _check_stopped(workspace)
    database = await workspace.open_database()
    try:
        counts = await database.write(partial(transfer.from_file, path=file))
    finally:
        await database.close()
    copied = ", ".join(f"{count:,} {table}" for table, count in counts.items() if count)
    return f"Copied {copied or 'no rows'} to {workspace.store.place}. {file} is as it was."


async def _backup(workspace: Workspace, given: Namespace) -> str:
    if os.path.lexists(given.file):
        raise Conflict(f"{given.file} exists; give a new file")
    if not workspace.postgres():
        _need(workspace.file)
    # Only its maker may read this, and no half-written file ever has a backup's name.
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(os.path.abspath(given.file)))
    os.close(descriptor)
    try:
        database = await workspace.open_database()
        try:
            await database.read(partial(transfer.to_file, path=draft))
        finally:
            await database.close()
        os.rename(draft, given.file)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
    return f"Wrote {given.file}. It holds the keys' signing secrets, so keep it private."


def _need(file: str) -> None:
    if not os.path.isfile(file):
        raise NotFound(f"there is no store at {file}; check the path, or --workspace")


def _check_stopped(workspace: Workspace) -> None:
    folder = os.path.join(workspace.state, "workers")
    if os.path.isdir(folder) and any(map(Presence(folder).lives, os.listdir(folder))):
        raise Conflict(
            "the workspace is in use, and what it wrote from now on would be left behind; stop its"
            " servers and apps first"
        )
