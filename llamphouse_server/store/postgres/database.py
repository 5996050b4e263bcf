"""Postgres: one connection that writes, with group commit, and a pool that reads.

Every setting lasts one transaction, so nothing depends on keeping a session.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import psycopg

from llamphouse_server.store.interface import Disconnected, Hook, Notifier, Scope, Tx, scope
from llamphouse_server.store.lane import Lane, settle
from llamphouse_server.store.postgres import schema
from llamphouse_server.store.postgres.connection import Connection
from llamphouse_server.store.postgres.faults import translated
from llamphouse_server.store.postgres.notifier import PostgresNotifier
from llamphouse_server.store.postgres.url import PostgresDataStore
from llamphouse_server.store.postgres.writer import Outcome, Writer, news_of

T = TypeVar("T")
C = TypeVar("C", bound=Connection)

# Each write is a subtransaction, and above 64 of those every other session slows down.
MOST_IN_A_BATCH = 48
RECONNECT_SECONDS = 10


class _Write(NamedTuple):
    work: Callable[[Tx], Any]
    scope: Scope
    committed: Hook
    in_doubt: Hook
    future: asyncio.Future[Any]


class PostgresDatabase:
    def __init__(self, store: PostgresDataStore, usual_owner: str = "") -> None:
        """Work that is asked for outside any scope is that of `usual_owner`."""
        self._store, self._usual = store, usual_owner
        self._loop = asyncio.get_running_loop()
        self._queue: list[_Write] = []
        self._writing: asyncio.Task[None] | None = None
        self._writes, self._reads = Lane(self._loop), Lane(self._loop, store.readers)
        self._writer: Writer | None = None
        self._idle: list[Connection] = []
        self._down_since = 0.0
        self.notifier: Notifier = PostgresNotifier(partial(Connection, store.parameters))

    async def open(self) -> None:
        def prepare() -> str:
            with closing(Connection(self._store.parameters)) as connection:
                connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                role = schema.prepare(connection)
                connection.execute("COMMIT").fetchall()
                return role

        try:
            self._role = await self._writes.run(prepare)
        except Exception as error:
            self._writes.close()
            raise translated(error, self._store.place) from None

    def write(
        self, work: Callable[[Tx], T], committed: Hook = None, in_doubt: Hook = None
    ) -> Awaitable[T]:
        future: asyncio.Future[T] = self._loop.create_future()
        self._queue.append(_Write(work, scope.get(self._usual), committed, in_doubt, future))
        self._writing = self._writing or self._loop.create_task(self._write_queue())
        return future

    def read(self, work: Callable[[Tx], T]) -> Awaitable[T]:
        return self._reads.run(partial(self._read, work, scope.get(self._usual)))

    async def peek(self, work: Callable[[Tx], T]) -> T:
        return await self.read(work)

    def changed_elsewhere(self) -> bool:
        return False  # The notifier tells of that, and of what has changed.

    async def close(self) -> None:
        while self._writing:
            await asyncio.shield(self._writing)
        await self.notifier.close()
        self._drop_writer()
        while reader := self._take_reader():
            reader.close()
        self._writes.close()
        self._reads.close()

    async def _write_queue(self) -> None:
        while self._queue:
            batch = self._queue[:MOST_IN_A_BATCH]
            try:
                outcomes = await self._writes.run(partial(self._commit, batch))
            except Exception as error:  # Postgres is out of reach, for all that wait.
                outcomes = [Outcome(error=error)] * len(self._queue)
            batch, self._queue = self._queue[: len(outcomes)], self._queue[len(outcomes) :]
            if news := news_of(outcomes):
                self.notifier.committed(news)
            for write, (value, failure, _) in zip(batch, outcomes, strict=True):
                fault = failure and translated(failure, self._store.place)
                if write.committed and not fault:
                    write.committed()
                elif write.in_doubt and isinstance(fault, Disconnected):
                    write.in_doubt()
                settle(write.future, value, fault)
        self._writing = None

    def _commit(self, batch: list[_Write]) -> list[Outcome]:
        """The outcomes of the first writes of `batch`. The others are still to do."""
        is_new = not self._writer
        writer = self._writer = self._writer or self._connect(Writer)
        try:
            writer.begin_batch(self._role)
            for write in batch:
                if not writer.apply(write.work, write.scope):
                    break
            writer.commit(self.notifier.committing)
        except Exception as error:
            self._drop_writer()
            # An old connection may have died long ago: what has not begun is tried on a new one.
            return [Outcome(error=error)] * max(len(writer.outcomes) + writer.under_way, is_new)
        return writer.outcomes

    def _read(self, work: Callable[[Tx], T], whose: Scope) -> T:
        try:
            if reader := self._take_reader():
                with suppress(psycopg.OperationalError):  # It may have died long ago.
                    return self._read_on(reader, work, whose)
            return self._read_on(self._connect(Connection), work, whose)
        except psycopg.Error as error:
            raise translated(error, self._store.place) from None

    def _read_on(self, reader: Connection, work: Callable[[Tx], T], whose: Scope) -> T:
        try:
            reader.begin_as(self._role, writes=False)
            reader.enter(whose)
            return work(reader)
        except psycopg.OperationalError:
            reader.close()  # Another is opened in its place.
            raise
        finally:
            try:
                reader.execute("ROLLBACK")
                reader.send()  # Its answer comes with those of the next read.
                self._idle.append(reader)
            except psycopg.Error:  # It is lost, or closed.
                reader.close()

    def _connect(self, kind: type[C]) -> C:
        """Waits long enough for Postgres to restart. In a longer outage it fails at once."""
        while True:
            try:
                connection = kind(self._store.parameters)
            except psycopg.OperationalError:
                since = self._down_since = self._down_since or time.monotonic()
                if time.monotonic() > since + RECONNECT_SECONDS:
                    raise
                time.sleep(0.1)
            else:
                self._down_since = 0.0
                return connection

    def _drop_writer(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None

    def _take_reader(self) -> Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None
