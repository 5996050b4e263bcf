"""Every A2A route and method, walked by callers who have no right to what they name."""

import re

from llamphouse_server.api import a2a
from llamphouse_server.api.a2a.bindings import METHODS
from llamphouse_server.api.site import Site
from tests.api.a2a.calling import Rest, message, state_of
from tests.api.native.calling import Api, parked

NAME_NO_TASK = ("/agents", "/tasks", "/card", "/extendedAgentCard", "agent-card.json")


def requests(task):
    """Each as a method, a path, a body and headers; and whether it names the task."""
    site = Site({})
    a2a.mount(site, "")
    said = message("hi", taskId=task, content=[{"text": "hi"}])
    params = {"id": task, "taskId": task, "message": said}
    for method, pattern in set(site.router.routes) - set(Site({}).router.routes):
        path = re.sub(r"{\w+}", task, pattern.replace("{agent}", "default"))
        if not re.fullmatch(r"(/agents/default)?/?", path):
            version = {"A2A-Version": "0.3" if "/v1/" in path else "1.0"}
            body = params if method == "POST" else None
            yield (method, path, body, version), not path.endswith(NAME_NO_TASK)
            continue
        for name, (op, spelling) in METHODS.items():
            body = {"jsonrpc": "2.0", "id": 1, "method": name, "params": params}
            version = {"A2A-Version": spelling.version}
            yield (method, path, body, version), op not in ("list", "extended_card")


def test_strangers_reach_no_task(served, model):
    served.write("agents/shop.agent.json", {})
    port, key = served.serve().port, served.key("a")
    mine = parked(Api(port, key))
    task, unknown = mine["run"], mine["run"][:-4] + "0000"
    stranger, anyone = Rest(port, served.key("b", "--rate", "10000")), Rest(port)
    limited = Rest(port, served.key("shop", "--owner", "a", "--agent", "shop", "--rate", "10000"))
    for (real, names_task), (absent, _) in zip(requests(task), requests(unknown), strict=True):
        reply, refusal = stranger.send(*real), limited.send(*real)
        assert reply.body.decode() == stranger.send(*absent).body.decode().replace(unknown, task)
        if names_task:
            assert b"there is no task" in reply.body and refusal.status == 403, real
        else:
            assert task.encode() not in reply.body + refusal.body, real
        assert anyone.send(*real).status == (200 if real[1].endswith(".json") else 401), real

    stranger.task("hi", contextId=mine["session"])
    assert "refund" not in str(model.requests[-1].messages)
    assert limited.say("hi", contextId=mine["session"]).status == 403
    assert state_of(Rest(port, key).get(f"/tasks/{task}").json) == "INPUT_REQUIRED"
