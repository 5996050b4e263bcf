"""What the engine asks of a database. The SQL itself is in the modules beside this one."""

import json
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Final, Protocol, TypeVar

from llamphouse.wire import strict_json
from llamphouse_server.domain.errors import StoreFailure, Unavailable
from llamphouse_server.domain.runs import RunKey

T = TypeVar("T")
Row = tuple[Any, ...]
Hook = Callable[[], None] | None
# Gets the runs that other processes have changed, or None if any of them may have.
Heard = Callable[[Collection[RunKey] | None], None]

EVERYONE: Final = None
Scope = str | None
# The owner whose rows a read or a write may touch, as of when it is asked for.
# Postgres enforces it.
scope: ContextVar[Scope] = ContextVar("scope")


@contextmanager
def acting_for(owner: Scope) -> Iterator[None]:
    before = scope.set(owner)
    try:
        yield
    finally:
        scope.reset(before)


class Disconnected(StoreFailure):
    """Nothing was acknowledged, though it may be stored. The same request may be sent again."""

    status, code = Unavailable.status, Unavailable.code


class Cursor(Iterable[Row], Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchone(self) -> Row | None: ...

    def fetchall(self) -> list[Row]: ...


class Tx(Protocol):
    """An open transaction."""

    dialect: str  # "sqlite" or "postgres"
    # Ends a SELECT whose rows must stay as they are until the transaction ends.
    for_update: str

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Cursor:
        """A statement's error may be raised only by a later one, or as the transaction ends."""

    def lock(self, *name: str) -> None:
        """As `for_update`, for something that may have no row yet. Take it before any row's."""

    def widen(self) -> None:
        """Let the rest of this read or write touch every owner's rows."""

    def announce(self, run: RunKey) -> None:
        """Tell other processes, if this commits, that the run has moved or has new events."""


class Notifier(Protocol):
    """Carries announcements between processes. They are hints: the store holds the truth."""

    def committing(self, tx: Tx, runs: Collection[RunKey]) -> None:
        """Called on the writer's thread, as the last thing before each commit."""

    def committed(self, runs: Collection[RunKey]) -> None:
        """Called on the loop, after each commit that announced something."""

    def listen(self, heard: Heard) -> None:
        """`heard` is called on the loop, and with None each time that listening (re)starts."""

    async def close(self) -> None: ...


class Database(Protocol):
    @property
    def notifier(self) -> Notifier | None:
        """What tells of other processes' writes, in a store that has such a thing."""

    def write(
        self, work: Callable[[Tx], T], committed: Hook = None, in_doubt: Hook = None
    ) -> Awaitable[T]:
        """Do `work` as one transaction, after all that was asked for before it.

        It goes ahead, and `committed` is called once it is on disk, even if nobody still waits.
        It may run on another thread, and may be begun again until it has seen a row that it
        locked or wrote, so it changes nothing in memory before that. `in_doubt` is called if a
        connection is lost at such a moment that it may or may not have been committed.
        """

    def read(self, work: Callable[[Tx], T]) -> Awaitable[T]:
        """Do `work` on one snapshot that holds all that has been committed."""

    async def peek(self, work: Callable[[Tx], T]) -> T:
        """As `read`, for looking up a few rows by their keys."""

    def changed_elsewhere(self) -> bool:
        """Whether another process has written since this was last asked."""

    async def close(self) -> None: ...


def dump(value: object) -> str:
    return strict_json.encode(value).decode()


load = json.loads
