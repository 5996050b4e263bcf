"""Making deleted text leave a SQLite file, where it lingers in free space, indexes and the WAL."""

import asyncio
import os
import sqlite3
import time
from contextlib import closing

from llamphouse import system
from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.store.interface import Database, Tx
from llamphouse_server.store.sqlite import LOCK_SECONDS

READERS_SECONDS = 5


async def scrub(database: Database) -> None:
    """Writers wait meanwhile. Postgres and a store in memory are left as they are."""
    if path := await database.read(_file):
        try:
            await asyncio.to_thread(_rewrite, path)
        except (sqlite3.Error, OSError) as error:
            raise StoreFailure(
                f"the data is deleted, but its text may linger in the database's file ({error});"
                " see to that cause, and erase again"
            ) from error


def _file(tx: Tx) -> str:
    return tx.execute("PRAGMA database_list").fetchall()[0][2] if tx.dialect == "sqlite" else ""


def _rewrite(path: str) -> None:
    deadline = time.monotonic() + LOCK_SECONDS
    lock = os.open(f"{path}.lock", os.O_RDWR)
    try:
        while not system.try_lock(lock):
            if time.monotonic() > deadline:
                raise TimeoutError("another process keeps it locked")
            time.sleep(0.0005)
        try:
            with closing(sqlite3.connect(path, READERS_SECONDS, isolation_level=None)) as file:
                _compact(file)
        finally:
            system.unlock(lock)
    finally:
        os.close(lock)


def _compact(file: sqlite3.Connection) -> None:
    file.execute("PRAGMA fullfsync=ON")
    indexes = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"
    for (name,) in file.execute(indexes).fetchall():  # They only mark a deleted word.
        file.execute(f"INSERT INTO {name} ({name}) VALUES ('optimize')")
    file.execute("VACUUM")
    if file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise TimeoutError("another program is reading it")
