"""One connection to Postgres, in libpq's pipeline mode.

Round trips decide the speed, so a statement is only queued. The queue is sent when someone looks
at a result, and that is also where an earlier statement's error is raised.
"""

import re
import selectors
import time
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.abc import Buffer
from psycopg.adapt import Loader, Transformer

from llamphouse_server.domain.runs import RunKey
from llamphouse_server.store.interface import EVERYONE, Row, Scope
from llamphouse_server.store.postgres.schema import SEARCH_PATH

MOST_PREPARED = 512
MOST_QUEUED = 256
# A plan made while a table was small may scan it, and Postgres would keep that plan as it grows.
PLAN_SECONDS = 1.0
PATIENT = "30s"  # How long a lock is waited for.
# How long a process may be silent in a transaction. A frozen writer holds the others up.
WRITER_SILENCE, READER_SILENCE = "5s", "10min"

# Every query has an index, whatever the statistics say, and no commit is acknowledged unsynced.
_SETTINGS = (
    "SELECT set_config('role', ?, true), set_config('enable_seqscan', 'off', true),"
    f" set_config('jit', 'off', true), set_config('search_path', '{SEARCH_PATH}', true),"
    " set_config('idle_in_transaction_session_timeout', ?, true), set_config('synchronous_commit',"
    " REPLACE(current_setting('synchronous_commit'), 'off', 'on'), true)"
)
_MARK = re.compile(r"'[^']*'|--.*|(\?)")
_FAILED = (pq.ExecStatus.FATAL_ERROR, pq.ExecStatus.PIPELINE_ABORTED)


class Result:
    __slots__ = ("_connection", "_rows", "answer", "sql")

    def __init__(self, connection: "Connection", sql: str) -> None:
        self._connection, self.sql = connection, sql
        self.answer: pq.abc.PGresult | None = None
        self._rows: Iterator[Row] | None = None

    @property
    def rowcount(self) -> int:
        return self._connection.answer_to(self).command_tuples or 0

    def __iter__(self) -> Iterator[Row]:
        self._rows = self._rows or iter(self._connection.rows_of(self))
        return self._rows

    def fetchone(self) -> Row | None:
        return next(iter(self), None)

    def fetchall(self) -> list[Row]:
        return list(self)


class Connection:
    dialect = "postgres"
    for_update = " FOR UPDATE"

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._driver = psycopg.connect(**parameters, autocommit=True)
        self._driver.adapters.register_loader("numeric", _Number)
        self._values = Transformer(self._driver)
        self._wire = self._driver.pgconn
        self._socket = self._wire.socket
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._prepared: dict[str, bytes] = {}
        self._names, self._planned_at = count(), time.monotonic()
        # What each awaited answer belongs to: a result, the SQL being prepared, or a send's end.
        self._awaited: list[Result | str | None] = []
        self._wire.enter_pipeline_mode()
        # A pooler makes up a process id, and may give each transaction another session.
        self.pooled = True
        self.pooled = self.execute("SELECT pg_backend_pid()").fetchone() != (
            self._wire.backend_pid,
        )

    @property
    def lost(self) -> bool:
        return self._wire.status != pq.ConnStatus.OK

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Result:
        if len(self._awaited) > MOST_QUEUED:
            self.wait()
        values = list(map(_as_text, parameters))
        if name := self._prepared.get(sql) or self._prepare(sql):
            self._wire.send_query_prepared(name, values)
        else:
            self._wire.send_query_params(_numbered(sql), values)
        self._awaited.append(result := Result(self, sql))
        return result

    def begin_as(self, role: str, *, writes: bool) -> None:
        isolation = "READ COMMITTED" if writes else "REPEATABLE READ READ ONLY"
        self.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        self.execute(_SETTINGS, (role, WRITER_SILENCE if writes else READER_SILENCE))
        if not self.pooled and time.monotonic() > self._planned_at + PLAN_SECONDS:
            self._planned_at = time.monotonic()
            self.execute("DISCARD PLANS")

    def enter(self, scope: Scope, lock_timeout: str = PATIENT) -> None:
        self.execute(
            "SELECT set_config('llamphouse.owner', ?, true),"
            " set_config('llamphouse.everyone', ?, true), set_config('lock_timeout', ?, true)",
            ("", "on", lock_timeout) if scope is EVERYONE else (scope, "", lock_timeout),
        )

    def lock(self, *name: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", (ascii(name),))

    def widen(self) -> None:
        self.execute("SELECT set_config('llamphouse.everyone', 'on', true)")

    def announce(self, run: RunKey) -> None:
        """Only the writer has anything to announce."""

    def answer_to(self, result: Result) -> pq.abc.PGresult:
        if result.answer is None:
            self.wait()
        assert result.answer is not None
        return result.answer

    def rows_of(self, result: Result) -> list[Row]:
        answer = self.answer_to(result)
        self._values.set_pgresult(answer)
        return self._values.load_rows(0, answer.ntuples, tuple)

    def send(self) -> None:
        """Send the queue, and leave its answers for later."""
        self._wire.pipeline_sync()
        self._awaited.append(None)
        while self._wire.flush():
            # Postgres stops reading while nobody takes its answers.
            self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._receive()
            self._selector.modify(self._socket, selectors.EVENT_READ)

    def wait(self) -> None:
        """Until all that was queued is done. Raises the first error."""
        if self._awaited and self._awaited[-1] is not None:
            self.send()
        awaited, self._awaited, failure = self._awaited, [], None
        for asker in awaited:
            answer = self._next()
            if answer is None or self.lost:
                raise failure or psycopg.OperationalError("the connection was lost")
            if answer.status in _FAILED:
                failure = failure or errors.error_from_result(answer)
                if isinstance(asker, str):
                    del self._prepared[asker]
            elif isinstance(asker, Result):
                asker.answer = answer
            if asker is not None:
                self._next()  # Each statement's answers end with an empty one.
        if failure:
            raise failure

    def notifications(self, patience: float) -> list[bytes]:
        if not (heard := list(iter(self._wire.notifies, None))):
            self._receive(patience)
            heard = list(iter(self._wire.notifies, None))
        return [each.extra for each in heard]

    def close(self) -> None:
        self._selector.close()
        self._driver.close()

    def _prepare(self, sql: str) -> bytes | None:
        if self.pooled or len(self._prepared) >= MOST_PREPARED:
            return None
        name = b"s%d" % next(self._names)
        self._wire.send_prepare(name, _numbered(sql))
        self._prepared[sql] = name
        self._awaited.append(sql)
        return name

    def _next(self) -> pq.abc.PGresult | None:
        while self._wire.is_busy():
            self._receive()
        return self._wire.get_result()

    def _receive(self, patience: float | None = None) -> None:
        self._selector.select(patience)
        self._wire.consume_input()


class _Number(Loader):
    """Sums and averages, as SQLite gives them."""

    def load(self, data: Buffer) -> float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


def _as_text(value: object) -> bytes | None:
    """Postgres takes each parameter's type from its place in the statement."""
    if isinstance(value, str):
        # libpq would end the text at a NUL, and so find the row of a shorter id.
        return value.replace("\0", "\ufffd").encode()
    if isinstance(value, int):
        return b"%d" % value
    if isinstance(value, bytes):
        return b"\\x" + value.hex().encode()
    return None if value is None else repr(value).encode()


def _numbered(sql: str) -> bytes:
    numbers = count(1)
    return _MARK.sub(lambda found: f"${next(numbers)}" if found[1] else found[0], sql).encode()
