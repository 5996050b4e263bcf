"""The routes of a vector store's files and batches. A status is read from the index, not kept."""

from collections import Counter
from functools import partial

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import holdings, paging
from llamphouse_server.api.openai.holdings import Holdings
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.knowledge import stores
from llamphouse_server.store import records
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.spaces import Document

STATUSES = ("in_progress", "completed", "failed", "cancelled")
SETTINGS = ("attributes", "chunking_strategy")


async def store_of(held: Holdings) -> Json:
    return await held.read(partial(stores.get, kind=stores.STORE, id=held.visit.named("store")))


async def every(held: Holdings, store: str, batch: str | None = None) -> list[Json]:
    members = await held.read(partial(records.every, kind=stores.members(store)))
    known = await held.library.documents(shelf := held.shelf(store))
    shown = [
        _shown(store, m, known.get(m["id"])) for m in members if batch in (None, m.get("batch"))
    ]
    if summary(shown)["status"] == "in_progress":
        held.library.refresh(shelf)  # The process that began it may have died.
    return shown


def summary(members: list[Json]) -> Json:
    counts = Counter(member["status"] for member in members)
    return {
        "status": "in_progress" if counts["in_progress"] else "completed",
        "file_counts": {status: counts[status] for status in STATUSES} | {"total": len(members)},
    }


async def create(held: Holdings) -> Json:
    store = (await store_of(held))["id"]
    entry = holdings.read_entry(await held.body("file_id", *SETTINGS))
    await held.write(partial(stores.attach, store=store, entries=[entry]))
    await held.index(store)
    return await _one(held, entry["id"])


async def page(held: Holdings) -> Json:
    return _paged(held, await every(held, (await store_of(held))["id"]))


async def get(held: Holdings) -> Json:
    return await _one(held, held.visit.named("file"))


async def change(held: Holdings) -> Json:
    id = (await get(held))["id"]
    new: Json = {"attributes": {}} | holdings.read_settings(await held.body("attributes"))
    await held.write(partial(_amend, store=held.visit.named("store"), ids=[id], changes=new))
    return await get(held)


async def delete(held: Holdings) -> Json:
    id, store = (await get(held))["id"], held.visit.named("store")
    await held.write(partial(records.delete, kind=stores.members(store), id=id))
    await held.index(store)
    return {"id": id, "object": "vector_store.file.deleted", "deleted": True}


async def content(held: Holdings) -> Json:
    id = (await get(held))["id"]
    _, chunks = await held.library.content(held.shelf(held.visit.named("store")), id)
    data = [{"type": "text", "text": chunk.text} for chunk in chunks]
    kind = "vector_store.file_content.page"
    return {"object": kind, "data": data, "has_more": False, "next_page": None}


async def create_batch(held: Holdings) -> Json:
    store, id = (await store_of(held))["id"], new_id("vsfb")
    fields = await held.body("file_ids", "files", *SETTINGS)
    if not (entries := [entry | {"batch": id} for entry in holdings.read_entries(fields)]):
        fields.refuse("file_ids", "is missing; give it, or 'files'")

    def work(tx: Tx, owner: str) -> Json:
        stores.attach(tx, owner, store, entries)
        return stores.put(tx, owner, stores.batches(store), id, {"vector_store_id": store})

    batch = await held.write(work)
    await held.index(store)
    return await _batch_shown(held, batch)


async def get_batch(held: Holdings) -> Json:
    return await _batch_shown(held, await _batch(held))


async def page_batch(held: Holdings) -> Json:
    return _paged(held, await every(held, held.visit.named("store"), (await _batch(held))["id"]))


async def cancel_batch(held: Holdings) -> Json:
    batch, store = await _batch(held), held.visit.named("store")
    ids = [m["id"] for m in await every(held, store, batch["id"]) if m["status"] == "in_progress"]
    await held.write(partial(_amend, store=store, ids=ids, changes={"cancelled": True}))
    await held.library.stop(held.shelf(store))
    await held.index(store)
    return await _batch_shown(held, batch)


async def _batch(held: Holdings) -> Json:
    kind, id = stores.batches((await store_of(held))["id"]), held.visit.named("batch")
    if not (batch := await held.read(partial(records.get, kind=kind, id=id))):
        raise NotFound(f"No batch found with id '{id}' in this vector store.")
    return batch


async def _batch_shown(held: Holdings, batch: Json) -> Json:
    state = summary(await every(held, batch["vector_store_id"], batch["id"]))
    cancelled = {"status": "cancelled"} if state["file_counts"]["cancelled"] else {}
    return batch | state | cancelled | {"object": "vector_store.files_batch"}


async def _one(held: Holdings, id: str) -> Json:
    for member in await every(held, (await store_of(held))["id"]):
        if member["id"] == id:
            return member
    raise NotFound(f"No file found with id '{id}' in this vector store.")


def _amend(tx: Tx, owner: str, store: str, ids: list[str], changes: Json) -> None:
    for id in ids:
        if member := records.get(tx, owner, stores.members(store), id, lock=True):
            records.put(tx, owner, stores.members(store), id, member | changes)


def _paged(held: Holdings, members: list[Json]) -> Json:
    query = held.visit.request.query
    wanted = Fields(query, "the query").choice("filter", STATUSES)
    chosen = [member for member in members if wanted in (None, member["status"])]
    return paging.page_of(chosen, paging.read_window(query))


def _shown(store: str, member: Json, document: Document | None) -> Json:
    status, error = "in_progress", None
    if member.get("cancelled"):
        status = "cancelled"
    elif document and document.whole:
        status = "failed" if document.problem and not document.chunks else "completed"
        if document.problem:
            error = {"code": "invalid_file", "message": f"{member['filename']} {document.problem}"}
    sizes = {"max_chunk_size_tokens": member["tokens"], "chunk_overlap_tokens": 0}
    return {key: member[key] for key in ("id", "created_at", "attributes")} | {
        "object": "vector_store.file",
        "vector_store_id": store,
        "status": status,
        "last_error": error,
        "usage_bytes": member["bytes"] * (status == "completed"),
        "chunking_strategy": {"type": "static", "static": sizes},
    }
