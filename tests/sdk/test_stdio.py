"""The child as other programs use it: raw lines, and Lampson's published SDK."""

import json
import os
import subprocess

import lampson as published
import pytest

from llamphouse.testing import call, fail, say
from tests.sdk.rig import of_kind
from tests.stage import COMMAND

LINES = b"""{"id": 1, "op": "ping"}\r

not json
[1]
\xff
{"id": "a", "op": "histroy"}
{"id": "b", "op": "ask", "text": 7}
{"id": "c", "text": "Hello"}"""


def child(stage, **streams):
    argv = [*COMMAND, "run", "--stdio", "--workspace", stage.folder]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | streams
    return subprocess.Popen(argv, env=os.environ | stage.env, **streams)


@pytest.mark.parametrize("through", ["pipes", "files"])
def test_input_that_ends_at_once_is_all_answered(local, model, tmp_path, through):
    model.script("Hi there.")
    if through == "pipes":
        process = child(local)
        output, _ = process.communicate(LINES, timeout=30)
    else:
        (tmp_path / "in").write_bytes(LINES)
        with (tmp_path / "in").open() as source, (tmp_path / "out").open("w") as sink:
            process = child(local, stdin=source, stdout=sink)
        process.wait(30)
        output = (tmp_path / "out").read_bytes()
    ready, pong, *frames = map(json.loads, output.splitlines())
    last = {frame["id"]: frame for frame in frames}
    assert process.returncode == 0
    assert (ready["kind"], ready["data"]["protocol"]) == ("ready", 2)
    assert pong == {"id": 1, "kind": "pong"}
    assert [frame["kind"] for frame in frames if frame["id"] == ""] == ["error"] * 3
    assert "did you mean 'history'" in last["a"]["data"] and "agent" not in last["a"]
    assert last["b"]["kind"] == "done" and "'text'" in last["b"]["data"]["stopped"]
    assert last["c"]["data"]["text"] == "Hi there."


@pytest.mark.parametrize("later", ["reads", "leaves"])
def test_a_reader_that_does_not_read_stalls_no_run(local, model, later):
    model.script(say(["x" * 1000] * 1000), "Second.")
    with child(local) as process:
        process.stdin.write(b'{"id": "a", "thread": "t", "text": "Hello"}\n' * 2)
        process.stdin.close()
        model.wait(2, timeout=20)
        if later == "reads":
            frames = list(map(json.loads, process.stdout.read().splitlines()))
            assert len("".join(of_kind(frames, "delta"))) == 1_000_000 + len("Second.")
        process.stdout.close()
        assert process.wait(20) == 0


def test_lampsons_own_sdk_works_unchanged(local, model, monkeypatch):
    monkeypatch.chdir(local.folder)
    agent = {"description": "Sells.", "system": "Sell.", "tools": ["stock", "absent"]}
    local.write("agents/shop.agent.json", agent)
    options, heard = {"workspace": str(local.folder), "env": local.env, "command": COMMAND}, []
    with published.Lampson(local=options, agent="shop", on_warning=heard.append) as lampson:

        @lampson.tool
        def stock(product: str, ctx: dict) -> dict:
            """Units in stock."""
            return {"units": {"bread": 3}[product], "for": ctx["from"]["id"], "in": ctx["thread"]}

        model.script(call("stock", product="bread"), "Three.", call("stock", product="tea"), "No.")
        result = lampson.ask(text="Bread?", thread="t", from_={"id": "c-42"})
        assert (result["agent"], result["text"], result["stopped"]) == ("shop", "Three.", "done")
        assert json.loads(model.requests[1].text) == {"units": 3, "for": "c-42", "in": "t"}
        events = list(lampson.stream(text="Tea?", thread="t"))
        assert (events[0]["kind"], events[-1]["kind"]) == ("session", "done")
        assert of_kind(events, "assistant") == ["No."]
        assert "KeyError" in of_kind(events, "tool_result")[0]["output"]
        assert {"id": "shop", "description": "Sells."} in lampson.agents()
        assert heard == lampson.warnings and len(heard) == 1 and "'absent'" in heard[0]

        model.script(fail(401, "Revoked."), "Back.")
        with pytest.raises(published.LampsonError, match="Revoked"):
            lampson.ask(text="Hello?", thread="t")
        with pytest.raises(published.LampsonError, match="no agent 'nobody'"):
            lampson.ask(agent="nobody", text="Hello?")
        assert lampson.ask(text="Now?", thread="t")["text"] == "Back."
    assert list((local.folder / ".lampson/state/workers").iterdir()) == []
