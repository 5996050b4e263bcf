"""Served runs that wait for a worker."""

from collections.abc import Collection

from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.store.interface import Tx

_QUEUED = "r.status = 'queued' AND r.local = 0 AND r.led = 0"
_FIRST_IN_LINE = (
    "NOT EXISTS (SELECT 1 FROM runs AS ahead WHERE ahead.owner = r.owner"
    " AND ahead.thread = r.thread AND ahead.turn > 0 AND ahead.turn < r.turn"
    " AND ahead.ended_at IS NULL)"
)

Agents = Collection[str] | None  # Those that a worker has; None stands for any.


def size(tx: Tx, owner: str) -> int:
    sql = "SELECT COUNT(*) FROM runs WHERE owner = ? AND status = 'queued'"
    [(count,)] = tx.execute(sql, (owner,))
    return int(count)


def allow_anywhere(tx: Tx, run: Run) -> None:
    tx.execute("UPDATE runs SET anywhere = 1 WHERE owner = ? AND id = ?", run.key)


def is_for(tx: Tx, key: RunKey, agents: Agents) -> bool:
    sql = f"SELECT 1 FROM runs AS r WHERE owner = ? AND id = ?{_among(agents)}"
    return bool(tx.execute(sql, (*key, *(agents or ()))).fetchone())


def owners(tx: Tx, agents: Agents) -> list[str]:
    """Those who may have a run to claim."""
    sql = f"SELECT DISTINCT owner FROM runs AS r WHERE {_QUEUED} AND worker IS NULL{_among(agents)}"
    return [owner for (owner,) in tx.execute(sql, tuple(agents or ()))]


def oldest(tx: Tx, owner: str, agents: Agents, most: int) -> list[RunKey]:
    return _lock(tx, "r.owner = ? AND r.worker IS NULL", owner, agents, most)


def slotless(tx: Tx, worker: str, agents: Agents, most: int) -> list[RunKey]:
    """Those that a running tool waits for, and those that are kept for `worker`."""
    which = "(r.parent IS NOT NULL OR r.worker IS NOT NULL) AND (r.worker IS NULL OR r.worker = ?)"
    return _lock(tx, which, worker, agents, most)


def _lock(tx: Tx, which: str, value: str, agents: Agents, most: int) -> list[RunKey]:
    """Their threads are locked. One that another worker has locked is passed over."""
    rows = tx.execute(
        "SELECT r.owner, r.id FROM runs AS r CROSS JOIN threads AS t"
        f" WHERE t.owner = r.owner AND t.id = r.thread AND {_QUEUED} AND {which}{_among(agents)}"
        f" AND {_FIRST_IN_LINE} ORDER BY r.created_at LIMIT ?"
        f"{tx.for_update and f'{tx.for_update} OF t SKIP LOCKED'}",
        (value, *(agents or ()), most),
    )
    return [(owner, id) for owner, id in rows]


def _among(agents: Agents) -> str:
    if agents is None:
        return ""
    return f" AND (r.anywhere = 1 OR r.agent IN ({', '.join('?' * len(agents))}))"
