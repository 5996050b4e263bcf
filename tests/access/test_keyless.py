"""Who is served without a key."""

import asyncio

from llamphouse.core import LLAMPHouse
from tests.api.native.calling import V1, Api


def test_without_keys_only_this_machine_is_served(either):
    port = either.serve().port
    for headers, status in [
        ({"Host": f"localhost:{port}"}, 200),
        ({"Host": f"[::1]:{port}"}, 200),
        ({"Origin": f"http://127.0.0.1:{port}"}, 200),
        ({"Host": "rebound.invalid"}, 403),
        ({"Host": "127.0.0.1.rebound.invalid"}, 403),
        ({"Origin": "https://page.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Forwarded": "for=127.0.0.1"}, 401),
    ]:
        assert Api(port).get("/agents", headers=headers).status == status, headers


def test_without_keys_a_distant_caller_is_told_the_remedy(tmp_path):
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": f"{V1}/agents", "query_string": b""}
    scope |= {"headers": [(b"host", b"localhost")], "client": ("192.0.2.1", 1)}
    asyncio.run(LLAMPHouse(workspace=tmp_path)(scope, None, send))
    assert sent[0]["status"] == 401
    assert b"key add" in sent[1]["body"]


def test_a_wider_bind_logs_the_remedy_and_public_lifts_it(served):
    # The server does not know this spelling of 127.0.0.1, so it stands in for a wider address.
    wide, proxied = ("--host", "127.1"), {"Host": "app.invalid", "X-Forwarded-For": "127.0.0.1"}
    assert Api(served.serve(*wide).port).get("/agents", headers=proxied).status == 401
    assert "--public" in served.server.output

    api = Api(served.restart(*wide, "--public").port)
    assert api.get("/agents", headers=proxied).status == 200
    assert api.get("/agents", headers={"Origin": "https://page.invalid"}).status == 403
    assert "--public" not in served.server.output
