"""Small JSON objects by owner, kind and id, in the order in which they were first stored."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.store.interface import Tx, dump, load

# One kind has an index of its own. Without the cast, SQLite would prepare a statement anew for
# each use, to see whether that index fits.
_OF_KIND = "WHERE owner = ? AND kind = CAST(? AS TEXT)"
_ONE = f"{_OF_KIND} AND id = ?"


def put(tx: Tx, owner: str, kind: str, id: str, content: Json, thread: str | None = None) -> None:
    """With `thread`, the record is deleted when that thread is."""
    tx.execute(
        "INSERT INTO records VALUES (?, ?, ?,"
        f" (SELECT COALESCE(MAX(position), 0) + 1 FROM records {_OF_KIND}), ?, ?)"
        " ON CONFLICT (owner, kind, id) DO UPDATE SET content = excluded.content",
        (owner, kind, id, owner, kind, thread, dump(content)),
    )


def get(tx: Tx, owner: str, kind: str, id: str, *, lock: bool = False) -> Json | None:
    sql = f"SELECT content FROM records {_ONE}{tx.for_update * lock}"
    row = tx.execute(sql, (owner, kind, id)).fetchone()
    return load(row[0]) if row else None


def every(tx: Tx, owner: str, kind: str) -> list[Json]:
    sql = f"SELECT content FROM records {_OF_KIND} ORDER BY position, id"
    return [load(content) for (content,) in tx.execute(sql, (owner, kind))]


def delete(tx: Tx, owner: str, kind: str, id: str) -> bool:
    return bool(tx.execute(f"DELETE FROM records {_ONE}", (owner, kind, id)).rowcount)
