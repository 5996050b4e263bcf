"""The OpenAPI document, held against the router and against real replies."""

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from llamphouse.core import LLAMPHouse
from llamphouse.testing import fail, say
from llamphouse_server.api.native import PREFIX
from llamphouse_server.api.operations import ASK_KEYS
from tests.api.native.calling import REFUND, STOCK, Api, events_in, until
from tests.engine.teams.serving import serve_app


class Checked:
    """Makes requests, and holds both sides of each to the document."""

    def __init__(self, api):
        self.api, self.document = api, api.get("/openapi.json").json
        self.operations = {
            operation["operationId"]: (method.upper(), path, operation)
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }
        self.seen, self.kinds = set(), set()

    def __call__(self, name, body=None, query="", status=200, **ids):
        method, path, operation = self.operations[name]
        if body and status < 400:
            self.check(body, operation["requestBody"]["content"]["application/json"]["schema"])
        reply = self.api.send(method, path.format(**ids) + query, body)
        assert reply.status == status, reply.body
        listed = str(status) if status < 400 else "default"
        self.seen.add((name, listed))
        described = operation["responses"][listed]
        if "$ref" in described:
            described = self.document["components"]["responses"][described["$ref"].split("/")[-1]]
        if not reply.body:
            assert "content" not in described
            return None
        kind = reply.headers.get_content_type()
        values = reply.events if kind == "text/event-stream" else [reply.json]
        for value in values:
            self.check(value, described["content"][kind]["schema"])
            self.kinds.add(value.get("kind"))
        return values[-1]

    def check(self, value, schema):
        Draft202012Validator(schema | {"components": self.document["components"]}).validate(value)


def test_the_document_is_valid_and_lists_what_the_server_takes(served):
    checked = Checked(Api(served.serve().port))
    validate(checked.document)
    routes = LLAMPHouse(workspace=served.folder)._site.router.routes
    listed = {(method, PREFIX + path) for method, path, _ in checked.operations.values()}
    assert listed == {route for route in routes if route[1].startswith(PREFIX)}
    assert checked.document["components"]["schemas"]["Ask"]["properties"].keys() == ASK_KEYS


def test_every_reply_error_and_event_matches_its_schema(served, model):
    served.write("agents/shop.agent.json", {"tools": ["absent"]})
    served.write("agents/desk.agent.json", {"handover": ["shop"]})
    served.write("agents/default.agent.json", {"tools": ["*"]})
    nowhere = f"http://127.0.0.1:{serve_app(served).port}/health"
    api = Api(served.server.port, served.key("app", "--callback", nowhere))
    do = Checked(api)

    image = {"media_type": "image/png", "data": "AAAA"}
    run = do("submit", {"text": "hi", "thread": "t", "from": {"id": 7}, "images": [image]})["run"]
    model.script(say("Hel", then="drop"), fail(401, "Revoked."))
    assert do("ask", {"text": "hi", "to": "shop"})["data"]["error"]
    seq = do("events", run=run)["seq"]
    do("events", query=f"?after={seq}", status=204, run=run)
    do("resume", {"after": 1}, run=run)
    for name in ("decide", "decision"):
        waiting = do("ask", {"text": "refund", "thread": "t", "tools": [REFUND]})["data"]
        [approval] = do("approvals")["approvals"]
        do("job", job=waiting["run"])
        do(name, {"approved": False, "reason": "No."}, approval=approval["id"])
        do(name, {"approved": True}, approval=approval["id"], status=409)
    do("receipt", run=waiting["run"])
    for asked in {"text": "stock", "tools": [STOCK]}, {"text": "hi", "output": {"type": "string"}}:
        with api.open("POST", "/messages/stream", asked) as stream:
            request = until("tool_request", events_in(stream))
            do.check(request, {"$ref": "#/components/schemas/Event"})
            do("tool_result", {"output": 0}, call_id=request["data"]["call_id"])
            until("done", events_in(stream))
    assert do("ask", {"text": "handover_to_shop", "to": "desk"})["data"]["answered_by"]
    asking = do("ask", {"text": "hi", "to": "lasting", "config": {"greeting": "Hi"}})["data"]
    assert asking["questions"]
    do("receipt", run=asking["run"])
    do("agents")
    do("describe", {"tools": [STOCK], "agents": [{"id": "mine"}]})
    do("threads", query="?person=7")
    assert do("search", {"query": "hi", "person": "7", "limit": 3})["hits"]
    do("history", query="?thread=t")
    do("delete", query="?thread=t")
    do("erase", {"person": "7"})
    do("openapi")
    model.script(say("Wait", then="hang"))
    job = do("submit", {"text": "hi", "callback": nowhere}, status=202)["job"]
    assert do("job", job=job)["result"] is None
    do("cancel", run=job)

    api.headers = {}
    for name in do.operations.keys() - {"openapi"}:
        do(name, status=401, run="r", job="j", approval="a", call_id="c")
    api.prefix = "/w/absent/v1"
    do("openapi", status=404)

    assert do.seen == {
        (name, status)
        for name, (_, _, operation) in do.operations.items()
        for status in operation["responses"]
    }
    events = do.document["components"]["schemas"]["Event"]["oneOf"]
    kinds = {kind for event in events for kind in event["properties"]["kind"]["enum"]}
    assert do.kinds - {None} == kinds - {"tool_request"}
