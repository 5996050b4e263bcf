"""The routes of vector stores."""

from collections.abc import Sequence
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import files, paging, store_files
from llamphouse_server.api.openai.holdings import Holdings, read_labels
from llamphouse_server.knowledge import file_search, stores
from llamphouse_server.store import records
from llamphouse_server.store.interface import Tx

LABELS = ("name", "description", "metadata", "expires_after")


async def create(held: Holdings) -> Json:
    fields = await held.body(*LABELS, "file_ids", "chunking_strategy")
    return await _shown(held, await held.create_store(fields))


async def page(held: Holdings) -> Json:
    window = paging.read_window(held.visit.request.query)
    found = paging.page_of(await held.read(partial(records.every, kind=stores.STORE)), window)
    return found | {"data": [await _shown(held, store) for store in found["data"]]}


async def get(held: Holdings) -> Json:
    return await _shown(held, await store_files.store_of(held))


async def change(held: Holdings) -> Json:
    id, changes = held.visit.named("store"), read_labels(await held.body(*LABELS))

    def work(tx: Tx, owner: str) -> Json:
        store = stores.get(tx, owner, stores.STORE, id, lock=True)
        return stores.put(tx, owner, stores.STORE, id, store | changes)

    return await _shown(held, await held.write(work))


async def delete(held: Holdings) -> Json:
    id = held.visit.named("store")
    await held.write(partial(stores.delete, store=id))
    await held.library.drop(held.shelf(id))
    return {"id": id, "object": "vector_store.deleted", "deleted": True}


async def search(held: Holdings) -> Json:
    store = await store_files.store_of(held)
    fields = await held.body(
        "query", "filters", "max_num_results", "ranking_options", "rewrite_query"
    )
    several = isinstance(fields.values.get("query"), list)
    queries: Sequence[str] = (
        fields.strings("query") or [] if several else [fields.require("query", str)]
    )
    options = files.read_options(fields) | {"stores": [store["id"]]}
    found, notes = await file_search.search(
        held.library, held.database, held.owner, " ".join(queries), options
    )
    data = [
        {key: result[key] for key in ("file_id", "filename", "score", "attributes")}
        | {"content": [{"type": "text", "text": result["text"]}]}
        for result in found
    ]
    return {
        "object": "vector_store.search_results.page",
        "search_query": queries,
        "data": data,
        "has_more": False,
        "next_page": None,
        "notes": notes,
    }


async def _shown(held: Holdings, store: Json) -> Json:
    members = await store_files.every(held, store["id"])
    return (
        store
        | store_files.summary(members)
        | {
            "object": "vector_store",
            "usage_bytes": sum(member["usage_bytes"] for member in members),
            **dict.fromkeys(("last_active_at", "expires_after", "expires_at")),
        }
    )
