"""API keys. They are looked up before any owner is known, and so among everyone's."""

import time

from llamphouse_server.domain.owners import Key
from llamphouse_server.store.interface import Row, Tx, dump, load

_SELECT = f"SELECT {', '.join(Key._fields)} FROM api_keys WHERE removed_at IS NULL"


def insert(tx: Tx, key: Key) -> None:
    tx.execute(
        "INSERT INTO api_keys VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        (*key[:5], dump(key.agents), dump(key.callbacks), *key[7:9], int(key.operator)),
    )


def in_use(tx: Tx) -> list[Key]:
    """No other writer changes the list before this transaction ends."""
    tx.lock("keys")
    tx.widen()
    return list(map(_key, tx.execute(f"{_SELECT} ORDER BY created_at")))


def get(tx: Tx, owner: str, id: str) -> Key | None:
    row = tx.execute(f"{_SELECT} AND owner = ? AND id = ?", (owner, id)).fetchone()
    return _key(row) if row else None


def by_hash(tx: Tx, token_hash: str) -> Key | None:
    tx.widen()
    row = tx.execute(f"{_SELECT} AND token_hash = ?", (token_hash,)).fetchone()
    return _key(row) if row else None


def ever_added(tx: Tx) -> bool:
    tx.widen()
    return tx.execute("SELECT 1 FROM api_keys LIMIT 1").fetchone() is not None


def has_had(tx: Tx, owner: str) -> bool:
    return tx.execute("SELECT 1 FROM api_keys WHERE owner = ?", (owner,)).fetchone() is not None


def remove(tx: Tx, key: Key) -> None:
    sql = "UPDATE api_keys SET removed_at = ?, secret = '' WHERE owner = ? AND id = ?"
    tx.execute(sql, (time.time(), key.owner, key.id))


def _key(row: Row) -> Key:
    return Key._make((*row[:5], load(row[5]), load(row[6]), *row[7:9], bool(row[9])))
