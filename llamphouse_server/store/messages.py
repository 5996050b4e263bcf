"""A thread's log. Its order is that of writing, never that of the clock."""

import json
import time
from collections.abc import Iterable, Sequence

from llamphouse.wire.ids import new_id
from llamphouse_server.domain.messages import Call, Image, Message
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store import threads
from llamphouse_server.store.interface import Row, Tx, dump

# These go into the `content` column, each only when it is set.
_CONTENT = (
    *("text", "images", "calls", "echo", "call_id", "tool", "failed"),
    *("extra", "agent", "internal", "covers", "keeps"),
)
SELECT = (
    "SELECT position, id, run, person, role, withheld, created_at, content"
    " FROM messages WHERE owner = ? AND thread = ?"
)
_decode = json.JSONDecoder().raw_decode  # `loads` spends longer on white space than on a message.


def append(tx: Tx, thread: Thread, messages: Sequence[Message]) -> None:
    for message in messages:
        thread.tail += 1
        message.position = thread.tail
        _insert(tx, thread, message)
    threads.save_log(tx, thread)


def hold(tx: Tx, thread: Thread, messages: Sequence[Message]) -> None:
    """Store the messages of a run that has to wait. Until its turn they lie below position 0."""
    sql = "SELECT MIN(position) FROM messages WHERE owner = ? AND thread = ?"
    [(lowest,)] = tx.execute(sql, (thread.owner, thread.id))
    for depth, message in enumerate(messages, 1):
        message.position = min(lowest or 0, 0) - depth
        _insert(tx, thread, message)


def take_held(tx: Tx, thread: Thread, run: str) -> list[Message]:
    """Remove a run's held messages, for the caller to append."""
    where, values = "position < 0 AND run = ?", (thread.owner, thread.id, run)
    sql = f"{SELECT} AND {where} ORDER BY position DESC"
    held = [from_row(row) for row in tx.execute(sql, values)]
    tx.execute(f"DELETE FROM messages WHERE owner = ? AND thread = ? AND {where}", values)
    return held


def after(tx: Tx, thread: Thread, position: int) -> list[Message]:
    sql = f"{SELECT} AND position > ? AND position <= ? ORDER BY position"
    return list(map(from_row, tx.execute(sql, (thread.owner, thread.id, position, thread.tail))))


def revise(tx: Tx, thread: Thread, withheld: Iterable[int], floor: int) -> None:
    """Change what models are shown. People can still read everything."""
    thread.floor, thread.version = floor, thread.version + 1
    threads.save_log(tx, thread)
    for position in withheld:
        tx.execute(
            "UPDATE messages SET withheld = 1 WHERE owner = ? AND thread = ? AND position = ?",
            (thread.owner, thread.id, position),
        )


def get(tx: Tx, thread: Thread, id: str) -> Message | None:
    sql = f"{SELECT} AND position > 0 AND id = ? ORDER BY position DESC LIMIT 1"
    row = tx.execute(sql, (thread.owner, thread.id, id)).fetchone()
    return from_row(row) if row else None


def change(tx: Tx, thread: Thread, message: Message) -> None:
    sql = "UPDATE messages SET content = ? WHERE owner = ? AND thread = ? AND position = ?"
    tx.execute(sql, (_content(message), thread.owner, thread.id, message.position))
    revise(tx, thread, (), thread.floor)


def _insert(tx: Tx, thread: Thread, message: Message) -> None:
    message.id = message.id or new_id("msg")
    message.created_at = message.created_at or time.time()
    tx.execute(
        "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(thread.owner, thread.id, message.position, message.id, message.run),
            *(message.person, message.role, int(message.withheld), message.created_at),
            _content(message),
        ),
    )


def _content(message: Message) -> str:
    return dump({name: value for name in _CONTENT if (value := getattr(message, name))})


def from_row(row: Row) -> Message:
    position, id, run, person, role, withheld, created_at, stored = row
    message = Message(role, **_decode(stored)[0])
    message.id, message.run, message.person = id, run, person
    message.position, message.created_at, message.withheld = position, created_at, bool(withheld)
    if message.images or message.calls:
        message.images = tuple(Image(*each) for each in message.images)
        message.calls = tuple(map(Call._make, message.calls))
    return message
