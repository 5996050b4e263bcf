"""Making, using and removing keys."""

import json

import pytest

from llamphouse_server.cli.main import main
from tests.api.native.calling import Api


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
