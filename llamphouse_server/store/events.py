"""A run's feed, in batches. In a batch a delta is a bare string, and any other event a pair."""

from collections.abc import Sequence

from llamphouse_server.domain.events import Event
from llamphouse_server.domain.runs import Run
from llamphouse_server.store.interface import Tx, dump, load

BATCHES_A_PAGE = 32


def append(tx: Tx, run: Run, events: Sequence[Event]) -> None:
    batch = [data if kind == "delta" else (kind, data) for _, kind, data in events]
    tx.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (*run.key, events[-1][0], dump(batch)))


def page(tx: Tx, run: Run, after: int) -> list[Event]:
    """The next events above `after`. There are no more when this is empty."""
    rows = tx.execute(
        "SELECT seq, batch FROM events WHERE owner = ? AND run = ? AND seq > ?"
        " ORDER BY seq LIMIT ?",
        (*run.key, after, BATCHES_A_PAGE),
    )
    events: list[Event] = []
    for last, stored in rows:
        batch = load(stored)
        for seq, item in enumerate(batch, last - len(batch) + 1):
            if seq > after:
                kind, data = ("delta", item) if isinstance(item, str) else item
                events.append((seq, kind, data))
    return events


def every(tx: Tx, run: Run) -> list[Event]:
    events: list[Event] = []
    while more := page(tx, run, events[-1][0] if events else 0):
        events += more
    return events
