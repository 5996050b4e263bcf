"""Runs as A2A lists them: by the time of their latest status, newest first."""

from collections.abc import Collection
from typing import Any, NamedTuple

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.messages import SELECT, from_row

_TIME = "COALESCE(ended_at, created_at)"
_IN_STATE = {
    "submitted": "status = 'queued' AND fence = 0",
    "working": "status IN ('queued', 'running') AND fence > 0",
    "input-required": "status = 'waiting'",
    "auth-required": "1 = 0",
    "completed": "status = 'completed'",
    "canceled": "status = 'cancelled'",
    "failed": "status = 'failed' AND result NOT LIKE ?",
    "rejected": "status = 'failed' AND result LIKE ?",
}
Place = tuple[float, str]  # A run's time and id.


class Wanted(NamedTuple):
    owner: str
    agents: Collection[str] | None
    context: str | None  # A thread's id or name.
    state: str | None
    since: float | None


def count(tx: Tx, wanted: Wanted) -> int:
    where, values = _where(wanted)
    [(total,)] = tx.execute(f"SELECT COUNT(*) FROM runs WHERE {where}", values)
    return int(total)


def page(tx: Tx, wanted: Wanted, after: Place | None, limit: int) -> list[Place]:
    where, values = _where(wanted)
    if after:
        where, values = f"{where} AND ({_TIME}, id) < (?, ?)", [*values, *after]
    sql = f"SELECT {_TIME}, id FROM runs WHERE {where} ORDER BY 1 DESC, 2 DESC LIMIT ?"
    return [(at, id) for at, id in tx.execute(sql, [*values, limit])]


def messages_of(tx: Tx, run: Run) -> list[Message]:
    """Those that still wait for the run's turn too."""
    sql = f"{SELECT} AND run = ? ORDER BY ABS(position)"
    return list(map(from_row, tx.execute(sql, (run.owner, run.thread, run.id))))


def _where(wanted: Wanted) -> tuple[str, list[Any]]:
    tests = ["owner = ? AND led = 0 AND status != 'merged'"]
    values: list[Any] = [wanted.owner]
    if wanted.agents is not None:
        tests.append(f"agent IN ({'?, ' * len(wanted.agents)}NULL)")
        values += wanted.agents
    if wanted.context:
        tests.append("thread IN (SELECT id FROM threads WHERE owner = ? AND ? IN (id, name))")
        values += wanted.owner, wanted.context
    if wanted.state:
        tests.append(_IN_STATE[wanted.state])
        values += ['%"code":"rejected","status":%'] * tests[-1].count("?")
    if wanted.since:
        tests.append(f"{_TIME} >= ?")
        values.append(wanted.since)
    return " AND ".join(tests), values
