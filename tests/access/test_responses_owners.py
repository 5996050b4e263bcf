"""Every route of Chat Completions and Responses, walked by callers with no right to it."""

import json

from llamphouse.testing import call
from llamphouse_server.api import chat, responses
from llamphouse_server.api.openai import file_routes
from llamphouse_server.api.site import Site
from tests.api.native.calling import Api, parked

TOOLS = [{"type": "function", "name": "stock"}]
APPROVE = {"type": "mcp_approval_response", "approval_request_id": "<approval>", "approve": True}
BODIES = {
    "/responses": [
        {"model": "shop", "input": "hi", "previous_response_id": "<response>"},
        {"model": "shop", "input": "hi", "conversation": "<conversation>"},
        {"model": "shop", "input": [{"type": "item_reference", "id": "<item>"}]},
        {"model": "shop", "input": [APPROVE]},
    ],
    "/conversations": [{"items": [{"type": "item_reference", "id": "<item>"}]}],
    "/conversations/{conversation}/items": [{"items": []}],
}
NAME_NOTHING = (
    *("/models", "/models/{model}", "/chat/completions"),
    *("/responses/compact", "/responses/input_tokens"),
)


def routes():
    site = Site({})
    chat.mount(site, "")
    responses.mount(site, "")
    every = [(method, path[3:]) for method, path in site.router.routes if path.startswith("/v1/")]
    return [(method, path) for method, path in every if path not in file_routes.ROUTES]


def aimed(method, path, body, ids):
    text = json.dumps(body)
    for name, id in ids.items():
        text = text.replace(f"<{name}>", id)
    return method, path.format(model="default", **ids), text.encode() if method == "POST" else None


def test_only_the_owner_reaches_anything(served):
    served.write("agents/shop.agent.json", {})
    port, key = served.serve().port, served.key("a")
    owner, stranger = Api(port, key, "/v1"), Api(port, served.key("b"), "/v1")
    limited = Api(port, served.key("shop", "--owner", "a", "--agent", "shop"), "/v1")
    ids = {"conversation": owner.post("/conversations").json["id"]}
    made = owner.post("/responses", {"model": "default", "input": "hi", **ids}).json
    ids |= {"response": made["id"], "item": made["output"][0]["id"]}
    ids["approval"] = parked(Api(port, key))["approvals"][0]["id"]
    unknown = {name: id[:20] + "0" * (len(id) - 20) for name, id in ids.items()}

    for method, path in routes():
        for body in BODIES.get(path, [{}]) if method == "POST" else [None]:
            request = aimed(method, path, body, ids)
            assert Api(port, prefix="/v1").send(*request).status == 401, request
            if path in NAME_NOTHING:
                continue
            expected = stranger.send(*aimed(method, path, body, unknown)).body.decode()
            for name, id in unknown.items():
                expected = expected.replace(id, ids[name])
            real = stranger.send(*request)
            assert (real.status, real.body.decode()) == (404, expected), request
            assert limited.send(*request).status == 403, request

    assert [model["id"] for model in limited.get("/models").json["data"]] == ["shop"]
    hi = {"model": "default", "messages": [{"role": "user", "content": "hi"}], "input": "hi"}
    for path in ("/chat/completions", "/responses"):
        assert limited.post(path, hi).status == 403
    assert owner.get(f"/responses/{made['id']}").json == made


def test_a_call_id_leads_only_its_owner_to_the_agents_work(served, model):
    port = served.serve().port
    owner, stranger = (Api(port, served.key(name), "/v1") for name in "ab")
    model.script(call("private_tool"), call("stock"))
    asked = {"model": "default", "input": "hi", "tools": TOOLS}
    [wanted] = owner.post("/responses", asked).json["output"]
    result = {"type": "function_call_output", "call_id": wanted["call_id"], "output": "3"}
    for api in (owner, stranger):
        assert api.post("/responses", asked | {"input": [wanted, result]}).status == 200
        assert ("private_tool" in str(model.requests[-1].messages)) == (api is owner)
