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


def delete_messages(tx: Tx, thread: Thread, run: Run) -> None:
    """The summaries go too, since they may tell of those messages."""
    sql = "DELETE FROM messages WHERE owner = ? AND thread = ? AND (run = ? OR role = 'summary')"
    tx.execute(sql, (thread.owner, thread.id, run.id))
    messages.revise(tx, thread, (), 0)
