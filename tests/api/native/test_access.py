"""Keys, and who is served without one."""

import asyncio
import json

import pytest

from llamphouse import Lampson, LampsonError
from llamphouse.core import LLAMPHouse
from llamphouse_server.cli.main import main
from tests.api.native.calling import V1, Api


def test_a_key_is_shown_once_rotated_and_removed_at_once(served):
    port, old = served.serve().port, served.key("app")
    Api(port, old).post("/messages", {"text": "hi", "thread": "t"})
    new = served.key("next", "--owner", "app")
    listed = served.command("key", "list", "--json").stdout
    assert [key["name"] for key in json.loads(listed)] == ["app", "next"]
    assert "lk_" not in listed
    assert "whsec_" not in listed
    for file in (served.folder / ".lampson/state").glob("llamphouse.db*"):
        assert old["key"][3:].encode() not in file.read_bytes()

    assert served.command("key", "remove", old["id"]).returncode == 0
    assert Api(port, old).get("/agents").status == 401
    assert len(Api(port, new).get("/history?thread=t").json["messages"]) == 2

    served.command("key", "remove", "next")
    assert Api(served.restart("--public").port).get("/agents").status == 401


def test_owner_local_keeps_the_keyless_threads(served):
    served.client().ask("hi", thread="t")
    heir = served.client(key=served.key("app", "--owner", "local")["key"])
    assert [message["text"] for message in heir.history("t")] == ["hi", "Got: hi"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", "app"], "there is a key named"),
        (["add", "local"], "--owner local"),
        (["add", "a\nb"], "printable"),
        (["add", "b", "--owner", ""], "printable"),
        (["add", "b", "--rate", "0"], "rate"),
        (["add", "b", "--agent", ""], "at least one agent"),
        (["add", "b", "--callback", "http://app.invalid/"], "https"),
        (["add", "b", "--callback", "http://127.0.0.999/"], "https"),
        (["add", "b", "--callback", "app.invalid"], "form"),
        (["remove", "ap"], "did you mean 'app'"),
    ],
)
def test_a_bad_key_command_names_the_cause(tmp_path, capsys, words, cause):
    assert main(["key", "add", "app", "--workspace", str(tmp_path)]) == 0
    assert main(["key", *words, "--workspace", str(tmp_path)]) == 1
    assert cause in capsys.readouterr().err


def test_a_key_over_its_rate_is_told_when_to_return(served):
    port = served.serve().port
    api = Api(port, served.key("slow", "--rate", "2"))
    run = api.post("/messages", {"text": "hi"}).json["run"]
    assert api.get("/agents").status == 200
    refused = api.get("/agents")
    assert (refused.status, refused.json["code"]) == (429, "rate_limited")
    assert 1 <= int(refused.headers["Retry-After"]) <= 30
    assert api.post(f"/runs/{run}/cancel").status == 200
    assert Api(port, served.key("other")).get("/agents").status == 200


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


def test_a_remote_agent_is_its_owners_and_gets_nothing_of_the_host(served, model):
    url, key = served.serve().url, served.key("app")["key"]
    for entry in [
        {"tools": ["bash"]},
        {"tools": [{"name": "stock", "paths": ["."]}]},
        {"mcpServers": {"x": {"command": "true"}}},
        {"url": url},
        {"instructions": "{env:OPENAI_API_KEY}"},
        {"model": "openai:unlisted"},
        {"steps": 51},
    ]:
        client = Lampson(url, key, agents=[{"id": "mine", **entry}])
        with client, pytest.raises(LampsonError, match="remote caller") as refusal:
            client.ask("hi", agent="mine")
        assert refusal.value.status == 403
    assert not model.requests

    agents = [{"id": "default", "instructions": "Mine."}]
    served.client(key=key, agents=agents).ask("hi")
    served.client(key=served.key("other")["key"]).ask("hi")
    assert ["Mine." in request.system for request in model.requests] == [True, False]
    limited = Api(served.server.port, served.key("limited", "--agent", "default"))
    assert limited.post("/messages", {"text": "hi", "agents": agents}).status == 403
