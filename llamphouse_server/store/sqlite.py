"""SQLite in WAL mode, with every commit synced and concurrent writes sharing one commit.

A write's statements take microseconds and run on the event loop, because a thread would trade the
GIL with it several times for each. Reads, locks and syncs are kept off the loop, but for a
lone write's sync on a fast disk.
"""

import asyncio
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from llamphouse import system
from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.store import schema
from llamphouse_server.store.interface import Hook, Tx
from llamphouse_server.store.lane import Lane, settle

T = TypeVar("T")

SETTINGS = (
    "page_size=2048",  # A commit writes a whole page for each table and index that it touches.
    "journal_mode=WAL",
    "synchronous=FULL",
    "fullfsync=ON",  # Without it, a sync on macOS does not reach the disk.
    "temp_store=MEMORY",  # Where savepoints keep the pages that they may have to restore.
)
# The statements before a write, after its failure, and after it either way.
FIRST_IN_COMMIT = (), ("ROLLBACK", "BEGIN IMMEDIATE"), ()
LATER_IN_COMMIT = ("SAVEPOINT work",), ("ROLLBACK TO work",), ("RELEASE work",)
LOCK_SECONDS = 30
# With one write and a disk this fast, handing the sync to a thread costs more than it frees.
QUICK_SYNC_SECONDS = 0.002
REMEDIES = {
    sqlite3.SQLITE_FULL: "free some disk space",
    sqlite3.SQLITE_IOERR: "check the disk and its free space",
    sqlite3.SQLITE_READONLY: "make it and its folder writable",
    sqlite3.SQLITE_CANTOPEN: "make it and its folder writable",
    sqlite3.SQLITE_CORRUPT: "it is damaged: restore a backup, or move it away to start afresh",
    sqlite3.SQLITE_NOTADB: "it is damaged: restore a backup, or move it away to start afresh",
    sqlite3.SQLITE_BUSY: "another program holds it; end that program",
}


class Connection(sqlite3.Connection):
    """A writer holds the whole file, no row is hidden, and other processes watch for changes."""

    dialect, for_update = "sqlite", ""

    def lock(self, *name: str) -> None: ...

    def widen(self) -> None: ...

    def announce(self, run: tuple[str, str]) -> None: ...


class _Write(NamedTuple):
    work: Callable[[Tx], Any]
    committed: Callable[[], None] | None
    future: asyncio.Future[Any]


class SqliteDatabase:
    notifier = None

    def __init__(self, path: str) -> None:
        self._path = path
        self._loop = asyncio.get_running_loop()
        self._queue: list[_Write] = []
        self._writing: asyncio.Task[None] | None = None
        self._syncs, self._reads = Lane(self._loop), Lane(self._loop)
        self._readers: dict[str, Connection] = {}
        self._version, self._changed, self._asked = 0, False, False
        self._sync_seconds = 0.0  # A moving average.
        # Before 3.51.3, SQLite can damage a WAL that two processes write and checkpoint at once.
        self._lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)

    async def open(self) -> None:
        try:
            await self._when_free(self._connect_writer)
        except sqlite3.Error as error:
            raise self._translated(error) from error
        system.unlock(self._lock)
        await self.write(schema.migrate)

    def write(
        self, work: Callable[[Tx], T], committed: Hook = None, in_doubt: Hook = None
    ) -> Awaitable[T]:
        future: asyncio.Future[T] = self._loop.create_future()
        self._queue.append(_Write(work, committed, future))
        self._writing = self._writing or self._loop.create_task(self._write_queue())
        return future

    def read(self, work: Callable[[Tx], T]) -> Awaitable[T]:
        return self._reads.run(lambda: self._read(work, "lane"))

    async def peek(self, work: Callable[[Tx], T]) -> T:
        return self._read(work, "loop")

    def changed_elsewhere(self) -> bool:
        if self._writing:  # The connection is in use, so the next write looks, for the next call.
            self._asked = True
        else:
            with suppress(sqlite3.Error):  # The next real operation will report it.
                self._note_version()
        changed, self._changed = self._changed, False
        return changed

    async def close(self) -> None:
        while self._writing:
            await asyncio.shield(self._writing)
        await self._reads.run(self._close_readers)  # After the reads that are under way.
        await self._when_free(self._writer.close)  # The last connection checkpoints as it closes.
        os.close(self._lock)
        self._syncs.close()
        self._reads.close()

    def _close_readers(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()

    def _connect(self, patience: float) -> Connection:
        return sqlite3.connect(
            self._path, patience, isolation_level=None, check_same_thread=False, factory=Connection
        )

    def _connect_writer(self) -> None:
        self._writer = self._connect(patience=0)
        for setting in SETTINGS:
            self._writer.execute(f"PRAGMA {setting}")

    def _note_version(self) -> None:
        (version,) = self._writer.execute("PRAGMA data_version").fetchone()
        self._changed |= version != self._version
        self._version, self._asked = version, False

    def _begin(self) -> None:
        self._writer.execute("BEGIN IMMEDIATE")
        if self._asked:
            self._note_version()

    async def _when_free(self, action: Callable[[], None]) -> None:
        """Take the lock and do `action`. The lock stays taken unless that fails."""
        deadline = time.monotonic() + LOCK_SECONDS
        while time.monotonic() < deadline:
            if system.try_lock(self._lock):
                try:
                    return action()
                except sqlite3.Error as error:
                    system.unlock(self._lock)
                    if _code(error) != sqlite3.SQLITE_BUSY:
                        raise
            await asyncio.sleep(0.001)
        raise StoreFailure(
            f"the database has been locked for {LOCK_SECONDS} s by another process;"
            " resume or end that process"
        )

    async def _write_queue(self) -> None:
        while self._queue:
            batch: list[_Write] = []
            try:
                await self._when_free(self._begin)
                batch, self._queue = self._queue, []
                outcomes = await self._commit(batch)
            except (sqlite3.Error, StoreFailure) as error:
                if not batch:
                    batch, self._queue = self._queue, []
                outcomes = [(None, self._translated(error))] * len(batch)
            for write, (value, failure) in zip(batch, outcomes, strict=True):
                if write.committed and not failure:
                    write.committed()
                settle(write.future, value, failure)
        self._writing = None

    async def _commit(self, batch: list[_Write]) -> list[tuple[Any, Exception | None]]:
        try:
            outcomes = [self._apply(write.work, first=write is batch[0]) for write in batch]
            if len(batch) == 1 and self._sync_seconds < QUICK_SYNC_SECONDS:
                self._sync()
            else:
                await self._syncs.run(self._sync)
        except sqlite3.Error:
            self._writer.rollback()
            raise
        finally:
            system.unlock(self._lock)
        return outcomes

    def _sync(self) -> None:
        began = time.monotonic()
        self._writer.commit()
        self._sync_seconds += (time.monotonic() - began - self._sync_seconds) / 8

    def _apply(self, work: Callable[[Tx], T], first: bool) -> tuple[T | None, Exception | None]:
        """One write's failure must not undo those before it, which share its commit."""
        before, undo, after = FIRST_IN_COMMIT if first else LATER_IN_COMMIT
        self._execute(before)
        try:
            outcome: tuple[T | None, Exception | None] = work(self._writer), None
        except Exception as error:
            if _code(error) in REMEDIES:
                raise
            self._execute(undo)
            outcome = None, error
        self._execute(after)
        return outcome

    def _execute(self, statements: Iterable[str]) -> None:
        for statement in statements:
            self._writer.execute(statement)

    def _read(self, work: Callable[[Tx], T], thread: str) -> T:
        try:
            if thread not in self._readers:
                self._readers[thread] = self._connect(patience=LOCK_SECONDS)
            with self._readers[thread] as reader:
                reader.execute("BEGIN")
                return work(reader)
        except sqlite3.Error as error:
            raise self._translated(error) from error

    def _translated(self, error: Exception) -> Exception:
        if remedy := REMEDIES.get(_code(error)):
            name = os.path.basename(self._path)
            return StoreFailure(f"cannot use the database state/{name} ({error}); {remedy}")
        return error


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that is not SQLite's."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
