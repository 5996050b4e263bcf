"""Uploaded files, and the vector stores that hold them. The index follows these records."""

import os
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.knowledge.chunking import USUAL_BYTES
from llamphouse_server.knowledge.indexing import Source
from llamphouse_server.knowledge.library import Shelf
from llamphouse_server.store import records, uploads
from llamphouse_server.store.interface import Database, Tx

FILE, STORE = "file", "vector store"
# Holds every file that the owner has attached to a message. A thread searches only its own.
ATTACHED = "attached"
BYTES_A_TOKEN = 4
USUAL_TOKENS = USUAL_BYTES // BYTES_A_TOKEN
# The orders of an attribute and a filter's value that pass each comparison.
COMPARISONS = {
    "eq": ("eq",),
    "ne": ("lt", "gt", "apart"),
    "gt": ("gt",),
    "gte": ("gt", "eq"),
    "lt": ("lt",),
    "lte": ("lt", "eq"),
}


def get(tx: Tx, owner: str, kind: str, id: str, *, lock: bool = False) -> Json:
    if not (found := records.get(tx, owner, kind, id, lock=lock)):
        raise NotFound(f"No {kind} found with id '{id}'.")
    return found


def members(store: str) -> str:
    """The kind of the records that put files in a store."""
    return f"file of {store}"


def batches(store: str) -> str:
    return f"batch of {store}"


def put(tx: Tx, owner: str, kind: str, id: str, fields: Json) -> Json:
    record = {"id": id, "created_at": int(time.time())} | fields
    records.put(tx, owner, kind, id, record)
    return record


def add_file(tx: Tx, owner: str, filename: str, purpose: str, content: bytes) -> Json:
    id = f"file-{os.urandom(8).hex()}"  # Short, since a model must copy it to cite it.
    uploads.put(tx, owner, id, content)
    return put(
        tx, owner, FILE, id, {"filename": filename, "purpose": purpose, "bytes": len(content)}
    )


def delete_file(tx: Tx, owner: str, id: str) -> list[str]:
    """The stores that had it."""
    get(tx, owner, FILE, id, lock=True)
    records.delete(tx, owner, FILE, id)
    uploads.delete(tx, owner, id)
    stores = [ATTACHED, *(store["id"] for store in records.every(tx, owner, STORE))]
    return [store for store in stores if records.delete(tx, owner, members(store), id)]


def create(tx: Tx, owner: str, fields: Json, entries: Sequence[Json]) -> Json:
    store = put(tx, owner, STORE, new_id("vs"), fields)
    attach(tx, owner, store["id"], entries)
    return store


def attach(tx: Tx, owner: str, store: str, entries: Sequence[Json]) -> None:
    """An entry has a file's `id`, and may have `attributes`, `tokens` a chunk and a `batch`."""
    if store != ATTACHED:
        get(tx, owner, STORE, store, lock=True)
    for entry in entries:
        file = get(tx, owner, FILE, entry["id"], lock=True)
        known = {"attributes": {}, "tokens": USUAL_TOKENS} | entry
        put(
            tx,
            owner,
            members(store),
            file["id"],
            known | {k: file[k] for k in ("filename", "bytes")},
        )


def delete(tx: Tx, owner: str, store: str) -> None:
    get(tx, owner, STORE, store, lock=True)
    records.delete(tx, owner, STORE, store)
    for kind in (members(store), batches(store)):
        for record in records.every(tx, owner, kind):
            records.delete(tx, owner, kind, record["id"])


def shelf_of(database: Database, owner: str, store: str) -> Shelf:
    async def content(id: str) -> bytes:
        return await database.read(partial(uploads.get, owner=owner, id=id))

    def sources(tx: Tx) -> list[Source]:
        return [
            Source(
                m["id"],
                m["filename"],
                "stored",
                partial(content, m["id"]),
                m["tokens"] * BYTES_A_TOKEN,
            )
            for m in records.every(tx, owner, members(store))
            if not m.get("cancelled")
        ]

    return Shelf(owner, store, store, lambda: database.read(sources))


def passes(condition: Json, attributes: Json) -> bool:
    kind = condition["type"]
    if kind in ("and", "or"):
        return (all if kind == "and" else any)(passes(c, attributes) for c in condition["filters"])
    value, wanted = attributes.get(condition["key"]), condition["value"]
    if kind in ("in", "nin"):
        return any(_order(value, each) == "eq" for each in wanted) != bool(kind == "nin")
    return _order(value, wanted) in COMPARISONS[kind]


def _order(a: Any, b: Any) -> str:
    if type(a) is not type(b) and {type(a), type(b)} != {int, float}:
        return "apart"
    return "eq" if a == b else "gt" if a > b else "lt"
