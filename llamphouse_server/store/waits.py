"""What runs are waiting for, and the answers."""

from collections.abc import Sequence

from llamphouse_server.domain.runs import Run, Wait
from llamphouse_server.store.interface import Row, Tx, dump, load

_SELECT = "SELECT owner, id, run, step, kind, status, question, answer, deadline FROM waits"


def save(tx: Tx, wait: Wait) -> None:
    tx.execute(
        "INSERT INTO waits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (owner, id)"
        " DO UPDATE SET status = excluded.status, answer = excluded.answer",
        (*wait[:6], wait.deadline, dump(wait.question), dump(wait.answer)),
    )


def get(tx: Tx, owner: str, id: str) -> Wait | None:
    row = tx.execute(f"{_SELECT} WHERE owner = ? AND id = ?", (owner, id)).fetchone()
    return _wait(row) if row else None


def of(tx: Tx, run: Run, steps: Sequence[str] = ()) -> dict[str, Wait]:
    """By the key of the step that waits. Name the `steps`, as old answers may be many and long."""
    only = f" AND step IN ({', '.join('?' * len(steps))})" if steps else ""
    rows = tx.execute(f"{_SELECT} WHERE owner = ? AND run = ?{only}", (*run.key, *steps))
    return {wait.step: wait for wait in map(_wait, rows)}


def pending(tx: Tx, run: Run) -> list[Wait]:
    sql = f"{_SELECT} WHERE owner = ? AND run = ? AND status = 'pending'"
    return list(map(_wait, tx.execute(sql, run.key)))


def approvals(tx: Tx, owner: str, now: float) -> list[Wait]:
    sql = (
        f"{_SELECT} WHERE status = 'pending' AND deadline > ? AND owner = ? AND kind = 'approval'"
        " ORDER BY deadline"
    )
    return list(map(_wait, tx.execute(sql, (now, owner))))


def overdue(tx: Tx, now: float) -> list[Wait]:
    """Of every owner."""
    sql = f"{_SELECT} WHERE status = 'pending' AND deadline <= ?"
    return list(map(_wait, tx.execute(sql, (now,))))


def _wait(row: Row) -> Wait:
    return Wait._make((*row[:6], load(row[6]), load(row[7]), row[8]))
