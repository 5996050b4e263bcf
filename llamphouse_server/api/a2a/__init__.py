"""A2A 1.0 and 0.3: each agent under /agents/<id>, and the default one also at the root."""

from functools import partial

from llamphouse_server.api.a2a import bindings, cards, errors
from llamphouse_server.api.site import Endpoint, Site
from llamphouse_server.engine.a2a.spelling import REST_03, V1

HOOKS = "/tasks/{taskId}/pushNotificationConfigs"
ROUTES = (
    ("POST", "/message:send", "send"),
    ("POST", "/message:stream", "stream"),
    ("GET", "/tasks/{id}", "get"),
    ("POST", "/tasks/{id}:cancel", "cancel"),
    ("GET", "/tasks/{id}:subscribe", "subscribe"),
    ("POST", "/tasks/{id}:subscribe", "subscribe"),
    ("POST", HOOKS, "set_hook"),
    ("GET", HOOKS, "list_hooks"),
    ("GET", HOOKS + "/{id}", "get_hook"),
    ("DELETE", HOOKS + "/{id}", "delete_hook"),
)
REST = (
    (V1, "", (*ROUTES, ("GET", "/tasks", "list"), ("GET", "/extendedAgentCard", "extended_card"))),
    (REST_03, "/v1", (*ROUTES, ("GET", "/card", "extended_card"))),
)


def mount(site: Site, prefix: str) -> None:
    add = site.router.add
    add("GET", f"{prefix}/agents", Endpoint(partial(cards.directory, prefix), errors.as_rest))
    card = Endpoint(partial(cards.public, prefix), errors.as_rest, needs_caller=False)
    for base in (prefix, prefix + "/agents/{agent}"):
        add("GET", base + cards.PATH, card)
        for path in filter(None, (base, f"{base}/")):
            add("POST", path, Endpoint(partial(bindings.rpc, prefix), bindings.rpc_error))
        for spelling, below, routes in REST:
            for method, path, op in routes:
                handle = partial(bindings.rest, prefix, spelling, op)
                error = bindings.rest_error(spelling)
                add(method, base + below + path, Endpoint(handle, error, counted=op != "cancel"))
