"""The approvals that members have shown to the operators. Each goes when its chat does."""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.store import records
from llamphouse_server.store.interface import Tx, load

KIND = "shared approval"
_WAITING = (
    "FROM waits w CROSS JOIN records r WHERE w.status = 'pending' AND w.deadline > ?"
    f" AND r.owner = w.owner AND r.kind = '{KIND}' AND r.id = w.id"
)


class Shared(NamedTuple):
    """All that an operator learns of a member's chat."""

    id: str
    member: str
    agent: str
    tool: str
    args: Json


def add(tx: Tx, owner: str, thread: str, shared: Shared) -> None:
    records.put(tx, owner, KIND, shared.id, shared._asdict(), thread)


def ids_of(tx: Tx, owner: str, now: float) -> list[str]:
    return [id for (id,) in tx.execute(f"SELECT w.id {_WAITING} AND w.owner = ?", (now, owner))]


def waiting(tx: Tx, now: float, most: int) -> list[Shared]:
    """Of every member, the most urgent first."""
    tx.widen()
    rows = tx.execute(f"SELECT r.content {_WAITING} ORDER BY w.deadline LIMIT ?", (now, most))
    return [Shared(**load(content)) for (content,) in rows]


def count(tx: Tx, now: float) -> int:
    tx.widen()
    [(found,)] = tx.execute(f"SELECT COUNT(*) {_WAITING}", (now,))
    return int(found)


def owner_of(tx: Tx, id: str, now: float) -> str | None:
    tx.widen()
    row = tx.execute(f"SELECT w.owner {_WAITING} AND w.id = ?", (now, id)).fetchone()
    return row[0] if row else None
