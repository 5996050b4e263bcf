"""What the operator sees across owners. Members' chats are counted, and never listed."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import MEMBER
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store import messages, runs, threads
from llamphouse_server.store.interface import Row, Tx, load

_LISTED = f"substr(owner, 1, {len(MEMBER)}) != '{MEMBER}'"
_PENDING = "FROM waits WHERE status = 'pending' AND deadline > ? AND kind = 'approval'"

Place = tuple[float, str]  # In a listing: a time and an id.


class Filter(NamedTuple):
    owner: str | None = None
    agent: str | None = None
    status: str | None = None
    text: str | None = None
    before: Place | None = None


class Ended(NamedTuple):
    at: float
    id: str
    owner: str
    agent: str
    status: str
    created_at: float
    setup: str
    result: str
    last_answer: str | None  # The data of its last model step.
    leader: str | None  # The agent of the run that led it.


def recent_runs(tx: Tx, wanted: Filter, most: int, *, ended: bool) -> list[Run]:
    """Ended runs by when they ended, and others by when they began."""
    time, which = ("ended_at", "NOT NULL") if ended else ("created_at", "NULL")
    where, values = _where(wanted, time, ["id"])
    sql = (
        f"SELECT owner, id FROM runs WHERE ended_at IS {which} AND {where}"
        f" ORDER BY {time} DESC, id DESC LIMIT ?"
    )
    return _each_run(tx, _of_everyone(tx, sql, *values, most))


def recent_threads(tx: Tx, wanted: Filter, most: int) -> list[Thread]:
    where, values = _where(wanted, "updated_at", ["name", "person", "id"])
    sql = (
        f"SELECT owner, id FROM threads WHERE parent IS NULL AND {where}"
        " ORDER BY updated_at DESC, id DESC LIMIT ?"
    )
    found = (threads.get(tx, *key) for key in _of_everyone(tx, sql, *values, most))
    return list(filter(None, found))


def _where(wanted: Filter, time: str, searched: Sequence[str]) -> tuple[str, list[Any]]:
    terms, values = [_LISTED], list[Any]()
    for column in ("owner", "agent", "status"):
        if value := getattr(wanted, column):
            terms.append(f"{column} = ?")
            values.append(value)
    if wanted.text:
        plain = wanted.text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        likes = (f"LOWER({column}) LIKE LOWER(?) ESCAPE '!'" for column in searched)
        terms.append(f"({' OR '.join(likes)})")
        values += [f"%{plain}%"] * len(searched)
    if wanted.before:
        terms.append(f"({time}, id) < (?, ?)")
        values += wanted.before
    return " AND ".join(terms), values


def runs_of(tx: Tx, thread: Thread, most: int) -> list[Run]:
    """The latest first."""
    sql = (
        "SELECT owner, id FROM runs WHERE owner = ? AND thread = ? AND turn > 0"
        " ORDER BY turn DESC LIMIT ?"
    )
    return _each_run(tx, tx.execute(sql, (thread.owner, thread.id, most)).fetchall())


def children_of(tx: Tx, run: Run, most: int) -> list[Run]:
    sql = "SELECT owner, id FROM runs WHERE owner = ? AND parent = ? ORDER BY created_at LIMIT ?"
    return _each_run(tx, tx.execute(sql, (*run.key, most)).fetchall())


def asked_in(tx: Tx, run: Run) -> list[Message]:
    """What the user said in the run's turn, or will say once it comes."""
    sql = f"{messages.SELECT} AND run = ? AND role = 'user' ORDER BY ABS(position)"
    found = map(messages.from_row, tx.execute(sql, (run.owner, run.thread, run.id)))
    return [message for message in found if not message.internal]


def approvals(tx: Tx, now: float, most: int) -> list[Row]:
    """The owner and the question of each, the most urgent first."""
    sql = f"SELECT owner, question {_PENDING} AND {_LISTED} ORDER BY deadline LIMIT ?"
    return [(owner, load(question)) for owner, question in _of_everyone(tx, sql, now, most)]


def count_approvals(tx: Tx, now: float) -> tuple[int, int]:
    """Those that are listed, and members'."""
    sql = f"SELECT COUNT(CASE WHEN {_LISTED} THEN 1 END), COUNT(*) {_PENDING}"
    [(listed, every)] = _of_everyone(tx, sql, now)
    return listed, every - listed


def count_waiting(tx: Tx) -> int:
    sql = "SELECT COUNT(*) FROM runs WHERE ended_at IS NULL AND status = 'waiting'"
    return int(_of_everyone(tx, sql)[0][0])


def ended_after(tx: Tx, place: Place, most: int) -> list[Ended]:
    sql = (
        "SELECT ended_at, id, owner, agent, status, created_at, setup, result,"
        " (SELECT data FROM steps s WHERE s.owner = r.owner AND s.run = r.id"
        "  AND s.kind = 'model' ORDER BY number DESC LIMIT 1),"
        " CASE WHEN led = 1 THEN"
        "  (SELECT agent FROM runs p WHERE p.owner = r.owner AND p.id = r.parent) END"
        " FROM runs r WHERE ended_at IS NOT NULL AND (ended_at, id) > (?, ?)"
        " ORDER BY ended_at, id LIMIT ?"
    )
    return list(map(Ended._make, _of_everyone(tx, sql, *place, most)))


def led_results(tx: Tx, since: float, until: float) -> list[Row]:
    """Owner, parent and result of each child that was led by a run that ended in this time."""
    sql = (
        "SELECT c.owner, c.parent, c.result FROM runs r CROSS JOIN runs c"
        " WHERE r.ended_at BETWEEN ? AND ? AND c.owner = r.owner AND c.parent = r.id AND c.led = 1"
    )
    return _of_everyone(tx, sql, since, until)


def first_model(tx: Tx, owner: str, setup: str) -> str:
    sql = "SELECT content FROM setups WHERE owner = ? AND id = ?"
    [(content,)] = tx.execute(sql, (owner, setup))
    return str(next(iter(load(content)["prompts"])))


def _of_everyone(tx: Tx, sql: str, *values: object) -> list[Row]:
    tx.widen()
    return tx.execute(sql, values).fetchall()


def _each_run(tx: Tx, keys: Iterable[Row]) -> list[Run]:
    return list(filter(None, (runs.get(tx, *key) for key in keys)))
