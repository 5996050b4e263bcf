"""The connection that writes: many writes share a transaction, each under a savepoint.

A batch that waited for one write's lock while it held the others' could deadlock with another
process. So only its first write waits for a first lock; a later one is put off to the next batch.

A write's last statements get no round trip of their own. They go with the first of the next write,
or with the commit, so a failure that is seen there may still be that write's.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from psycopg import errors, pq

from llamphouse_server.domain.runs import RunKey
from llamphouse_server.store.interface import Scope, Tx
from llamphouse_server.store.postgres.connection import PATIENT, Connection, Result

IMPATIENT = "1ms"


class Outcome(NamedTuple):
    value: Any = None
    error: Exception | None = None
    news: Collection[RunKey] = ()


def news_of(outcomes: Iterable[Outcome]) -> set[RunKey]:
    return {run for outcome in outcomes for run in outcome.news}


class Writer(Connection):
    # Whether the write at hand has seen a row that it locked. Until then it may be run again.
    under_way = False
    _impatient = False

    def begin_batch(self, role: str) -> None:
        self.outcomes: list[Outcome] = []
        self._last_end: Result | None = None  # Has its answer once the last write is safe.
        self.begin_as(role, writes=True)

    def apply(self, work: Callable[[Tx], Any], scope: Scope) -> bool:
        """False if it is put off. Raises only when the whole transaction is lost."""
        self._impatient, started = bool(self.outcomes), None
        self._announced: list[RunKey] = []
        try:
            started = self.execute("SAVEPOINT work")
            self.enter(scope, IMPATIENT if self._impatient else PATIENT)
            value = work(self)
            if not self.under_way:  # It may yet have to be put off, or tried on a new connection.
                self.wait()
            self._last_end = self.execute("RELEASE work")
            self.outcomes.append(Outcome(value, news=self._announced))
        except Exception as error:
            if self._undo_last(self._flush() or error):
                return False
            if not started or started.answer is None:
                raise
            self._undo()
            if self._impatient and isinstance(error, errors.LockNotAvailable):
                return False
            self.outcomes.append(Outcome(error=error))
        self.under_way = False
        return True

    def commit(self, tell: Callable[[Tx, set[RunKey]], None]) -> None:
        try:
            if len(self.outcomes) > 1:  # NOTIFY waits for a lock too, as the transaction ends.
                self._be_patient()
            tell(self, news_of(self.outcomes))
            self.execute("COMMIT")
            self.wait()
        except errors.Error as error:
            if not self._undo_last(error):
                raise
            self.commit(tell)

    def announce(self, run: RunKey) -> None:
        self._announced.append(run)

    def answer_to(self, result: Result) -> pq.abc.PGresult:
        answer = super().answer_to(result)
        if not self.under_way and answer.command_tuples and _locks(result.sql):
            self.under_way = True
            if self._impatient:
                self._be_patient()
        return answer

    def _be_patient(self) -> None:
        self._impatient = False
        self.execute(f"SET LOCAL lock_timeout = '{PATIENT}'")

    def _flush(self) -> Exception | None:
        """Wait for what is still queued, and give its error."""
        try:
            self.wait()
        except errors.Error as error:
            return error
        return None

    def _undo_last(self, error: Exception) -> bool:
        """If the error is that of the last write which seemed to succeed."""
        if self.lost:
            raise error
        if not self._last_end or self._last_end.answer is not None:
            return False
        self.outcomes[-1], self._last_end = Outcome(error=error), None
        self._undo()
        return True

    def _undo(self) -> None:
        self.execute("ROLLBACK TO work")
        self.execute("RELEASE work")
        self.wait()


def _locks(sql: str) -> bool:
    return not sql.startswith("SELECT") or Connection.for_update in sql
