"""Results on their way to a callback. Each is stored in the commit that produced it."""

import time
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.runs import Run
from llamphouse_server.store.interface import Tx, dump

_WHERE = "WHERE owner = ? AND run = ? AND seq = ?"


class Delivery(NamedTuple):
    owner: str
    run: str
    seq: int
    key: str
    url: str
    tries: int
    body: str


def add(tx: Tx, run: Run, seq: int, body: Json) -> None:
    tx.execute(
        "INSERT INTO outbox VALUES (?, ?, ?, ?, ?, 0, ?, NULL, ?)",
        (*run.key, seq, run.request["key"], run.request["callback"], time.time(), dump(body)),
    )


def due(tx: Tx, now: float, limit: int) -> list[Delivery]:
    """Of every owner. A run's deliveries go out one after another."""
    rows = tx.execute(
        f"SELECT {', '.join(Delivery._fields)} FROM outbox AS this WHERE due_at <= ? AND NOT EXISTS"
        " (SELECT 1 FROM outbox WHERE owner = this.owner AND run = this.run AND seq < this.seq"
        " AND due_at IS NOT NULL) ORDER BY due_at LIMIT ?",
        (now, limit),
    )
    return list(map(Delivery._make, rows))


def claim(tx: Tx, delivery: Delivery, until: float) -> bool:
    """Count a try, and keep other processes off until it must have ended."""
    sql = f"UPDATE outbox SET tries = tries + 1, due_at = ? {_WHERE} AND tries = ?"
    return bool(tx.execute(sql, (until, *delivery[:3], delivery.tries)).rowcount)


def reschedule(tx: Tx, delivery: Delivery, due_at: float | None) -> None:
    tx.execute(f"UPDATE outbox SET due_at = ? {_WHERE}", (due_at, *delivery[:3]))


def mark_delivered(tx: Tx, delivery: Delivery) -> None:
    sql = f"UPDATE outbox SET due_at = NULL, delivered_at = ?, body = '' {_WHERE}"
    tx.execute(sql, (time.time(), *delivery[:3]))


def delivered(tx: Tx, run: Run) -> bool:
    """Whether the run's latest result has arrived."""
    sql = "SELECT delivered_at FROM outbox WHERE owner = ? AND run = ? ORDER BY seq DESC LIMIT 1"
    row = tx.execute(sql, run.key).fetchone()
    return bool(row and row[0])
