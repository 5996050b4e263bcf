"""A conversation is a thread."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import reading
from llamphouse_server.api.openai.asking import Routes
from llamphouse_server.api.responses import finding, items
from llamphouse_server.api.responses.items import Listed
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import branches, conversations, imported
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store import messages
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
    return json_response(items.item_list([each.item for each in added if each.item]))


async def _list_items(visit: Visit) -> App:
    return json_response(items.page(await _read(visit, _entries), visit.request.query))


async def _get_item(visit: Visit) -> App:
    return json_response(_entry(visit, await _read(visit, _entries)).item)


async def _delete_item(visit: Visit) -> App:
    def work(life: Lifecycle, thread: Thread) -> Json:
        _, _, message, call = _entry(visit, _entries(life.tx, thread))
        if not branches.trim(life, thread, message, call):
            conversations.delete_message(life, visit.caller, thread.id, message.id)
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


def _append(life: Lifecycle, visit: Visit, thread: Thread, fields: Fields) -> list[Listed]:
    given = finding.with_references(life.tx, visit.caller, list(fields.children("items")))
    said = imported.fit(life.tx, thread, items.read_items(given))
    conversations.add(life, visit.caller, thread.id, said)
    return items.listed(life.tx, thread.owner, said)


def _entries(tx: Tx, thread: Thread) -> list[Listed]:
    return items.listed(tx, thread.owner, messages.after(tx, thread, 0))


def _entry(visit: Visit, entries: list[Listed]) -> Listed:
    id = visit.request.params["item"]
    for entry in entries:
        if entry.item and entry.id == id:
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
    "POST /conversations": _create,
    "GET /conversations/{conversation}": _get,
    "POST /conversations/{conversation}": _update,
    "DELETE /conversations/{conversation}": _delete,
    "POST /conversations/{conversation}/items": _add_items,
    "GET /conversations/{conversation}/items": _list_items,
    "GET /conversations/{conversation}/items/{item}": _get_item,
    "DELETE /conversations/{conversation}/items/{item}": _delete_item,
}
