"""One caller's files and vector stores, as a request reaches them."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import files, reading
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.knowledge import stores
from llamphouse_server.knowledge.library import Shelf
from llamphouse_server.knowledge.toolset import knowledge_of
from llamphouse_server.store.interface import Tx

T = TypeVar("T")

BRIEFLY = 1  # Seconds to wait for indexing, so that small files need no polling.


class Holdings:
    def __init__(self, visit: Visit) -> None:
        if visit.caller.agents is not None:
            raise Forbidden("this key is limited to certain agents, so it may use no files")
        self.visit, self.owner, self.database = visit, visit.caller.owner, visit.engine.database
        self.library = knowledge_of(visit.engine).library

    async def body(self, *keys: str) -> Fields:
        fields = Fields(await self.visit.json(), "the request")
        fields.only(keys)
        return fields

    async def read(self, work: Callable[..., T]) -> T:
        return await self.database.read(partial(work, owner=self.owner))

    async def write(self, work: Callable[..., T]) -> T:
        return await self.database.write(partial(work, owner=self.owner))

    def shelf(self, store: str) -> Shelf:
        return stores.shelf_of(self.database, self.owner, store)

    async def index(self, store: str) -> None:
        await self.library.settle(self.shelf(store), BRIEFLY)

    async def create_store(self, fields: Fields) -> Json:
        own: Json = {"name": "", "description": None, "metadata": {}} | read_labels(fields)
        store = await self.write(partial(stores.create, fields=own, entries=read_entries(fields)))
        await self.index(store["id"])
        return store

    async def admit(self, request: Fields) -> None:
        """Check what a request names, make the stores that it describes, and index attachments."""
        holders = [request, request.child("thread")]
        lists = [h.children(key) for h in holders for key in ("messages", "additional_messages")]
        said = [request, *(message for each in lists for message in each)]
        attached = [{"id": each["file_id"]} for m in said for each in files.read_attachments(m)]
        named = [id for holder in holders for id in files.read_resources(holder)]
        named += [id for s in files.read_search(request) for id in (s.options or {})["stores"]]

        def check(tx: Tx, owner: str) -> None:
            for id in named:
                stores.get(tx, owner, stores.STORE, id)

        await self.read(check)
        for search in (holder.child("tool_resources").child(files.SEARCH) for holder in holders):
            for described in search.children("vector_stores"):
                ids = files.read_ids(search, "vector_store_ids")
                search.values["vector_store_ids"] = [
                    *ids,
                    (await self.create_store(described))["id"],
                ]
            search.values.pop("vector_stores", None)
        if attached:
            await self.write(partial(stores.attach, store=stores.ATTACHED, entries=attached))
            self.library.refresh(self.shelf(stores.ATTACHED))


def read_labels(fields: Fields) -> Json:
    if fields.get("expires_after", dict):
        fields.refuse("expires_after", "is not supported; delete the store when it is done with")
    labels: Json = {key: fields.get(key, str) or "" for key in ("name", "description")}
    labels["metadata"] = reading.read_metadata(fields)
    return {key: value for key, value in labels.items() if key in fields.values}


def read_entries(fields: Fields) -> list[Json]:
    shared = read_settings(fields)
    return [shared | {"id": id} for id in files.read_ids(fields, "file_ids")] + [
        shared | read_entry(entry) for entry in fields.children("files")
    ]


def read_entry(fields: Fields) -> Json:
    return read_settings(fields) | {"id": fields.name("file_id") or fields.require("file_id", str)}


def read_settings(fields: Fields) -> Json:
    settings: Json = {}
    if attributes := fields.get("attributes", dict):
        if len(attributes) > 16 or not all(map(files.is_scalar, attributes.values())):
            fields.refuse("attributes", "may have up to 16 strings, numbers, trues or falses")
        settings["attributes"] = attributes
    strategy = fields.child("chunking_strategy")
    if strategy.choice("type", ("auto", "static")) == "static":
        static = strategy.child("static")
        settings["tokens"] = static.require("max_chunk_size_tokens", int)
        if not 100 <= settings["tokens"] <= 4096:
            static.refuse("max_chunk_size_tokens", "must be from 100 to 4096")
    return settings
