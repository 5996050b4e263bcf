"""The data of the operator's pages."""

from llamphouse_server.api.site import Site
from llamphouse_server.compass.endpoints import Api
from llamphouse_server.compass.operator import agents, inbox, keys, overview, runs, spans, threads

ROUTES = {
    "GET /overview": overview.overview,
    "GET /agents": agents.listing,
    "GET /agents/{agent}": agents.agent,
    "PUT /agents/{agent}/config": agents.set_config,
    "GET /threads": threads.listing,
    "GET /threads/{thread}": threads.thread,
    "GET /runs": runs.listing,
    "GET /runs/{run}": runs.run,
    "GET /runs/{run}/events": runs.events,
    "GET /runs/{run}/spans": spans.spans,
    "POST /runs/{run}/cancel": runs.cancel,
    "GET /approvals": inbox.approvals,
    "POST /approvals/{approval}": inbox.decide,
    "POST /shared-approvals/{shared}": inbox.decide_shared,
    "GET /tool-files": inbox.tool_files,
    "POST /tool-files/{name}": inbox.approve_tool_file,
    "GET /keys": keys.listing,
    "POST /keys": keys.add,
    "DELETE /keys/{key}": keys.remove,
}


def mount(site: Site, prefix: str) -> None:
    api = Api(site, prefix)
    for route, handle in ROUTES.items():
        method, path = route.split()
        api.for_operators(method, f"/operator{path}", handle)
