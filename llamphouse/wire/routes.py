"""The SDK's operations. Over stdio each goes by its name, and over HTTP by this route."""

from typing import NamedTuple

# In a host call, the name that stands for checking an answer against the output type.
OUTPUT_CHECK = ":output"
# Seconds for a tool that states no time-out. Both ends keep the clock.
DEFAULT_TIMEOUT = 60.0


class Route(NamedTuple):
    method: str
    path: str
    streams: bool = False
    # Sending it twice does what sending it once does.
    repeatable: bool = True
    # It needs the app's tools and agents.
    with_app: bool = False


ROUTES = {
    "ask": Route("POST", "/messages/stream", streams=True, with_app=True),
    "submit": Route("POST", "/messages", with_app=True),
    "resume": Route("POST", "/runs/{run}/resume", streams=True),
    "decide": Route("POST", "/approvals/{approval}/stream", streams=True),
    "cancel": Route("POST", "/runs/{run}/cancel"),
    "tool_result": Route("POST", "/calls/{call_id}"),
    "describe": Route("POST", "/agents", with_app=True),
    "job": Route("GET", "/jobs/{job}"),
    "receipt": Route("GET", "/runs/{run}/receipt"),
    "approvals": Route("GET", "/approvals"),
    "threads": Route("GET", "/threads"),
    "search": Route("POST", "/search"),
    "history": Route("GET", "/history"),
    # A new thread of the same name may exist by the second time.
    "delete": Route("DELETE", "/history", repeatable=False),
    "erase": Route("POST", "/erase", repeatable=False),
}
