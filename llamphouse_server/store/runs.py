"""Runs, and the setups that they were started with."""

from operator import attrgetter

from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.runs import Hold, Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store.interface import Row, Tx, dump, load

_FIXED = (
    *("owner", "id", "thread", "turn", "agent", "parent", "setup"),
    *("idempotency_key", "fingerprint", "created_at", "deadline"),
)
_CHANGING = ("status", "worker", "lease_until", "fence", "recoveries", "seq", "ended_at")
_PLAIN = _FIXED + _CHANGING
_COLUMNS = ", ".join((*_PLAIN, "local", "led", "request", "result"))
_plain, _changing = attrgetter(*_PLAIN), attrgetter(*_CHANGING)

_SELECT = f"SELECT {_COLUMNS} FROM runs WHERE owner = ?"
_INSERT = f"INSERT INTO runs ({_COLUMNS}) VALUES ({'?, ' * len(_PLAIN)}?, ?, ?, ?)"
_SAVE = f"UPDATE runs SET {' = ?, '.join(_CHANGING)} = ?, result = ? WHERE owner = ? AND id = ?"
_HOLDS = f"SELECT {', '.join(Hold._fields)} FROM runs WHERE ended_at IS NULL"


def insert(tx: Tx, run: Run) -> None:
    flags = int(run.local), int(run.led)
    tx.execute(_INSERT, (*_plain(run), *flags, dump(run.request), dump(run.result)))


def save(tx: Tx, run: Run) -> None:
    tx.execute(_SAVE, (*_changing(run), dump(run.result), *run.key))


def save_progress(tx: Tx, run: Run) -> None:
    """All that a running run changes by itself. Unlike `save`, it touches no index."""
    sql = "UPDATE runs SET result = ?, recoveries = ?, lease_until = ? WHERE owner = ? AND id = ?"
    tx.execute(sql, (dump(run.result), run.recoveries, run.lease_until, *run.key))


def get(tx: Tx, owner: str, id: str) -> Run | None:
    row = tx.execute(f"{_SELECT} AND id = ?", (owner, id)).fetchone()
    return _run(row) if row else None


def by_idempotency_key(tx: Tx, owner: str, key: str) -> Run | None:
    row = tx.execute(f"{_SELECT} AND idempotency_key = ?", (owner, key)).fetchone()
    return _run(row) if row else None


def merged_into(tx: Tx, run: Run) -> list[Run]:
    sql = f"{_SELECT} AND thread = ? AND turn > ? AND status = 'merged'"
    later = map(_run, tx.execute(sql, (run.owner, run.thread, run.turn)))
    return [other for other in later if other.result["merged_into"] == run.id]


def unfinished_children(tx: Tx, run: Run) -> list[Hold]:
    sql = f"{_HOLDS} AND owner = ? AND parent = ?"
    return list(map(Hold._make, tx.execute(sql, run.key)))


def line(tx: Tx, thread: Thread) -> list[Hold]:
    """The thread's unfinished runs, in the order of their turns."""
    sql = f"{_HOLDS} AND owner = ? AND thread = ? AND turn > 0 ORDER BY turn"
    return list(map(Hold._make, tx.execute(sql, (thread.owner, thread.id))))


def needing_a_worker(tx: Tx) -> list[Hold]:
    """Every owner's queued and running runs, thread by thread."""
    sql = f"{_HOLDS} AND status != 'waiting' ORDER BY owner, thread, turn"
    return list(map(Hold._make, tx.execute(sql)))


def set_lease(tx: Tx, worker: str, until: float) -> None:
    tx.widen()
    sql = "UPDATE runs SET lease_until = ? WHERE ended_at IS NULL AND worker = ?"
    tx.execute(sql, (until, worker))


def save_request(tx: Tx, run: Run) -> None:
    sql = "UPDATE runs SET request = ? WHERE owner = ? AND id = ?"
    tx.execute(sql, (dump(run.request), *run.key))


def set_deadline(tx: Tx, run: Run) -> None:
    tx.execute("UPDATE runs SET deadline = ? WHERE owner = ? AND id = ?", (run.deadline, *run.key))


def release(tx: Tx, worker: str) -> None:
    """Hand on a stopping worker's runs. Being queued again, they do not count as crashed."""
    tx.widen()
    sql = (
        "UPDATE runs SET worker = NULL, status = REPLACE(status, 'running', 'queued')"
        " WHERE ended_at IS NULL AND worker = ?"
    )
    tx.execute(sql, (worker,))


def keep_setup(tx: Tx, owner: str, id: str, content: str) -> None:
    """A trigger deletes a setup with its last run, in any process, so ask the store each time."""
    if tx.dialect == "postgres":  # Keeps that trigger off until the new run is committed.
        tx.execute("SELECT pg_advisory_xact_lock_shared(hashtextextended(?, 0))", (id + owner,))
    if not tx.execute("SELECT 1 FROM setups WHERE owner = ? AND id = ?", (owner, id)).fetchone():
        sql = "INSERT INTO setups VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        tx.execute(sql, (owner, id, content))


def setup_of(tx: Tx, run: Run) -> str:
    sql = "SELECT content FROM setups WHERE owner = ? AND id = ?"
    if not (row := tx.execute(sql, (run.owner, run.setup)).fetchone()):
        raise NotFound(f"there is no run '{run.id}'")  # It has just been deleted.
    return str(row[0])


def _run(row: Row) -> Run:
    *plain, local, led, request, result = row
    return Run(
        **dict(zip(_PLAIN, plain, strict=True)),
        local=bool(local),
        led=bool(led),
        request=load(request),
        result=load(result),
    )
