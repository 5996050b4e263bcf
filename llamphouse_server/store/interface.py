"""What the engine asks of a database. The SQL itself is in the modules beside this one."""

import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from llamphouse.wire import strict_json

T = TypeVar("T")
Row = tuple[Any, ...]


class Cursor(Iterable[Row], Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchone(self) -> Row | None: ...

    def fetchall(self) -> list[Row]: ...


class Tx(Protocol):
    """An open transaction."""

    # Ends a SELECT whose rows must stay as they are until the transaction ends.
    for_update: str

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Cursor: ...


class Database(Protocol):
    def write(
        self, work: Callable[[Tx], T], committed: Callable[[], None] | None = None
    ) -> Awaitable[T]:
        """Do `work` as one transaction, after all that was asked for before it.

        It goes ahead, and `committed` is called once it is on disk, even if nobody still waits.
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
