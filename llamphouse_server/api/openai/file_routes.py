"""Where files and vector stores are served. None of their code loads until a request needs it."""

from functools import partial
from importlib import import_module

from llamphouse_server.api.openai import routes
from llamphouse_server.api.site import Site, Visit
from llamphouse_server.domain.fields import Fields
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import json_response

STORE = "/vector_stores/{store}"
BATCH = STORE + "/file_batches/{batch}"
# Each names a module beside this one, and its function.
ROUTES = {
    "/files": {"POST": "uploads.create", "GET": "uploads.page"},
    "/files/{file}": {"GET": "uploads.get", "DELETE": "uploads.delete"},
    "/files/{file}/content": {"GET": "uploads.content"},
    "/vector_stores": {"POST": "vector_stores.create", "GET": "vector_stores.page"},
    STORE: {
        "GET": "vector_stores.get",
        "POST": "vector_stores.change",
        "DELETE": "vector_stores.delete",
    },
    STORE + "/search": {"POST": "vector_stores.search"},
    STORE + "/files": {"POST": "store_files.create", "GET": "store_files.page"},
    STORE + "/files/{file}": {
        "GET": "store_files.get",
        "POST": "store_files.change",
        "DELETE": "store_files.delete",
    },
    STORE + "/files/{file}/content": {"GET": "store_files.content"},
    STORE + "/file_batches": {"POST": "store_files.create_batch"},
    BATCH: {"GET": "store_files.get_batch"},
    BATCH + "/files": {"GET": "store_files.page_batch"},
    BATCH + "/cancel": {"POST": "store_files.cancel_batch"},
}
_MENTIONS = {"attachments", "vector_store_ids", "vector_stores"}
_WAYS_DOWN = {"thread", "messages", "additional_messages", "tools", "tool_resources", "file_search"}


def mount(site: Site, prefix: str) -> None:
    """Two faces share these routes, and either may be served alone."""
    if ("POST", f"{prefix}/files") in site.router.routes:
        return
    for path, methods in ROUTES.items():
        handlers = {method: partial(_handle, target) for method, target in methods.items()}
        routes.mount(site, prefix, {path: handlers})


async def admit(visit: Visit, request: Fields) -> None:
    """For any request that may name vector stores or attach files."""
    if _mentions(request.values):
        from llamphouse_server.api.openai.holdings import Holdings

        await Holdings(visit).admit(request)


def _mentions(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_mentions, value))
    return isinstance(value, dict) and any(
        inner if key in _MENTIONS else key in _WAYS_DOWN and _mentions(inner)
        for key, inner in value.items()
    )


async def _handle(target: str, visit: Visit) -> App:
    from llamphouse_server.api.openai.holdings import Holdings

    module, name = target.split(".")
    answer = await getattr(import_module(f"{__package__}.{module}"), name)(Holdings(visit))
    # Without the header, clients poll once a second.
    polled = [("openai-poll-after-ms", "200")]
    return json_response(answer, 200, polled) if isinstance(answer, dict) else answer
