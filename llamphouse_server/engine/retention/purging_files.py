"""Uploaded files go with the last message that they are attached to, unless a store has them."""

from collections.abc import Callable
from functools import partial

from llamphouse_server.engine.engine import Engine
from llamphouse_server.knowledge import stores
from llamphouse_server.knowledge.toolset import knowledge_of
from llamphouse_server.store import records, removal
from llamphouse_server.store.interface import Tx

INDEXING_SECONDS = 30

_ATTACHED = stores.members(stores.ATTACHED)


async def delete_old(engine: Engine, owner: str, before: float) -> None:
    def find(tx: Tx) -> set[str]:
        old = {file["id"] for file in records.every(tx, owner, _ATTACHED)}
        return old and old - {id for _, _, id in removal.attachments(tx, owner)}

    await _delete(engine, owner, find, before)


async def delete_with(
    engine: Engine, owner: str, goes: Callable[[Tx, str, int], bool], now: float
) -> None:
    """Call this while the messages, which `goes` knows by thread and position, still name them."""

    def find(tx: Tx) -> set[str]:
        found: dict[bool, set[str]] = {True: set(), False: set()}
        if records.every(tx, owner, _ATTACHED):
            for thread, position, id in list(removal.attachments(tx, owner)):
                found[goes(tx, thread, position)].add(id)
        return found[True] - found[False]

    await _delete(engine, owner, find, now)


async def _delete(
    engine: Engine, owner: str, find: Callable[[Tx], set[str]], before: float
) -> None:
    database = engine.database
    deleted = [
        await database.write(partial(_delete_one, owner=owner, id=id, before=before))
        for id in await database.read(find)
    ]
    if any(deleted):
        shelf = stores.shelf_of(database, owner, stores.ATTACHED)
        await knowledge_of(engine).library.settle(shelf, INDEXING_SECONDS)


def _delete_one(tx: Tx, owner: str, id: str, before: float) -> bool:
    """Attaching a file dates it anew, so one that has just been attached again stays."""
    exists = records.get(tx, owner, stores.FILE, id, lock=True)
    attached = exists and records.get(tx, owner, _ATTACHED, id)
    kinds = (stores.members(store["id"]) for store in records.every(tx, owner, stores.STORE))
    if not attached or attached["created_at"] >= before:
        return False
    if any(records.get(tx, owner, kind, id) for kind in kinds):
        return False
    stores.delete_file(tx, owner, id)
    return True
