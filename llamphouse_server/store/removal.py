"""Finding what is old, or one person's, and removing it. Triggers see to the rest."""

import time
from collections.abc import Iterator, Sequence

from llamphouse_server.domain.runs import RunKey
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store import messages, shared_approvals
from llamphouse_server.store.interface import Tx, dump, load

ThreadKey = tuple[str, str]

_ITS = "WHERE owner = ? AND thread = ?"
# A run is old once it has ended, and its messages are old with it, so that no turn is cut in two.
# One that never ended has been abandoned, or its thread would be left alone as busy.
_OLD_RUNS = f"FROM runs {_ITS} AND COALESCE(ended_at, created_at) < ?"
_OLD_MESSAGES = (
    f"FROM messages {_ITS} AND created_at < ? AND role != 'summary' AND NOT EXISTS (SELECT 1"
    " FROM runs WHERE owner = messages.owner AND id = messages.run AND ended_at >= ?)"
)
# A run's `request` is JSON, which this only sifts. The caller then reads it.
_MAY_NAME = "REPLACE(request, ?, '') != request"


def unkept(tx: Tx) -> list[RunKey]:
    """Of every owner. The kind is written out, since its index is for that one alone."""
    return tx.execute("SELECT owner, id FROM records WHERE kind = 'unkept'").fetchall()


def aged(tx: Tx, after: ThreadKey, before: float, limit: int) -> list[tuple[ThreadKey, bool]]:
    """A page of every owner's threads, each with whether it or its children may hold old things."""
    rows = tx.execute(
        "SELECT owner, id, parent, created_at, (SELECT created_at FROM messages"
        " WHERE owner = threads.owner AND thread = threads.id AND position > 0"
        " ORDER BY position LIMIT 1) FROM threads"
        " WHERE (owner, id) > (?, ?) ORDER BY owner, id LIMIT ?",
        (*after, limit),
    )
    # A branch begins with copies of messages that are older than it is.
    return [
        ((owner, id), not parent and min(made, first or made) < before)
        for owner, id, parent, made, first in rows
    ]


def old_runs(tx: Tx, thread: Thread, before: float, limit: int) -> list[str]:
    sql = f"SELECT id {_OLD_RUNS} ORDER BY turn LIMIT ?"
    return [id for (id,) in tx.execute(sql, (thread.owner, thread.id, before, limit))]


def old_messages(tx: Tx, thread: Thread, before: float, limit: int) -> list[int]:
    sql = f"SELECT position {_OLD_MESSAGES} ORDER BY position LIMIT ?"
    return [at for (at,) in tx.execute(sql, (thread.owner, thread.id, before, before, limit))]


def count_old(tx: Tx, thread: Thread, before: float) -> tuple[int, int]:
    """Runs and messages."""
    values = thread.owner, thread.id, before
    sql = f"SELECT (SELECT COUNT(*) {_OLD_RUNS}), (SELECT COUNT(*) {_OLD_MESSAGES})"
    [(runs, said)] = tx.execute(sql, (*values, *values, before))
    return runs, said


def count_all(tx: Tx, thread: Thread) -> tuple[int, int]:
    sql = (
        f"SELECT (SELECT COUNT(*) FROM runs {_ITS}),"
        f" (SELECT COUNT(*) FROM messages {_ITS} AND role != 'summary')"
    )
    [(runs, said)] = tx.execute(sql, (thread.owner, thread.id) * 2)
    return runs, said


def is_used_since(tx: Tx, thread: Thread, moment: float) -> bool:
    sql = (
        f"SELECT 1 WHERE EXISTS (SELECT 1 FROM runs {_ITS} AND ended_at >= ?)"
        f" OR EXISTS (SELECT 1 FROM messages {_ITS} AND created_at >= ?)"
    )
    values = thread.owner, thread.id, moment
    return thread.updated_at >= moment or bool(tx.execute(sql, values * 2).fetchone())


def is_busy(tx: Tx, thread: Thread, since: float) -> bool:
    """Whether a run waits for someone, or is unfinished and has shown life since then."""
    sql = (
        f"SELECT 1 FROM runs {_ITS} AND ended_at IS NULL AND (status = 'waiting'"
        " OR created_at >= ? OR lease_until >= ? OR EXISTS (SELECT 1 FROM waits"
        " WHERE owner = runs.owner AND run = runs.id AND deadline >= ?)) LIMIT 1"
    )
    since = min(since, time.time())  # A policy's clock may be ahead of the leases'.
    return bool(tx.execute(sql, (thread.owner, thread.id, since, since, since)).fetchone())


def threads_with(tx: Tx, owner: str, person: str) -> list[str]:
    """Those that may hold something of the person's. This reads all that the owner has."""
    sql = (
        "SELECT id FROM threads WHERE owner = ? AND person = ?"
        " UNION SELECT thread FROM messages WHERE owner = ? AND person = ?"
        f" UNION SELECT thread FROM runs WHERE owner = ? AND {_MAY_NAME} ORDER BY 1"
    )
    return [id for (id,) in tx.execute(sql, (owner, person, owner, person, owner, dump(person)))]


def runs_of(tx: Tx, thread: Thread, person: str) -> list[str]:
    sql = f"SELECT id, request FROM runs {_ITS} AND {_MAY_NAME}"
    rows = tx.execute(sql, (thread.owner, thread.id, dump(person)))
    return [id for id, request in rows if load(request)["ctx"]["from"]["id"] == person]


def messages_of(tx: Tx, thread: Thread, person: str, runs: Sequence[str]) -> list[int]:
    """What the person said and all else in their turns, also where a branch has copied those."""
    sql = f"SELECT position, run, person FROM messages {_ITS} AND role != 'summary'"
    rows = tx.execute(sql, (thread.owner, thread.id)).fetchall()
    turns = {*runs, *(run for _, run, who in rows if run and who == person)}
    return [position for position, run, who in rows if who == person or run in turns]


def led_by(tx: Tx, run: RunKey) -> list[str]:
    """The children that the engine started for it."""
    sql = "SELECT id FROM runs WHERE owner = ? AND parent = ? AND led = 1"
    return [id for (id,) in tx.execute(sql, run)]


def delete_runs(tx: Tx, owner: str, ids: Sequence[str]) -> None:
    for id in ids:
        its_waits = "SELECT id FROM waits WHERE owner = ? AND run = ?"
        sql = f"DELETE FROM records WHERE owner = ? AND kind = ? AND id IN ({its_waits})"
        tx.execute(sql, (owner, shared_approvals.KIND, owner, id))
        for table in ("steps", "events", "waits", "outbox"):
            tx.execute(f"DELETE FROM {table} WHERE owner = ? AND run = ?", (owner, id))
        tx.execute("DELETE FROM runs WHERE owner = ? AND id = ?", (owner, id))


def delete_messages(tx: Tx, thread: Thread, positions: Sequence[int]) -> None:
    """The summaries go too, since they may tell of those messages."""
    if positions:
        for position in positions:
            sql = f"DELETE FROM messages {_ITS} AND position = ?"
            tx.execute(sql, (thread.owner, thread.id, position))
        delete_summaries(tx, thread)


def delete_summaries(tx: Tx, thread: Thread) -> None:
    tx.execute(f"DELETE FROM messages {_ITS} AND role = 'summary'", (thread.owner, thread.id))
    messages.revise(tx, thread, (), 0)


def owners(tx: Tx) -> list[str]:
    """Those who have uploaded files."""
    return [owner for (owner,) in tx.execute("SELECT DISTINCT owner FROM uploads")]


def attachments(tx: Tx, owner: str) -> Iterator[tuple[str, int, str]]:
    """Each file that a message has: the thread, the position and the file's id."""
    sql = "SELECT thread, position, content FROM messages WHERE owner = ? AND content LIKE ?"
    for thread, position, content in tx.execute(sql, (owner, '%"attachments"%')):
        for each in load(content).get("extra", {}).get("attachments") or ():
            if isinstance(each, dict) and isinstance(each.get("file_id"), str):
                yield thread, position, each["file_id"]
