"""The way into Compass's own API, which lives below its `api/`."""

from collections.abc import Awaitable, Callable
from functools import partial

from llamphouse_server.api import native
from llamphouse_server.api.operations import Following
from llamphouse_server.api.site import Endpoint, Site, Visit
from llamphouse_server.compass.viewer import Viewer, identify
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.runs import Run
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response
from llamphouse_server.store.interface import scope

# Another site's page can send this header only by asking first, and is refused.
CSRF_HEADER = "x-compass"
SEARCH_PATIENCE = 2  # Seconds of indexing, after which a page says so and asks again.
PRIVATE = [("cache-control", "no-store")]
NOT_OPERATOR = (
    "this does not open the operator's pages; make a key with `llamphouse key add NAME --operator`"
)

# Each gives JSON, or a whole response.
Handler = Callable[[Visit, Viewer], Awaitable[object]]
OpenHandler = Callable[[Visit], Awaitable[object]]


class Api:
    def __init__(self, site: Site, prefix: str) -> None:
        self._router, self._root = site.router, f"{prefix}/api"

    def for_anyone(self, method: str, path: str, handle: OpenHandler) -> None:
        endpoint = Endpoint(partial(_answer, handle), needs_caller=False, open=True)
        self._router.add(method, self._root + path, endpoint)

    def for_viewers(self, method: str, path: str, handle: Handler) -> None:
        self.for_anyone(method, path, partial(_admit, handle, False))

    def for_operators(self, method: str, path: str, handle: Handler) -> None:
        self.for_anyone(method, path, partial(_admit, handle, True))


def feed(visit: Visit, run: Run) -> App:
    """The run's events as the SDK has them, from the request's `after`."""
    return native.event_stream(visit.engine, Following(run, native.last_seen(visit)))


async def _answer(handle: OpenHandler, visit: Visit) -> App:
    request = visit.request
    if request.method not in ("GET", "HEAD") and CSRF_HEADER not in request.headers:
        raise Forbidden(f"only Compass's own pages may send this; it lacks {CSRF_HEADER}")
    answer = await handle(visit)
    return answer if callable(answer) else json_response(answer, headers=PRIVATE)


async def _admit(handle: Handler, operators_only: bool, visit: Visit) -> object:
    viewer = await identify(visit)
    if operators_only and not viewer.operator:
        raise Forbidden(NOT_OPERATOR)
    scope.set(viewer.caller.owner)
    return await handle(visit._replace(caller=viewer.caller), viewer)
