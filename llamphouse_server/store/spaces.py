"""Spaces and their documents. A document's chunks have consecutive ids, never used again."""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.store.interface import Tx, dump, load

WORKSPACE = ":workspace"  # Owns the index of the operator's folders, which all callers share.

_ONE = "WHERE owner = ? AND space = ? AND name = ?"
_DOCUMENTS = "SELECT name, stamp, digest, first_chunk, chunks, written, problem FROM documents"


class Space(NamedTuple):
    owner: str
    number: int
    embedding: Json | None  # What made its vectors, and the `collection` that they are in.

    @property
    def ids(self) -> tuple[int, int]:
        """The lowest and the highest that its chunks and vectors can have."""
        return self.number << 32, (self.number + 1 << 32) - 1


class Document(NamedTuple):
    name: str
    stamp: str  # While this is the same, so is the file.
    digest: str  # Of its content, and of how that was read.
    first: int
    chunks: int
    written: int = 0
    problem: str | None = None

    @property
    def whole(self) -> bool:
        return self.written == self.chunks

    @property
    def ids(self) -> range:
        return range(self.first, self.first + self.written)


def find(tx: Tx, owner: str, id: str) -> Space | None:
    sql = "SELECT number, embedding FROM spaces WHERE owner = ? AND id = ?"
    row = tx.execute(sql, (owner, id)).fetchone()
    return Space(owner, row[0], row[1] and load(row[1])) if row else None


def ids_of(tx: Tx, owner: str) -> list[str]:
    return [id for (id,) in tx.execute("SELECT id FROM spaces WHERE owner = ?", (owner,))]


def create(tx: Tx, owner: str, id: str) -> Space:
    sql = "INSERT INTO spaces (owner, id) VALUES (?, ?) ON CONFLICT (owner, id) DO NOTHING"
    tx.execute(sql, (owner, id))
    return find(tx, owner, id) or create(tx, owner, id)


def locked(tx: Tx, space: Space) -> Space | None:
    """The space as it is now. Every change to what it holds begins with this."""
    sql = f"SELECT embedding FROM spaces WHERE owner = ? AND number = ?{tx.for_update}"
    row = tx.execute(sql, space[:2]).fetchone()
    return space._replace(embedding=row[0] and load(row[0])) if row else None


def embedding_of(tx: Tx, space: Space) -> Json | None:
    sql = "SELECT embedding FROM spaces WHERE owner = ? AND number = ?"
    row = tx.execute(sql, space[:2]).fetchone()
    return load(row[0]) if row and row[0] else None


def delete(tx: Tx, space: Space) -> None:
    tx.execute("DELETE FROM spaces WHERE owner = ? AND number = ?", space[:2])


def set_embedding(tx: Tx, space: Space) -> None:
    sql = "UPDATE spaces SET embedding = ? WHERE owner = ? AND number = ?"
    tx.execute(sql, (dump(space.embedding), *space[:2]))


def last_id(tx: Tx, space: Space) -> int:
    """The highest that has been given out."""
    sql = "SELECT counter FROM spaces WHERE owner = ? AND number = ?"
    return space.ids[0] + sum(counter for (counter,) in tx.execute(sql, space[:2]))


def reserve(tx: Tx, space: Space, count: int) -> int:
    """The first of `count` new ids."""
    first = last_id(tx, space) + 1
    sql = "UPDATE spaces SET counter = counter + ? WHERE owner = ? AND number = ?"
    tx.execute(sql, (count, *space[:2]))
    return first


def documents(tx: Tx, space: Space) -> dict[str, Document]:
    rows = tx.execute(f"{_DOCUMENTS} WHERE owner = ? AND space = ?", space[:2])
    return {row[0]: Document(*row) for row in rows}


def document(tx: Tx, space: Space, name: str) -> Document | None:
    row = tx.execute(f"{_DOCUMENTS} {_ONE}", (*space[:2], name)).fetchone()
    return Document(*row) if row else None


def put_document(tx: Tx, space: Space, document: Document) -> None:
    delete_document(tx, space, document.name)
    tx.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*space[:2], *document))


def delete_document(tx: Tx, space: Space, name: str) -> None:
    tx.execute(f"DELETE FROM documents {_ONE}", (*space[:2], name))
