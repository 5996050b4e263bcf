"""The same store in memory: one connection, used only on the event loop."""

import asyncio
import os
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any, TypeVar
from urllib.parse import quote

from llamphouse_server.store import schema
from llamphouse_server.store.interface import Hook, Tx
from llamphouse_server.store.lane import settle
from llamphouse_server.store.sqlite import Connection

T = TypeVar("T")


class InMemoryDataStore:
    """Threads and runs last as long as the process, and nothing is written to disk."""


class MemoryDatabase:
    notifier = None

    def __init__(self, keys_in: str) -> None:
        """API keys are those of the database file `keys_in`, from the moment that it exists."""
        self._loop = asyncio.get_running_loop()
        self._keys_in: str | None = keys_in
        self._connection = sqlite3.connect(
            "file::memory:", uri=True, isolation_level=None, factory=Connection
        )
        self._connection.execute("PRAGMA temp_store=MEMORY")
        self._transact(schema.migrate)

    def write(
        self, work: Callable[[Tx], T], committed: Hook = None, in_doubt: Hook = None
    ) -> Awaitable[T]:
        future: asyncio.Future[Any] = self._loop.create_future()

        def apply() -> None:
            try:
                value = self._transact(work)
            except Exception as error:
                return settle(future, None, error)
            if committed:
                committed()
            return settle(future, value, None)

        self._loop.call_soon(apply)
        return future

    def read(self, work: Callable[[Tx], T]) -> Awaitable[T]:
        return self.write(work)

    async def peek(self, work: Callable[[Tx], T]) -> T:
        return self._transact(work)

    def changed_elsewhere(self) -> bool:
        return False

    async def close(self) -> None:
        await self.write(lambda _: None)
        self._connection.close()

    def _transact(self, work: Callable[[Tx], T]) -> T:
        if self._keys_in and os.path.exists(self._keys_in):
            self._borrow_keys(f"file:{quote(self._keys_in)}?mode=ro")
        with self._connection as connection:
            connection.execute("BEGIN")
            return work(connection)

    def _borrow_keys(self, file: str) -> None:
        with closing(sqlite3.connect(file, uri=True)) as disk:
            if not disk.execute("SELECT 1 FROM sqlite_master WHERE name = 'api_keys'").fetchall():
                return  # It is still being made.
        self._connection.execute("ATTACH ? AS disk", (file,))
        # A temporary view hides the table of its name.
        self._connection.execute("CREATE TEMP VIEW api_keys AS SELECT * FROM disk.api_keys")
        self._keys_in = None
