"""A conversation is a thread."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import paging, reading
from llamphouse_server.api.openai.routes import Routes
from llamphouse_server.api.responses import finding, listing
from llamphouse_server.api.responses.listing import Listed
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.threads import conversations, imported
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store.interface import Tx

T = TypeVar("T")


async def _create(visit: Visit) -> App:
    fields = Fields(await visit.json(), "the request")
    extra = {"metadata": reading.read_metadata(fields)}

    def work(life: Lifecycle) -> Json:
        thread = conversations.create(life, visit.caller, [], extra)
        _append(life, visit, thread, fields)
        return _conversation(thread)

    return json_response(await visit.engine.transact(work))


async def _get(visit: Visit) -> App:
    return json_response(await _read(visit, lambda _, thread: _conversation(thread)))


async def _update(visit: Visit) -> App:
    extra = {"metadata": reading.read_metadata(Fields(await visit.json(), "the request"))}
    thread = await _write(
        visit, lambda life, thread: conversations.set_extra(life, visit.caller, thread.id, extra)
    )
    return json_response(_conversation(thread))


async def _delete(visit: Visit) -> App:
    await _write(visit, Lifecycle.delete)
    id = visit.request.params["conversation"]
    return json_response({"id": id, "object": "conversation.deleted", "deleted": True})


async def _add_items(visit: Visit) -> App:
    fields = Fields(await visit.json(), "the request")
    fields.require("items", list)
    added = await _write(visit, lambda life, thread: _append(life, visit, thread, fields))
    return json_response(listing.item_list(added))


async def _list_items(visit: Visit) -> App:
    window = paging.read_window(visit.request.query)
    return json_response(await _read(visit, partial(listing.page, window=window)))


async def _get_item(visit: Visit) -> App:
    return json_response((await _read(visit, partial(_entry, visit))).item)


async def _delete_item(visit: Visit) -> App:
    def work(life: Lifecycle, thread: Thread) -> Json:
        *_, message, call = _entry(visit, life.tx, thread)
        conversations.delete_part(life, visit.caller, thread.id, message, call)
        return _conversation(thread)

    return json_response(await _write(visit, work))


def _read(visit: Visit, look: Callable[[Tx, Thread], T]) -> Awaitable[T]:
    return visit.engine.database.read(lambda tx: look(tx, _thread(tx, visit)))


def _write(visit: Visit, change: Callable[[Lifecycle, Thread], T]) -> Awaitable[T]:
    return visit.engine.transact(
        lambda life: change(life, life.thread(visit.caller.owner, _thread(life.tx, visit).id))
    )


def _thread(tx: Tx, visit: Visit) -> Thread:
    return finding.conversation(tx, visit.caller, visit.request.params["conversation"])


def _append(life: Lifecycle, visit: Visit, thread: Thread, fields: Fields) -> list[Json]:
    given = finding.said(life.tx, visit.caller, list(fields.children("items")))
    said = imported.fit(life.tx, thread, given)
    conversations.add(life, visit.caller, thread.id, said)
    entries = (each for message in said for each in listing.listed(life.tx, thread, message))
    return [each.item for each in entries if each.item]


def _entry(visit: Visit, tx: Tx, thread: Thread) -> Listed:
    id = visit.request.params["item"]
    if (entry := listing.find(tx, thread, id)) and entry.item:
        return entry
    raise NotFound(f"there is no item '{id[:100]}' in this conversation")


def _conversation(thread: Thread) -> Json:
    return {
        "id": f"conv_{thread.id.removeprefix('thread_')}",
        "object": "conversation",
        "created_at": int(thread.created_at),
        "metadata": (thread.extra or {}).get("metadata", {}),
    }


ROUTES: Routes = {
    "/conversations": {"POST": _create},
    "/conversations/{conversation}": {"GET": _get, "POST": _update, "DELETE": _delete},
    "/conversations/{conversation}/items": {"POST": _add_items, "GET": _list_items},
    "/conversations/{conversation}/items/{item}": {"GET": _get_item, "DELETE": _delete_item},
}
