"""One run's share of its thread: where it ends, and removing it."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store import messages
from llamphouse_server.store.interface import Tx, load


def end(tx: Tx, run: Run) -> int:
    """The position of the run's last message, or 0."""
    sql = (
        "SELECT position FROM messages WHERE owner = ? AND thread = ? AND run = ?"
        " AND position > 0 ORDER BY position DESC LIMIT 1"
    )
    row = tx.execute(sql, (run.owner, run.thread, run.id)).fetchone()
    return int(row[0]) if row else 0


def withheld(tx: Tx, thread: Thread, up_to: int) -> list[Json]:
    """The content of the messages that no model is sent."""
    sql = (
        "SELECT content FROM messages WHERE owner = ? AND thread = ? AND withheld = 1"
        " AND position > 0 AND position <= ? ORDER BY position"
    )
    return [load(content) for (content,) in tx.execute(sql, (thread.owner, thread.id, up_to))]


def count(tx: Tx, thread: Thread) -> int:
    sql = "SELECT COUNT(*) FROM runs WHERE owner = ? AND thread = ? AND turn > 0"
    [(found,)] = tx.execute(sql, (thread.owner, thread.id))
    return int(found)


def delete_run(tx: Tx, run: Run) -> None:
    """With its children on the same thread."""
    sql = "SELECT id FROM runs WHERE owner = ? AND parent = ? AND thread = ? AND turn = 0"
    ids = [run.id]
    for id in ids:
        ids += [child for (child,) in tx.execute(sql, (run.owner, id, run.thread))]
        for table in ("steps", "events", "waits", "outbox"):
            tx.execute(f"DELETE FROM {table} WHERE owner = ? AND run = ?", (run.owner, id))
        tx.execute("DELETE FROM runs WHERE owner = ? AND id = ?", (run.owner, id))


def delete_messages(tx: Tx, thread: Thread, run: Run) -> None:
    """The summaries go too, since they may tell of those messages."""
    sql = "DELETE FROM messages WHERE owner = ? AND thread = ? AND (run = ? OR role = 'summary')"
    tx.execute(sql, (thread.owner, thread.id, run.id))
    messages.revise(tx, thread, (), 0)


def marked(tx: Tx, owner: str, kind: str, before: float) -> list[str]:
    """The runs made before then that have a record of this kind under their id."""
    sql = (
        "SELECT id FROM records WHERE owner = ? AND kind = ? AND (SELECT created_at FROM runs"
        " WHERE runs.owner = records.owner AND runs.id = records.id) < ?"
    )
    return [id for (id,) in tx.execute(sql, (owner, kind, before))]


def delete_setups(tx: Tx, thread: Thread, naming: str) -> None:
    """Of those that the thread's runs have, each that holds this id."""
    tx.execute(
        "DELETE FROM setups WHERE owner = ? AND content LIKE ?"
        " AND id IN (SELECT setup FROM runs WHERE owner = ? AND thread = ?)",
        (thread.owner, f"%{naming}%", thread.owner, thread.id),
    )
