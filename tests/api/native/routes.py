"""How to aim each route at things that someone owns. A new face adds its routes here.

In a path, a query or a body, `{name}` stands for one of the ids that `belongings` gives.
"""

import json
import re
from contextlib import contextmanager
from typing import NamedTuple

from llamphouse_server.api.native import PREFIX
from tests.api.native.calling import STOCK, V1, events_in, parked, until


class Probe(NamedTuple):
    query: str = ""
    body: object = None
    # For a stranger. Listings, and names (which each owner has for itself), give 200.
    status: int = 404

    def request(self, route, ids):
        def filled(text):
            return re.sub(r"{(\w+)}", lambda found: ids[found[1]], text)

        method, path = route
        body = None if self.body is None else json.loads(filled(json.dumps(self.body)))
        path = path.replace(PREFIX, V1).replace("/w/{workspace}/metrics", "/w/default/metrics")
        return method, filled(path + self.query), body


BY_PATH, LISTING = [Probe()], [Probe(status=200)]
MESSAGE = [Probe(body={"text": "hi", "session": "{session}"})]
DECISION = [Probe(body={"approved": True})]
THREAD = [Probe("?session={session}"), Probe("?thread={thread}&to={agent}", status=200)]

NEED_NO_KEY = {("GET", "/health"), ("GET", PREFIX + "/openapi.json")}
PROBES = {
    ("POST", PREFIX + "/messages"): MESSAGE,
    ("POST", PREFIX + "/messages/stream"): MESSAGE,
    ("GET", PREFIX + "/runs/{run}/events"): BY_PATH,
    ("GET", PREFIX + "/runs/{run}/receipt"): BY_PATH,
    ("POST", PREFIX + "/runs/{run}/resume"): BY_PATH,
    ("POST", PREFIX + "/runs/{run}/cancel"): BY_PATH,
    ("GET", PREFIX + "/jobs/{job}"): BY_PATH,
    ("POST", PREFIX + "/calls/{call_id}"): [Probe(body={"output": 1})],
    ("GET", PREFIX + "/approvals"): LISTING,
    ("POST", PREFIX + "/approvals/{approval}"): DECISION,
    ("POST", PREFIX + "/approvals/{approval}/stream"): DECISION,
    ("GET", PREFIX + "/agents"): LISTING,
    ("POST", PREFIX + "/agents"): LISTING,
    ("GET", PREFIX + "/threads"): [*LISTING, Probe("?person={person}", status=200)],
    ("POST", PREFIX + "/search"): [
        Probe(body={"query": "refund stock"}, status=200),
        Probe(body={"query": "refund stock", "person": "{person}"}, status=200),
    ],
    ("GET", PREFIX + "/history"): THREAD,
    ("DELETE", PREFIX + "/history"): THREAD,
    ("POST", PREFIX + "/erase"): [Probe(body={"person": "{person}"}, status=200)],
    ("GET", "/metrics"): [Probe(status=403)],
    ("GET", "/w/{workspace}/metrics"): [Probe(status=403)],
}


def each_probe():
    return [(route, probe) for route, probes in PROBES.items() for probe in probes]


@contextmanager
def belongings(api):
    """The ids of one of everything, made with the default agent. All must outlast the block."""
    names = {"thread": "private-thread", "person": "private-person"}
    result = parked(api, thread=names["thread"], **{"from": {"id": names["person"]}})
    with api.open("POST", "/messages/stream", {"text": "stock", "tools": [STOCK]}) as stream:
        call_id = until("tool_request", events_in(stream))["data"]["call_id"]
        yield names | {
            "agent": "default",
            "session": result["session"],
            "run": result["run"],
            "job": result["run"],
            "approval": result["approvals"][0]["id"],
            "call_id": call_id,
        }
        assert api.get("/approvals").json["approvals"] == result["approvals"]
        assert api.post(f"/calls/{call_id}", {"output": "mine"}).status == 200
        assert until("done", events_in(stream))["data"]["text"] == "Got: mine"
