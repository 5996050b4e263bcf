"""The content of uploaded files, in the database so that every process has it."""

from llamphouse_server.store.interface import Tx

_ONE = "FROM uploads WHERE owner = ? AND id = ?"


def put(tx: Tx, owner: str, id: str, content: bytes) -> None:
    tx.execute("INSERT INTO uploads VALUES (?, ?, ?)", (owner, id, content))


def get(tx: Tx, owner: str, id: str) -> bytes:
    row = tx.execute(f"SELECT content {_ONE}", (owner, id)).fetchone()
    return bytes(row[0]) if row else b""


def delete(tx: Tx, owner: str, id: str) -> None:
    tx.execute(f"DELETE {_ONE}", (owner, id))
