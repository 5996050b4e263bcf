"""Our client, against an agent on the official SDK."""

import sys
from pathlib import Path

import pytest

from llamphouse import LampsonError
from tests.stage import eventually

COMMAND = [sys.executable, str(Path(__file__).with_name("acp_peer.py"))]


def declare(stage, *flags, id="default", **more):
    stage.env["CODER_TOKEN"] = "coder-secret-1234"
    entry = {"command": [*COMMAND, *flags], "env": {"TOKEN": "{env:CODER_TOKEN}"}}
    stage.write(f"agents/{id}.agent.json", {"acp": entry, **more})


def diary(stage):
    return (stage.folder / "diary").read_text().splitlines()


@pytest.mark.parametrize("remembers", [["--loads"], ["--resumes"], []])
def test_a_session_is_loaded_or_told_the_thread(local, remembers):
    declare(local, *remembers)
    client = local.client()
    assert client.ask("env", thread="t")["text"] == "Coder: False"
    recap = "Also said in this conversation:\n\nuser: env\n\ndefault: Coder: False|"
    assert client.ask("two", thread="t")["text"] == f"Coder: {'' if remembers else recap}two"


def test_all_that_it_sends_arrives(local):
    declare(local)
    events = list(local.client().stream("rich"))
    assert [event["data"]["parts"] for event in events if event["kind"] == "artifact"] == [
        [{"raw": "AAAA", "media_type": "image/png"}],
        [{"url": "file:///a.py"}],
        [{"text": "b"}],
    ]
    result = events[-1]["data"]
    assert (result["text"], result["stopped"]) == ("Coder: \n\nNext.", "length")
    assert result["usage"] == {"input": 60, "output": 14, "cached": 40}


def test_an_unknown_end_is_no_answer(local):
    declare(local)
    with pytest.raises(LampsonError, match="ended its turn as error"):
        local.client().ask("end error")


def test_a_permission_request_is_an_approval(local):
    declare(local)
    declare(local, id="strict", permission="strict")
    client = local.client()
    for decide, chosen in ((client.approve, "allow_once"), (client.deny, "reject_once")):
        [asked] = client.ask("edit")["approvals"]
        assert (asked["tool"], asked["args"]) == ("Edit a.py", {"path": "a.py"})
        assert decide(asked["id"])["text"] == chosen
    events = {event["kind"]: event["data"] for event in client.stream("edit", agent="strict")}
    assert events["tool_result"]["output"] == events["done"]["text"] == "reject_once"
    assert diary(local) == ["prompt edit"] * 3


@pytest.mark.parametrize("text", ["hang", "edit"])
def test_a_cancel_reaches_it(local, text):
    declare(local)
    client = local.client()
    kind = "delta" if text == "hang" else "done"
    client.cancel(next(event for event in client.stream(text) if event["kind"] == kind)["run"])
    eventually(lambda: diary(local) == [f"prompt {text}", "cancel"])


def test_after_a_crash_the_prompt_is_not_sent_again(served):
    declare(served)
    client = served.client()
    [asked] = client.ask("edit")["approvals"]
    served.restart()
    with pytest.raises(LampsonError, match="not sent again") as failure:
        client.approve(asked["id"])
    assert failure.value.code == "outcome_unknown"
    assert diary(served) == ["prompt edit"]


def test_failures_name_their_cause_and_no_secret(local):
    declare(local)
    local.write("agents/absent.agent.json", {"acp": ["./absent"]})
    client = local.client()
    with pytest.raises(LampsonError, match=r"status 3. bad token \[redacted\]"):
        client.ask("die")
    with pytest.raises(LampsonError, match=r"could not start.*'command'"):
        client.ask("hi", agent="absent")
