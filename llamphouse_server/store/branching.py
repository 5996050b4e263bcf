"""Copying a thread's log inside the database, which is many times quicker than reading it."""

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store import messages, threads
from llamphouse_server.store.interface import Tx


def copy(tx: Tx, source: Thread, end: int, empty: Thread) -> None:
    """Up to the position `end`. The positions stay, since summaries name them."""
    tx.execute(
        "INSERT INTO messages SELECT owner, ?, position, id, run, person, role, withheld,"
        " created_at, content FROM messages WHERE owner = ? AND thread = ?"
        " AND position > 0 AND position <= ? ORDER BY position",
        (empty.id, source.owner, source.id, end),
    )
    empty.tail, empty.floor = end, source.floor if end == source.tail else 0
    threads.save_log(tx, empty)


def with_calls(tx: Tx, thread: Thread) -> list[Message]:
    """Those that may have calls which no protocol has named yet."""
    sql = f"{messages.SELECT} AND role = 'assistant' AND content LIKE ? AND content NOT LIKE ?"
    rows = tx.execute(sql, (thread.owner, thread.id, '%"calls":%', '%"call_ids":%'))
    return list(map(messages.from_row, rows))
