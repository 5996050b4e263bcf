"""Every route of the Assistants API, walked by callers who have no right to what they name."""

import pytest

from llamphouse_server.api.assistants import ROUTES
from tests.api.native.calling import Api

STOCK = {"type": "function", "function": {"name": "stock"}}
NAME_NOTHING = {("POST", "/assistants"), ("GET", "/assistants"), ("POST", "/threads")}
EVERY = [(method, path) for path, methods in ROUTES.items() for method in methods]


def belongings(api):
    assistant = api.post("/assistants", {"model": "gpt-4o", "tools": [STOCK]}).json["id"]
    thread = api.post("/threads", {"messages": [{"role": "user", "content": "stock"}]}).json["id"]
    api.post(f"/threads/{thread}/runs", {"assistant_id": assistant, "stream": True})
    ids = {"assistant": assistant, "thread": thread}
    ids["message"] = api.get(f"/threads/{thread}/messages").json["first_id"]
    ids["run"] = api.get(f"/threads/{thread}/runs").json["first_id"]
    return ids | {"step": api.get(f"/threads/{thread}/runs/{ids['run']}/steps").json["first_id"]}


def aimed(route, ids):
    method, path = route
    body = {
        "/threads/runs": {"assistant_id": ids["assistant"]},
        "/threads/{thread}/runs": {"assistant_id": "shop"},
        "/threads/{thread}/messages": {"role": "user", "content": "hi"},
        "/threads/{thread}/runs/{run}/submit_tool_outputs": {"tool_outputs": []},
    }.get(path, {})
    return method, path.format(**ids), body if method == "POST" else None


@pytest.mark.parametrize("prefix", ["", "/w/default/api/v1"])
def test_only_the_owner_reaches_anything(served, prefix):
    served.write("agents/shop.agent.json", {})
    port = served.serve().port
    owner, stranger = (Api(port, served.key(name), prefix) for name in "ab")
    limited = Api(port, served.key("shop", "--owner", "a", "--agent", "shop"), prefix)
    ids = belongings(owner)
    unknown = {name: id[:-4] + "0000" for name, id in ids.items()}
    for route in EVERY:
        keyless = Api(port, prefix=prefix).send(*aimed(route, ids))
        assert (keyless.status, keyless.json["error"]["code"]) == (401, "invalid_api_key"), route
        if route not in NAME_NOTHING:
            real, absent = (stranger.send(*aimed(route, each)) for each in (ids, unknown))
            expected = absent.body.decode()
            for name, id in unknown.items():
                expected = expected.replace(id, ids[name])
            assert (real.status, real.body.decode()) == (404, expected), route
            assert limited.send(*aimed(route, ids)).status == 403, route
    for api in (stranger, limited):
        assert ids["assistant"] not in api.get("/assistants").body.decode()
    assert limited.post("/assistants", {"model": "gpt-4o"}).status == 403
    rewritten = {"assistant_id": "shop", "instructions": "Anything goes."}
    assert limited.post("/threads/runs", rewritten).status == 403
    run = owner.get("/threads/{thread}/runs/{run}".format(**ids)).json
    assert run["status"] == "requires_action"
