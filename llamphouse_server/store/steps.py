"""A run's journal."""

from llamphouse_server.domain.runs import Run, Step
from llamphouse_server.store.interface import Tx, dump, load


def save(tx: Tx, run: Run, step: Step) -> None:
    key, number, kind, status, data, started_at, ended_at = step
    tx.execute(
        "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (owner, run, key)"
        " DO UPDATE SET status = excluded.status, started_at = excluded.started_at,"
        " ended_at = excluded.ended_at, data = excluded.data",
        (*run.key, key, number, kind, status, started_at, ended_at, dump(data)),
    )


def of(tx: Tx, run: Run) -> list[Step]:
    rows = tx.execute(
        "SELECT key, number, kind, status, data, started_at, ended_at"
        " FROM steps WHERE owner = ? AND run = ? ORDER BY number",
        run.key,
    )
    return [Step._make((*row[:4], load(row[4]), *row[5:])) for row in rows]
