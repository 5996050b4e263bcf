"""Each of OpenAI's routes is served with and without `/v1`, and has errors in their shape."""

from collections.abc import Awaitable, Callable, Collection, Mapping

from llamphouse_server.api.openai.errors import error_body
from llamphouse_server.api.site import Endpoint, Site, Visit
from llamphouse_server.http.asgi import App

Handler = Callable[[Visit], Awaitable[App]]
Routes = Mapping[str, Mapping[str, Handler]]  # By path, and then by method.


def mount(site: Site, prefix: str, routes: Routes, uncounted: Collection[Handler] = ()) -> None:
    """No rate limit holds for the `uncounted`."""
    for path, methods in routes.items():
        for method, handle in methods.items():
            endpoint = Endpoint(handle, error_body, counted=handle not in uncounted)
            for root in (prefix, f"{prefix}/v1"):
                site.router.add(method, root + path, endpoint)
