"""OpenAI's Assistants API, version 2."""

from llamphouse_server.api.assistants import assistants, runs, threads
from llamphouse_server.api.openai import file_routes, routes
from llamphouse_server.api.site import Site

THREAD = "/threads/{thread}"
MESSAGE = THREAD + "/messages/{message}"
RUN = THREAD + "/runs/{run}"

ROUTES: routes.Routes = {
    "/assistants": {"POST": assistants.create, "GET": assistants.page},
    "/assistants/{assistant}": {
        "GET": assistants.get,
        "POST": assistants.change,
        "DELETE": assistants.delete,
    },
    "/threads": {"POST": threads.create},
    "/threads/runs": {"POST": runs.create_with_thread},
    THREAD: {"GET": threads.get, "POST": threads.change, "DELETE": threads.delete},
    THREAD + "/messages": {"POST": threads.add_message, "GET": threads.page_messages},
    MESSAGE: {
        "GET": threads.get_message,
        "POST": threads.change_message,
        "DELETE": threads.delete_message,
    },
    THREAD + "/runs": {"POST": runs.create, "GET": runs.page},
    RUN: {"GET": runs.get, "POST": runs.change},
    RUN + "/cancel": {"POST": runs.cancel},
    RUN + "/submit_tool_outputs": {"POST": runs.submit_tool_outputs},
    RUN + "/steps": {"GET": runs.page_steps},
    RUN + "/steps/{step}": {"GET": runs.get_step},
}
# A rate limit must neither keep a run going nor break the wait for one that it let in.
UNCOUNTED = (runs.get, runs.cancel, runs.submit_tool_outputs)


def mount(site: Site, prefix: str) -> None:
    file_routes.mount(site, prefix)
    routes.mount(site, prefix, ROUTES, UNCOUNTED)
