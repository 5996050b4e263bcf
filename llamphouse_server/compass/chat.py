"""The chat's endpoints. Each acts for the viewer alone, and none takes an owner."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Site, Visit
from llamphouse_server.compass import chat_approvals, chat_library, chat_sending
from llamphouse_server.compass.endpoints import Api, feed
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine import chat_pages, chat_titles, chats
from llamphouse_server.http.asgi import App
from llamphouse_server.store import shared_approvals
from llamphouse_server.store.interface import Tx

Handler = Callable[[Visit, Viewer, Fields], Awaitable[object]]


def mount(site: Site, prefix: str) -> None:
    routes: dict[str, Handler] = {
        "GET /shelf": _shelf,
        "GET /choices": chat_sending.choices,
        "POST /messages": chat_sending.send,
        "GET /chats/{id}": _page,
        "PATCH /chats/{id}": _change,
        "DELETE /chats/{id}": _delete,
        "POST /chats/{id}/title": _title,
        "GET /chats/{id}/export": _export,
        "POST /projects": _add_project,
        "PATCH /projects/{id}": _change_project,
        "DELETE /projects/{id}": _delete_project,
        "GET /runs/{id}/events": _events,
        "GET /runs/{id}/receipt": _receipt,
        "POST /runs/{id}/stop": _stop,
        "POST /approvals/{id}": chat_approvals.decide,
        "POST /approvals/{id}/share": chat_approvals.share,
        "GET /search": chat_library.search,
        "GET /digest": chat_library.digest,
        "PUT /digest": chat_library.share_digest,
        "GET /spaces": chat_library.spaces,
        "POST /spaces": chat_library.add_space,
        "DELETE /spaces/{id}": chat_library.delete_space,
        "PUT /spaces/{id}/files": chat_library.add_file,
        "DELETE /spaces/{id}/files": chat_library.remove_file,
    }
    for route, handle in routes.items():
        method, path = route.split()
        Api(site, prefix).for_viewers(method, f"/chat{path}", partial(_admit, handle))


async def _admit(handle: Handler, visit: Visit, viewer: Viewer) -> object:
    if not (viewer.operator or viewer.signed_in):
        raise Forbidden("the chat needs an account; ask an admin for an invitation")
    given = visit.request.query if visit.request.method == "GET" else await visit.json()
    return await handle(visit, viewer, Fields(given, "the request"))


def _which(visit: Visit) -> tuple[str, str]:
    """The owner, and the id in the path."""
    return visit.caller.owner, Fields(visit.request.params, "the path").name("id") or ""


async def _shelf(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await visit.engine.database.read(partial(chats.shelf, owner=visit.caller.owner))


async def _page(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    (owner, id), before = _which(visit), asked.name("before")

    def read(tx: Tx) -> Json:
        shared = shared_approvals.ids_of(tx, owner, time.time())
        return chat_pages.page(tx, owner, id, before) | {"shared": shared}

    return await visit.engine.database.read(read)


async def _change(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await visit.engine.database.write(lambda tx: chats.change(tx, *_which(visit), asked))


async def _delete(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.transact(lambda life: chats.delete(life, *_which(visit)))
    return {}


async def _title(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await chat_titles.settle(visit.engine, *_which(visit))


async def _export(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await visit.engine.database.read(lambda tx: chat_pages.export(tx, *_which(visit)))


async def _add_project(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    owner = visit.caller.owner
    return await visit.engine.database.write(lambda tx: chats.add_project(tx, owner, asked))


async def _change_project(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    terms = *_which(visit), asked
    return await visit.engine.database.write(lambda tx: chats.change_project(tx, *terms))


async def _delete_project(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.database.write(lambda tx: chats.delete_project(tx, *_which(visit)))
    return {}


async def _events(visit: Visit, viewer: Viewer, asked: Fields) -> App:
    return feed(visit, await visit.engine.run(visit.caller, _which(visit)[1]))


async def _receipt(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    _, id = _which(visit)
    receipt = await visit.engine.receipt(visit.caller, id)
    usage = (await visit.engine.run(visit.caller, id)).result["usage"]
    return {key: receipt[key] for key in ("agent", "model", "prompt", "tools")} | {"usage": usage}


async def _stop(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.cancel(visit.caller, _which(visit)[1])
    return {}
