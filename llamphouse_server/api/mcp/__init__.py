"""Each agent as an MCP tool. All state is the run's, so any process can take any request."""

from llamphouse_server.api.mcp import over_http
from llamphouse_server.api.site import Endpoint, Site


def mount(site: Site, prefix: str) -> None:
    endpoint = Endpoint(over_http.post, over_http.error_body)
    site.router.add("POST", f"{prefix}/mcp", endpoint)
