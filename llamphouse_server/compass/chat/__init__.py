"""The chat's endpoints. Each acts for the viewer alone, and none takes an owner."""

from collections.abc import Awaitable, Callable
from functools import partial

from llamphouse_server.api.site import Site, Visit
from llamphouse_server.compass.chat import library, sending, shelf
from llamphouse_server.compass.endpoints import Api
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields

Handler = Callable[[Visit, Viewer, Fields], Awaitable[object]]

ROUTES: dict[str, Handler] = {
    "GET /shelf": shelf.listing,
    "GET /choices": sending.choices,
    "POST /messages": sending.send,
    "GET /chats/{id}": shelf.page,
    "PATCH /chats/{id}": shelf.change,
    "DELETE /chats/{id}": shelf.delete,
    "POST /chats/{id}/title": shelf.title,
    "GET /chats/{id}/export": shelf.export,
    "POST /projects": shelf.add_project,
    "PATCH /projects/{id}": shelf.change_project,
    "DELETE /projects/{id}": shelf.delete_project,
    "GET /runs/{id}/events": shelf.events,
    "GET /runs/{id}/receipt": shelf.receipt,
    "POST /runs/{id}/stop": shelf.stop,
    "POST /approvals/{id}": shelf.decide,
    "POST /approvals/{id}/share": shelf.share,
    "GET /search": library.search,
    "GET /digest": library.digest,
    "PUT /digest": library.share_digest,
    "GET /spaces": library.spaces,
    "POST /spaces": library.add_space,
    "DELETE /spaces/{id}": library.delete_space,
    "PUT /spaces/{id}/files": library.add_file,
    "DELETE /spaces/{id}/files": library.remove_file,
}


def mount(site: Site, prefix: str) -> None:
    for route, handle in ROUTES.items():
        method, path = route.split()
        Api(site, prefix).for_viewers(method, f"/chat{path}", partial(_admit, handle))


async def _admit(handle: Handler, visit: Visit, viewer: Viewer) -> object:
    if not (viewer.operator or viewer.signed_in):
        raise Forbidden("the chat needs an account; ask an admin for an invitation")
    given = visit.request.query if visit.request.method == "GET" else await visit.json()
    return await handle(visit, viewer, Fields(given, "the request"))
