"""Each program in examples/agents."""

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call
from tests.stage import ROOT

EXAMPLES = ROOT / "examples/agents"


@pytest.fixture
def example(folder, model):
    model.respond = lambda seen: f"<{seen.system}|{seen.text}>"
    return lambda name: folder.local(EXAMPLES / f"{name}.py")


def test_hello(example):
    assert example("hello").ask("hi")["text"] == "Hello! You said: hi"


def test_chat(example, model):
    client = example("chat")
    assert "city guide" in client.ask("first", thread="t")["text"]
    client.ask("second", thread="t")
    assert [each["role"] for each in model.wait(2).body["messages"]][1:] == [
        *("user", "assistant", "user")
    ]


def test_streaming(example, model):
    model.script("Once upon a time")
    events = list(example("streaming").stream("a story"))
    assert "".join(e["data"] for e in events if e["kind"] == "delta") == "Once upon a time"
    assert [e["data"]["name"] for e in events if e["kind"] == "custom"] == ["status"]


def test_tool_call(example, model):
    model.script(call("next_ferry", island="Mull"), lambda seen: f"At {seen.results[0]}")
    assert example("tool_call").ask("Mull?")["text"] == "At 11:15"


def test_orchestrator(example):
    assert example("orchestrator").ask("p")["text"] == (
        "<Weigh both sides.|For: <Praise the plan.|p>\nAgainst: <Fault the plan.|p>>"
    )


def test_handover(example):
    client = example("handover")
    assert client.ask("hi", thread="t")["text"] == "<Welcome the guests.|hi>"
    assert client.ask("invoice", thread="t")["text"] == "<Explain the invoices.|invoice>"


def test_config(example):
    assert "at school level, in at most 80 words" in example("config").ask("salt?")["text"]


def test_custom_auth(folder):
    folder.env["NOTES_TOKENS"] = "ada:one,bob:two"
    server = folder.start("-m", "llamphouse", EXAMPLES / "custom_auth.py", "--port", 0)
    ada, bob, stranger = (folder.client(server, key=key) for key in ("one", "two", "three"))
    ada.ask("milk", thread="list")
    assert bob.ask("nails", thread="list")["text"] == "Your notes: nails"
    assert ada.ask("eggs", thread="list")["text"] == "Your notes: milk, eggs"
    with pytest.raises(LampsonError, match="team token"):
        stranger.ask("hi")
