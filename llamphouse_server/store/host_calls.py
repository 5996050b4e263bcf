"""Calls on their way between a run and an app that is attached to another process."""

from typing import Any, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.runs import Run, RunKey
from llamphouse_server.store.interface import Tx, dump, load

# Once its run has been cancelled or has changed hands, a call must not start.
_WANTED = (
    "EXISTS (SELECT 1 FROM runs WHERE runs.owner = host_calls.owner AND runs.id = host_calls.run"
    " AND runs.fence = host_calls.fence AND runs.status = 'running')"
)


class Offered(NamedTuple):
    request: Json
    idempotent: bool


class State(NamedTuple):
    agent: str
    claimed: bool
    answer: list[Any] | None


def offer(tx: Tx, run: Run, call: Offered) -> None:
    request, root = call.request, run.root
    tx.execute(
        "INSERT INTO host_calls VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, NULL)",
        (
            *(run.owner, request["call_id"], run.id, run.fence, root["run"], root["agent"]),
            *(int(call.idempotent), dump(request)),
        ),
    )


def unclaimed(tx: Tx, root: RunKey) -> list[Offered]:
    sql = "SELECT request, idempotent FROM host_calls WHERE owner = ? AND root = ? AND claimed = 0"
    rows = tx.execute(f"{sql} AND {_WANTED}", root)
    return [Offered(load(request), bool(idempotent)) for request, idempotent in rows]


def claim(tx: Tx, owner: str, id: str) -> bool:
    sql = "UPDATE host_calls SET claimed = 1 WHERE owner = ? AND id = ? AND claimed = 0"
    return bool(tx.execute(f"{sql} AND {_WANTED}", (owner, id)).rowcount)


def state(tx: Tx, owner: str, id: str, *, lock: bool = False) -> State | None:
    sql = "SELECT agent, claimed, answer FROM host_calls WHERE owner = ? AND id = ?"
    row = tx.execute(sql + tx.for_update * lock, (owner, id)).fetchone()
    return State(row[0], bool(row[1]), row[2] and load(row[2])) if row else None


def answer(tx: Tx, owner: str, id: str, content: list[Any]) -> bool:
    """The first answer holds."""
    sql = "UPDATE host_calls SET answer = ? WHERE owner = ? AND id = ? AND answer IS NULL"
    return bool(tx.execute(sql, (dump(content), owner, id)).rowcount)


def withdraw(tx: Tx, owner: str, id: str) -> State | None:
    """Gives the call as it was last: nobody can claim or answer it after this."""
    last = state(tx, owner, id, lock=True)
    tx.execute("DELETE FROM host_calls WHERE owner = ? AND id = ?", (owner, id))
    return last
