"""Postgres: one connection that writes, with group commit, and a pool that reads.

Every setting lasts one transaction, so nothing depends on keeping a session.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import psycopg

from llamphouse_server.domain.errors import StoreFailure, TooLarge
from llamphouse_server.domain.runs import RunKey
from llamphouse_server.store import postgres_schema
from llamphouse_server.store.interface import Disconnected, Hook, Notifier, Scope, Tx, scope
from llamphouse_server.store.lane import Lane, settle
from llamphouse_server.store.postgres_connection import Connection
from llamphouse_server.store.postgres_notifier import PostgresNotifier
from llamphouse_server.store.postgres_url import PostgresDataStore
from llamphouse_server.store.postgres_writer import PATIENT, Outcome, Writer

T = TypeVar("T")
C = TypeVar("C", bound=Connection)

# Each write is a subtransaction, and above 64 of those every other session slows down.
MOST_IN_A_BATCH = 48
RECONNECT_SECONDS = 10
FROZEN_SECONDS = 5

# Every query has an index, whatever the statistics say.
_SETTINGS = (
    "SELECT set_config('role', ?, true), set_config('enable_seqscan', 'off', true),"
    f" set_config('jit', 'off', true), set_config('search_path', '{postgres_schema.SEARCH_PATH}',"
    " true), set_config('idle_in_transaction_session_timeout', ?, true)"
)
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', true)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
# By the start of the SQLSTATE.
REMEDIES = {
    "25006": "point the URL at the primary server",
    "42501": "let this user create a schema in the database, or own the schema 'llamphouse'",
    "53": "give it more disk, memory or connections",
    "55P03": "another session holds a lock; end that session",
    "58": "check its disk",
    "XX": "see its log",
}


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
        self._changed: bool | None = None
        self.notifier: Notifier = PostgresNotifier(partial(Connection, store.parameters))

    async def open(self) -> None:
        def prepare() -> str:
            with closing(Connection(self._store.parameters)) as connection:
                connection.begin()
                role = postgres_schema.prepare(connection)
                connection.execute("COMMIT").fetchall()
                return role

        try:
            self._role = await self._writes.run(prepare)
        except Exception as error:
            self._writes.close()
            raise self._translated(error) from None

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
        if self._changed is None:
            self.notifier.listen(self._note)
        changed, self._changed = bool(self._changed), False
        return changed

    async def close(self) -> None:
        while self._writing:
            await asyncio.shield(self._writing)
        await self.notifier.close()
        self._drop_writer()
        self._drop_readers()
        self._writes.close()
        self._reads.close()

    def _note(self, runs: Collection[RunKey] | None) -> None:
        self._changed = True

    async def _write_queue(self) -> None:
        while self._queue:
            batch = self._queue[:MOST_IN_A_BATCH]
            try:
                outcomes, news = await self._writes.run(partial(self._commit, batch))
            except Exception as error:  # Postgres is out of reach, for all that wait.
                outcomes, news = [(None, error)] * len(self._queue), set()
            batch, self._queue = self._queue[: len(outcomes)], self._queue[len(outcomes) :]
            if news:
                self.notifier.committed(news)
            for write, (value, failure) in zip(batch, outcomes, strict=True):
                fault = failure and self._translated(failure)
                if write.committed and not fault:
                    write.committed()
                elif write.in_doubt and isinstance(fault, Disconnected):
                    write.in_doubt()
                settle(write.future, value, fault)
        self._writing = None

    def _commit(self, batch: list[_Write]) -> tuple[list[Outcome], set[RunKey]]:
        """The outcomes of the first writes of `batch`. The others are still to do."""
        is_new = not self._writer
        writer = self._writer = self._writer or self._connect(Writer)
        outcomes: list[Outcome] = []
        try:
            writer.begin()
            writer.execute(_SETTINGS, (self._role, f"{FROZEN_SECONDS}s"))
            writer.execute(_DURABLE)
            for write in batch:
                if not (outcome := writer.apply(write.work, write.scope, first=not outcomes)):
                    break
                outcomes.append(outcome)
            self.notifier.committing(writer, writer.news)
            writer.execute("COMMIT")
            writer.wait()
        except Exception as error:
            self._drop_writer()
            # An old connection may have died long ago: what has not begun is tried on a new one.
            spoilt = max(len(outcomes) + writer.under_way, is_new)
            return [(None, error)] * spoilt, set()
        return outcomes, writer.news

    def _read(self, work: Callable[[Tx], T], whose: Scope) -> T:
        try:
            if reader := self._take_reader():
                with suppress(psycopg.OperationalError):  # It may have died long ago.
                    return self._read_on(reader, work, whose)
            return self._read_on(self._connect(Connection), work, whose)
        except psycopg.Error as error:
            raise self._translated(error) from None

    def _read_on(self, reader: Connection, work: Callable[[Tx], T], whose: Scope) -> T:
        try:
            reader.begin("REPEATABLE READ READ ONLY")
            reader.execute(_SETTINGS, (self._role, "10min"))
            reader.enter(whose, PATIENT)
            return work(reader)
        finally:
            try:
                reader.execute("ROLLBACK")
                reader.send()  # Its answer comes with those of the next read.
                self._idle.append(reader)
            except psycopg.Error:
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

    def _drop_readers(self) -> None:
        while reader := self._take_reader():
            reader.close()

    def _take_reader(self) -> Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _translated(self, error: Exception) -> Exception:
        if not isinstance(error, psycopg.Error):
            return error
        state, cause = error.sqlstate or "", str(error).partition("\n")[0]
        problem = f"cannot use Postgres at {self._store.place} ({cause})"
        if state == "54000":
            return TooLarge("the names in this request are too long for an index; shorten them")
        for start, remedy in REMEDIES.items():
            if state.startswith(start):
                return StoreFailure(f"{problem}; {remedy}")
        if state == "40P01":
            return Disconnected(f"{problem}; send the request again")
        if isinstance(error, psycopg.OperationalError) or state == "25P03":
            return Disconnected(f"{problem}; check that it is running and the URL is right")
        return error
