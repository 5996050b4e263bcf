"""Results on their way to a callback. Each is stored in the commit that produced it.

A hook is a standing order instead: it is due while its run rests at an event that it has not heard.
"""

import time
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.owners import Key
from llamphouse_server.domain.runs import Run
from llamphouse_server.store import keys
from llamphouse_server.store.interface import Tx, dump, load

_WHERE = "WHERE owner = ? AND run = ? AND hook = ? AND seq = ?"


class Delivery(NamedTuple):
    owner: str
    run: str
    hook: str
    seq: int
    key: str
    url: str
    tries: int
    body: str


def add(tx: Tx, run: Run, seq: int, body: Json) -> None:
    tx.execute(
        "INSERT INTO outbox VALUES (?, ?, ?, ?, ?, 0, ?, NULL, ?, '', 0)",
        (*run.key, seq, run.request["key"], run.request["callback"], time.time(), dump(body)),
    )


def put_hook(tx: Tx, run: Run, id: str, key: str, url: str, content: Json, told: int) -> None:
    due_at = None if run.ended_at and told >= run.seq else time.time()
    delete_hook(tx, run, id)
    tx.execute(
        "INSERT INTO outbox VALUES (?, ?, 0, ?, ?, 0, ?, NULL, ?, ?, ?)",
        (*run.key, key, url, due_at, dump(content), id, told),
    )


def hooks(tx: Tx, run: Run) -> list[Json]:
    sql = "SELECT body FROM outbox WHERE owner = ? AND run = ? AND hook != '' ORDER BY hook"
    return [load(body) for (body,) in tx.execute(sql, run.key)]


def delete_hook(tx: Tx, run: Run, id: str) -> None:
    tx.execute(f"DELETE FROM outbox {_WHERE}", (*run.key, id, 0))


def mark_told(tx: Tx, delivery: Delivery, run: Run) -> None:
    """A hook that has been replaced meanwhile has other `tries`, and stays as it is."""
    sql = f"UPDATE outbox SET told = ?, tries = 0, due_at = ? {_WHERE} AND tries = ?"
    due_at = None if run.ended_at else time.time()
    tx.execute(sql, (run.seq, due_at, *delivery[:4], delivery.tries + 1))


def due(tx: Tx, now: float, limit: int) -> list[Delivery]:
    """Of every owner. A run's deliveries go out one after another."""
    rows = tx.execute(
        f"SELECT {', '.join(Delivery._fields)} FROM outbox AS this WHERE due_at <= ? AND NOT EXISTS"
        " (SELECT 1 FROM outbox WHERE owner = this.owner AND run = this.run AND seq < this.seq"
        " AND hook = this.hook AND due_at IS NOT NULL) AND (hook = '' OR EXISTS"
        " (SELECT 1 FROM runs WHERE owner = this.owner AND id = this.run AND seq > this.told"
        " AND status NOT IN ('queued', 'running'))) ORDER BY due_at LIMIT ?",
        (now, limit),
    )
    return list(map(Delivery._make, rows))


def claim(tx: Tx, delivery: Delivery, until: float) -> bool:
    """Count a try, and keep other processes off until it must have ended."""
    sql = f"UPDATE outbox SET tries = tries + 1, due_at = ? {_WHERE} AND tries = ?"
    return bool(tx.execute(sql, (until, *delivery[:4], delivery.tries)).rowcount)


def reschedule(tx: Tx, delivery: Delivery, due_at: float | None) -> None:
    tx.execute(f"UPDATE outbox SET due_at = ? {_WHERE}", (due_at, *delivery[:4]))


def hasten(tx: Tx, key: Key) -> None:
    """Make all that waits for another try under this key due."""
    sql = "UPDATE outbox SET due_at = 0 WHERE owner = ? AND key = ? AND due_at IS NOT NULL"
    tx.execute(sql, (key.owner, key.id))


def mark_delivered(tx: Tx, delivery: Delivery) -> None:
    sql = f"UPDATE outbox SET due_at = NULL, delivered_at = ?, body = '' {_WHERE}"
    tx.execute(sql, (time.time(), *delivery[:4]))


def progress(tx: Tx, run: Run) -> Json:
    """What has become of the run's latest result."""
    if "callback" not in run.request:
        return {"delivered": False}
    sql = (
        "SELECT delivered_at, due_at IS NULL FROM outbox WHERE owner = ? AND run = ? AND hook = ''"
        " ORDER BY seq DESC LIMIT 1"
    )
    delivered_at, is_over = tx.execute(sql, run.key).fetchone() or (None, False)
    if delivered_at:
        delivery = "delivered"
    elif not keys.get(tx, run.owner, run.request["key"]):
        delivery = "key_removed"
    else:
        delivery = "given_up" if is_over else "pending"
    return {"delivered": bool(delivered_at), "delivery": delivery}
