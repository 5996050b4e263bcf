"""Threads. Every transaction that changes a thread or its runs locks the thread's row first."""

import time
from collections.abc import Collection

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import LARGEST
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store.interface import Row, Tx, dump, load

_COLUMNS = (
    *("owner", "id", "agent", "name", "person", "created_at", "updated_at"),
    *("turns", "tail", "floor", "version", "parent", "extra"),
)
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM threads WHERE owner = ?"
_OF_HELD_RUN = (
    f"SELECT t.{', t.'.join(_COLUMNS)} FROM threads t, runs r WHERE t.owner = ? AND t.id = ?"
    " AND r.owner = t.owner AND r.id = ? AND r.fence = ? AND r.status = 'running'"
)


def get(tx: Tx, owner: str, id: str, *, lock: bool = False) -> Thread | None:
    row = tx.execute(f"{_SELECT} AND id = ?{tx.for_update * lock}", (owner, id)).fetchone()
    return _thread(row) if row else None


def of_held_run(tx: Tx, run: Run, fence: int) -> Thread | None:
    """Locked, and then the run; unless the run has changed hands since it had `fence`."""
    values = run.owner, run.thread, run.id, fence
    row = tx.execute(_OF_HELD_RUN + tx.for_update, values).fetchone()
    return _thread(row) if row else None


def named(tx: Tx, owner: str, agent: str, name: str, *, lock: bool = False) -> Thread | None:
    sql = f"{_SELECT} AND agent = ? AND name = ?{tx.for_update * lock}"
    row = tx.execute(sql, (owner, agent, name)).fetchone()
    return _thread(row) if row else None


def newest_first(
    tx: Tx,
    owner: str,
    person: str | None,
    agents: Collection[str] | None = None,
    before: float | None = None,
    limit: int | None = None,
) -> list[Thread]:
    """Each None stands for no bound."""
    sql, values = f"{_SELECT} AND parent IS NULL", list[object]([owner])
    for condition, value in (("person = ?", person), ("updated_at < ?", before)):
        if value is not None:
            sql, values = f"{sql} AND {condition}", [*values, value]
    if agents is not None:
        sql, values = f"{sql} AND agent IN ({'?, ' * len(agents)}NULL)", [*values, *agents]
    rows = tx.execute(f"{sql} ORDER BY updated_at DESC LIMIT ?", (*values, limit or LARGEST))
    return list(map(_thread, rows))


def children(tx: Tx, thread: Thread) -> list[Thread]:
    # Asked directly, SQLite reads all the owner's threads rather than use the index.
    sql = f"{_SELECT} AND id IN (SELECT id FROM threads WHERE owner = ? AND parent = ?)"
    return list(map(_thread, tx.execute(sql, (thread.owner, thread.owner, thread.id))))


def create(
    tx: Tx,
    owner: str,
    agent: str,
    name: str | None = None,
    extra: Json | None = None,
    parent: str | None = None,
) -> Thread:
    """A new, locked thread; or the one of that name, if another writer has just made it."""
    now = time.time()
    thread = Thread(
        owner, new_id("thread"), agent, name, None, now, now, parent=parent, extra=extra
    )
    made = tx.execute(
        "INSERT INTO threads VALUES (?, ?, ?, ?, NULL, ?, ?, 0, 0, 0, 0, ?, ?)"
        " ON CONFLICT DO NOTHING",
        (owner, thread.id, agent, name, now, now, parent, dump(extra) if extra else None),
    )
    if not name or made.rowcount:
        return thread
    # The other writer's thread may be deleted in its turn.
    return named(tx, owner, agent, name, lock=True) or create(tx, owner, agent, name, extra, parent)


def take_turn(tx: Tx, thread: Thread, agent: str, person: str | None) -> int:
    """Number a new run, and put the thread first in listings even if the clock went back."""
    sql = "SELECT updated_at FROM threads WHERE owner = ? ORDER BY updated_at DESC LIMIT 1"
    [(latest,)] = tx.execute(sql, (thread.owner,))
    thread.updated_at = max(time.time(), latest + 1e-6)
    thread.agent, thread.person = thread.agent or agent, thread.person or person
    thread.turns += 1
    tx.execute(
        "UPDATE threads SET turns = ?, agent = ?, person = ?, updated_at = ?"
        " WHERE owner = ? AND id = ?",
        (thread.turns, thread.agent, thread.person, thread.updated_at, thread.owner, thread.id),
    )
    return thread.turns


def save_log(tx: Tx, thread: Thread) -> None:
    tx.execute(
        "UPDATE threads SET tail = ?, floor = ?, version = ? WHERE owner = ? AND id = ?",
        (thread.tail, thread.floor, thread.version, thread.owner, thread.id),
    )


def save_extra(tx: Tx, thread: Thread) -> None:
    sql = "UPDATE threads SET extra = ? WHERE owner = ? AND id = ?"
    tx.execute(sql, (dump(thread.extra), thread.owner, thread.id))


def delete(tx: Tx, thread: Thread) -> None:
    """Remove the thread and all that was stored for it."""
    its_runs = "SELECT id FROM runs WHERE owner = ? AND thread = ?"
    for table in ("steps", "events", "waits", "outbox"):
        sql = f"DELETE FROM {table} WHERE owner = ? AND run IN ({its_runs})"
        tx.execute(sql, (thread.owner, thread.owner, thread.id))
    for table in ("runs", "messages", "records"):
        tx.execute(f"DELETE FROM {table} WHERE owner = ? AND thread = ?", (thread.owner, thread.id))
    tx.execute("DELETE FROM threads WHERE owner = ? AND id = ?", (thread.owner, thread.id))


def _thread(row: Row) -> Thread:
    thread = Thread(*row[:-1])
    thread.extra = load(row[-1]) if row[-1] else None
    return thread
