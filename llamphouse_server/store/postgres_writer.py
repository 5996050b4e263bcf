"""The connection that writes: many writes share a transaction, each under a savepoint.

A batch that waited for one write's lock while it held the others' could deadlock with another
process. So only its first write waits for a first lock; a later one is put off to the next batch.
"""

from collections.abc import Callable
from typing import Any

from psycopg import errors, pq

from llamphouse_server.domain.runs import RunKey
from llamphouse_server.store.interface import Scope, Tx
from llamphouse_server.store.postgres_connection import Connection, Result

PATIENT, IMPATIENT = "30s", "1ms"

Outcome = tuple[Any, Exception | None]


class Writer(Connection):
    # Whether the write at hand has seen a row that it locked. Until then it may be run again.
    under_way = False
    _impatient = False

    def begin(self, isolation: str = "READ COMMITTED") -> None:
        self.news: set[RunKey] = set()
        super().begin(isolation)

    def apply(self, work: Callable[[Tx], Any], scope: Scope, *, first: bool) -> Outcome | None:
        """None if it is put off. Raises only when the whole transaction is lost."""
        self._impatient = not first
        self._announced: list[RunKey] = []
        started = self.execute("SAVEPOINT work")
        self.enter(scope, PATIENT if first else IMPATIENT)
        try:
            outcome: Outcome | None = work(self), None
            self.wait()
        except Exception as error:
            if self.lost:
                raise
            self._undo(started)
            put_off = self._impatient and isinstance(error, errors.LockNotAvailable)
            outcome = None if put_off else (None, error)
        else:
            self.execute("RELEASE work")
            self.news.update(self._announced)
        self.under_way = False
        return outcome

    def announce(self, run: RunKey) -> None:
        self._announced.append(run)

    def answer_to(self, result: Result) -> pq.abc.PGresult:
        answer = super().answer_to(result)
        if not self.under_way and answer.command_tuples and _locks(result.sql):
            self.under_way = True
            if self._impatient:
                self._impatient = False
                self.execute(f"SET LOCAL lock_timeout = '{PATIENT}'")
        return answer

    def _undo(self, started: Result) -> None:
        try:
            self.wait()
        except errors.Error:
            if self.lost or started.answer is None:
                raise
        self.execute("ROLLBACK TO work")
        self.execute("RELEASE work")
        self.wait()


def _locks(sql: str) -> bool:
    return not sql.startswith("SELECT") or Connection.for_update in sql
