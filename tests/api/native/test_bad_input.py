"""Whatever is sent to any route is refused by name or handled."""

import copy
import random

import pytest

from llamphouse.core import LLAMPHouse
from llamphouse_server.http.limits import ServerLimits
from llamphouse_server.http.messages import Request, json_response
from tests.api.native.calling import REFUND, V1, Api, parked
from tests.api.native.routes import each_probe
from tests.http.servers import built_in, connect, reply_on

IDS = dict.fromkeys(("run", "job", "approval", "call_id", "session", "thread", "person"), "x")
IDS["agent"] = "default"
ODD = [
    *(None, True, False, 0, -1, 1.5, 2**63, 10**400, 1e308, "", " ", "a\0b", "a\udc97b", "é🙂"),
    *("x" * 600, "http://[", "{env:X}", "*", [], [None], [[]], ["\udc97"], [{}], {}),
    *({"\0": "\udc97"}, {"id": {}}, {"type": 5}, {"provider": "\0", "model": "\udc97"}),
]
ASK = {
    "text": "hi",
    "to": "mine",
    "thread": "t",
    "session": None,
    "meta": {"a": 1},
    "from": {"id": "p", "name": "P", "kind": "human"},
    "on_busy": "queue",
    "timeout": 9,
    **dict.fromkeys(("idempotency_key", "run", "parent", "callback", "tools_url", "mode")),
    **dict.fromkeys(("sent_at", "quiet")),
    "images": [{"media_type": "image/png", "data": "AAAA"}],
    "tools": [{"name": "f", "description": "", "parameters": {}, "timeout": 1, "approval": "ask"}],
    "agents": [
        {
            "id": "mine",
            "description": "d",
            "instructions": "i",
            "model": None,
            "steps": 3,
            "tools": [{"name": "f", "approve": "ask"}],
            "temperature": 1,
            "max_tokens": 9,
            "budget_tokens": 9999,
            "budget_seconds": 9,
            "permission": "ask",
            "buffer": None,
        }
    ],
}
FOLLOW = {"after": 0, "serves": ["f"], "quiet": False, "timeout": 9}
DECISION = {"approved": False, "args": {}, "reason": "No.", "token": "t", **FOLLOW}


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def spoiled(body, rng, each):
    """Copies of `body`: for every field, `each` of them with an odd value there."""
    for *parents, last in places(body):
        for odd in rng.sample(ODD, each):
            inner = changed = copy.deepcopy(body)
            for key in parents:
                inner = inner[key]
            inner[last] = odd
            yield changed


def test_bad_bodies_and_ids_on_every_route(either):
    either.write("config.json", {"limits": {"body_bytes": 50_000}})
    api = Api(either.serve().port, prefix="")
    for route, probe in each_probe():
        method, path, _ = probe.request(route, IDS)
        for body, status, cause in [
            (b'{"text": ', 400, "not valid JSON"),
            (b'{"text": "\xff"}', 400, "utf-8"),
            (b'{"timeout": NaN}', 400, "finite"),
            (b"[]", 400, "must be an object"),
            (b"null", 400, "must be an object"),
            (b'{"a":' * 201 + b"1" + b"}" * 201, 400, "200 levels"),
            (b"[" * 40_000, 400, "200 levels"),
            (b" " * 50_001, 413, "50000 bytes"),
        ] * (method == "POST"):
            reply = api.send(method, path, body)
            assert (reply.status, cause in reply.json["error"]) == (status, True), (route, cause)
        for id in ("%00", "%ff", "%ed%b2%97", "%2F", "%", "x" * 600, "%27--"):
            reply = api.send(*probe.request(route, dict.fromkeys(IDS, id)))
            assert reply.status in (200, 400, 404), (route, id)
    assert "Traceback" not in either.server.output


def test_odd_values_in_every_field(served):
    rng, api, statuses = random.Random(3), Api(served.serve().port), set()

    def attempt(path, body):
        reply = api.post(path, body)
        statuses.add(reply.status)
        assert reply.status < 500, body
        if reply.status != 200:
            assert reply.json["error"]
        elif reply.events:
            assert reply.events[-1]["kind"] == "done", body
            assert reply.events[-1]["data"].get("error", {}).get("status") != 500, body

    assert api.post("/messages", ASK | {"tools": []}).json.get("text") == "Got: hi"
    for body in spoiled(ASK, rng, 12):
        attempt("/messages/stream", body)
    for body in spoiled(ASK | {"tools": [], "output": None}, rng, 2):
        attempt("/messages", body)
        attempt("/agents", body)
    run = api.post("/messages", {"text": "hi"}).json["run"]
    for body in spoiled(FOLLOW, rng, len(ODD)):
        attempt(f"/runs/{run}/resume", body)
    for body in spoiled(DECISION, rng, 6):
        waiting = parked(api, tools=[REFUND | {"timeout": 0.01}])
        attempt(f"/approvals/{waiting['approvals'][0]['id']}/stream", body)
    assert statuses >= {200, 400, 403, 404}
    for path in ("/threads", "/approvals", "/history?to=mine&thread=t"):
        assert api.get(path).status == 200
    assert b'"stopped":"done"' in api.post("/messages/stream", ASK).body
    assert "Traceback" not in served.server.output


def test_bad_framing_is_refused_and_a_stalled_upload_holds_nobody_up(served):
    server, start = served.serve(), f"POST {V1}/messages HTTP/1.1\r\nHost: localhost\r\n"
    with connect(server, f"{start}Content-Length: 9\r\n\r\n{{".encode()):
        for headers, status, cause in [
            ("Content-Length: 1\r\nContent-Length: 2", 400, b"Content-Length"),
            ("Content-Length: 1\r\nTransfer-Encoding: chunked", 400, b"both"),
            ("Content-Length: 33554433", 413, b"32 MiB"),
            ("A: " + "b" * 70_000, 431, b"64 KiB"),
        ]:
            with connect(server, f"{start}{headers}\r\n\r\n".encode()) as sock:
                reply = reply_on(sock)
                assert (reply.status, cause in reply.read()) == (status, True)
        assert served.client().ask("hi")["text"] == "Got: hi"


def test_a_stalled_upload_gets_408(tmp_path):
    head = f"POST {V1}/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{{"
    app, limits = LLAMPHouse(workspace=tmp_path), ServerLimits(body_timeout=0.1)
    with built_in(app, limits=limits) as server, connect(server, head.encode()) as sock:
        assert reply_on(sock).status == 408


@pytest.mark.parametrize(("limit", "size", "status"), [(1000, 1000, 431), (2**18, 200_000, 200)])
def test_header_size_and_json_depth_can_be_chosen(limit, size, status):
    async def app(scope, receive, send):
        if scope["type"] == "http":
            value = await Request(scope, receive).json(1000, depth=300)
            await json_response(value)(scope, receive, send)

    with built_in(app, limits=ServerLimits(header_bytes=limit)) as server:
        reply = Api(server.port).post("/", b"[" * 300 + b"]" * 300, headers={"A": "b" * size})
    assert reply.status == status
    assert (b"[" * 300 if status == 200 else b"1000 bytes") in reply.body
