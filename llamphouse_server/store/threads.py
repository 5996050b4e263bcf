"""Threads. Every transaction that changes a thread or its runs locks the thread's row first."""

import time

from llamphouse.wire.ids import new_id
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store.interface import Tx

_SELECT = (
    "SELECT owner, id, agent, name, person, created_at, updated_at, turns, tail, floor, version"
    " FROM threads WHERE owner = ?"
)


def get(tx: Tx, owner: str, id: str, *, lock: bool = False) -> Thread | None:
    row = tx.execute(f"{_SELECT} AND id = ?{tx.for_update * lock}", (owner, id)).fetchone()
    return Thread(*row) if row else None


def named(tx: Tx, owner: str, agent: str, name: str, *, lock: bool = False) -> Thread | None:
    sql = f"{_SELECT} AND agent = ? AND name = ?{tx.for_update * lock}"
    row = tx.execute(sql, (owner, agent, name)).fetchone()
    return Thread(*row) if row else None


def newest_first(tx: Tx, owner: str, person: str | None) -> list[Thread]:
    if person is None:
        rows = tx.execute(f"{_SELECT} ORDER BY updated_at DESC", (owner,))
    else:
        rows = tx.execute(f"{_SELECT} AND person = ? ORDER BY updated_at DESC", (owner, person))
    return [Thread(*row) for row in rows]


def create(tx: Tx, owner: str, agent: str, name: str | None) -> Thread:
    """A new, locked thread; or the one of that name, if another writer has just made it."""
    now = time.time()
    thread = Thread(owner, new_id("thread"), agent, name, None, now, now)
    made = tx.execute(
        "INSERT INTO threads VALUES (?, ?, ?, ?, NULL, ?, ?, 0, 0, 0, 0) ON CONFLICT DO NOTHING",
        (owner, thread.id, agent, name, now, now),
    ).rowcount
    return thread if made else named(tx, owner, agent, name or "", lock=True) or thread


def take_turn(tx: Tx, thread: Thread, person: str | None) -> int:
    """Number a new run, and put the thread first in listings even if the clock went back."""
    sql = "SELECT MAX(updated_at) FROM threads WHERE owner = ?"
    [(latest,)] = tx.execute(sql, (thread.owner,))
    thread.updated_at = max(time.time(), latest + 1e-6)
    thread.person = thread.person or person
    thread.turns += 1
    tx.execute(
        "UPDATE threads SET turns = ?, person = ?, updated_at = ? WHERE owner = ? AND id = ?",
        (thread.turns, thread.person, thread.updated_at, thread.owner, thread.id),
    )
    return thread.turns


def save_log(tx: Tx, thread: Thread) -> None:
    tx.execute(
        "UPDATE threads SET tail = ?, floor = ?, version = ? WHERE owner = ? AND id = ?",
        (thread.tail, thread.floor, thread.version, thread.owner, thread.id),
    )


def delete(tx: Tx, thread: Thread) -> None:
    """Remove the thread and all that was stored for it."""
    its_runs = "SELECT id FROM runs WHERE owner = ? AND thread = ?"
    for table in ("steps", "events", "waits", "outbox"):
        sql = f"DELETE FROM {table} WHERE owner = ? AND run IN ({its_runs})"
        tx.execute(sql, (thread.owner, thread.owner, thread.id))
    for table, column in (("runs", "thread"), ("messages", "thread"), ("threads", "id")):
        sql = f"DELETE FROM {table} WHERE owner = ? AND {column} = ?"
        tx.execute(sql, (thread.owner, thread.id))
