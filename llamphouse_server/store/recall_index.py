"""The word index over messages: what is due, adding it, and which entries have some words.

Storing a message does nothing here. Triggers remove an entry with its message.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from llamphouse_server.store.interface import Tx
from llamphouse_server.store.planning import plan_for_each_word

MOST_MESSAGES = 250
MOST_CHARACTERS = 200_000

_KEY = "owner, thread, position"
_SAID = "m.role IN ('user', 'assistant') AND m.position > 0 AND t.parent IS NULL"
_DUE = (
    f"SELECT m.owner, m.thread, m.position, m.person, CASE WHEN {_SAID} THEN m.content END,"
    " (SELECT request FROM runs WHERE runs.owner = m.owner AND runs.id = m.run"
    " AND m.role = 'assistant'), t.agent"
)
_THREAD = "LEFT JOIN threads t ON t.owner = m.owner AND t.id = m.thread"
_MARKED = f"recall_marks CROSS JOIN messages m USING ({_KEY})"


class Due(NamedTuple):
    owner: str
    thread: str
    position: int
    person: str | None
    content: str | None  # None unless it is part of a conversation.
    request: str | None  # That of the run which it answers.
    agent: str | None  # Its thread's.


class Entry(NamedTuple):
    person: str
    words: str  # Letters and digits, with spaces between.


def due(tx: Tx) -> tuple[list[Due], bool]:
    """The next batch, of every owner, and whether more may follow."""
    tx.widen()
    if tx.dialect == "postgres":
        return _batch(tx, f"messages m {_THREAD} WHERE NOT m.indexed ORDER BY m.created_at")
    changed, _ = _changed(tx)
    return (changed, True) if changed else _new(tx)


def add(tx: Tx, entries: Mapping[Due, Entry | None]) -> int:
    """Mark those that are still due and unchanged, and say how many were."""
    tx.widen()
    return (_add_postgres if tx.dialect == "postgres" else _add_sqlite)(tx, entries)


def last_id(tx: Tx) -> int:
    sql = f"SELECT {_id(tx)} FROM recall_{tx.dialect}_words ORDER BY 1 DESC LIMIT 1"
    return int((tx.execute(sql).fetchone() or (0,))[0])


def newest(tx: Tx, queries: Sequence[str], most: int) -> list[list[int]]:
    """For each query the ids of its newest matches. Neither database looks further than that."""
    match = "words @@ ?::tsquery" if tx.dialect == "postgres" else "recall_sqlite_words MATCH ?"
    plan_for_each_word(tx)
    source = f"recall_{tx.dialect}_words"
    sql = f"SELECT {_id(tx)} FROM {source} WHERE {match} ORDER BY 1 DESC LIMIT {most}"
    answers = [tx.execute(sql, (query,)) for query in queries]
    return [[id for (id,) in answer] for answer in answers]


def _id(tx: Tx) -> str:
    return "id" if tx.dialect == "postgres" else "rowid"


def _batch(tx: Tx, source: str) -> tuple[list[Due], bool]:
    batch, size = [], 0
    for row in tx.execute(f"{_DUE} FROM {source} LIMIT {MOST_MESSAGES}"):
        batch.append(message := Due(*row))
        if (size := size + len(message.content or "")) > MOST_CHARACTERS:
            return batch, True
    return batch, len(batch) == MOST_MESSAGES


def _changed(tx: Tx) -> tuple[list[Due], bool]:
    return _batch(tx, f"{_MARKED} {_THREAD} WHERE mark = 0")


def _new(tx: Tx) -> tuple[list[Due], bool]:
    reached = f"COALESCE((SELECT m.rowid FROM {_MARKED} WHERE mark = 1), 0)"
    return _batch(tx, f"messages m {_THREAD} WHERE m.rowid > {reached} ORDER BY m.rowid")


def _add_sqlite(tx: Tx, entries: Mapping[Due, Entry | None]) -> int:
    changed, _ = _changed(tx)
    done, words = [], []
    for message in changed or _new(tx)[0]:
        if message not in entries:
            break
        done.append(message[:3])
        if entry := entries[message]:
            sql = "INSERT OR IGNORE INTO recall_sqlite VALUES (NULL, ?, ?, ?, ?)"
            if tx.execute(sql, (*message[:3], entry.person)).rowcount:
                [(id,)] = tx.execute("SELECT last_insert_rowid()")
                words.append((id, entry.words))
    for row in words:
        tx.execute("INSERT INTO recall_sqlite_words (rowid, words) VALUES (?, ?)", row)
    if changed:
        for key in done:
            tx.execute(f"DELETE FROM recall_marks WHERE (mark, {_KEY}) = (0, ?, ?, ?)", key)
    elif done:
        tx.execute("DELETE FROM recall_marks WHERE mark = 1")
        tx.execute("INSERT INTO recall_marks VALUES (1, ?, ?, ?)", done[-1])
    return len(done)


def _add_postgres(tx: Tx, entries: Mapping[Due, Entry | None]) -> int:
    """It waits for no lock, so it need not take the threads' first."""
    # The cast keeps the planner from scanning all that is due for each row.
    sql = (
        "WITH marked AS (UPDATE messages SET indexed = true WHERE ctid = (SELECT ctid FROM messages"
        f" WHERE ({_KEY}) = (?, ?, ?) AND indexed::integer = 0 AND content = COALESCE(?, content)"
        " AND ?::text IS NOT DISTINCT FROM (SELECT agent FROM threads t"
        " WHERE t.owner = messages.owner AND t.id = messages.thread)"
        f" FOR UPDATE SKIP LOCKED) RETURNING {_KEY}),"
        f" entry AS (INSERT INTO recall_postgres ({_KEY}, person) SELECT *, ?::text FROM marked"
        " WHERE ?::text IS NOT NULL RETURNING id),"
        " words AS (INSERT INTO recall_postgres_words SELECT id, ?::tsvector FROM entry)"
        " SELECT 1 FROM marked"
    )
    answers = []
    for message, entry in entries.items():
        person, words = entry or (None, None)
        unchanged = *message[:3], message.content, message.agent
        answers.append(tx.execute(sql, (*unchanged, person, person, words)))
    return sum(answer.rowcount for answer in answers)
