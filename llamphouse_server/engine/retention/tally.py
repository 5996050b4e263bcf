"""Counting what is removed. A thread goes with those of its runs' children."""

from collections.abc import Iterator
from typing import NamedTuple

from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import removal, threads
from llamphouse_server.store.interface import Tx


class Tally(NamedTuple):
    threads: int = 0
    runs: int = 0
    messages: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(self, other, strict=True)))

    def told(self, dry_run: bool = False) -> str:
        counts = (f"{n:,} {name[:-1] if n == 1 else name}" for name, n in self._asdict().items())
        return f"{'would remove' if dry_run else 'removed'} {', '.join(counts)}"


def family_of(tx: Tx, thread: Thread) -> Iterator[Thread]:
    """The thread, and below it those of its runs' children."""
    yield thread
    for child in threads.children(tx, thread):
        yield from family_of(tx, child)


def delete_whole(life: Lifecycle, thread: Thread) -> Tally:
    tally = Tally()
    for each in family_of(life.tx, thread):
        tally = tally.plus(Tally(1, *removal.count_all(life.tx, each)))
    life.delete(thread)
    return tally
