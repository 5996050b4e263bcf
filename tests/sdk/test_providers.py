"""Runs that need an engine set up for them: fallbacks, secrets, idle limits and restarts."""

import pytest

from llamphouse import LampsonError, tool
from llamphouse.testing import call, fail, raw, say
from tests.sdk.rig import chunk, of_kind, piece, refused, streamed

KEY, QUERY_KEY = "sk-live-0123456789abcdef", "query-fedcba9876543210"


def test_a_fallback_takes_over_without_repeating_a_tool(stage, model):
    models = [
        {"id": "main", "provider": "openai", "fallbacks": ["spare"]},
        {"id": "spare", "provider": "openai"},
    ]
    stage.write("config.json", {"models": models})
    stage.env |= {"LLAMPHOUSE_MODEL": "main", "LLAMPHOUSE_MODEL_RETRIES": "0"}
    ran = []
    lampson = stage.client(tools=[tool(lambda: ran.append(1), name="act", description="Act.")])
    model.script(call("act"), say("Half", then="drop"), "Whole.")
    events = list(lampson.stream("Go", thread="t"))
    kinds = [event["kind"] for event in events]
    assert (events[-1]["data"]["text"], ran) == ("Whole.", [1])
    assert "".join(of_kind(events[kinds.index("reset") :], "delta")) == "Whole."
    assert "'spare'" in lampson.warnings[-1]
    assert lampson.receipt(events[0]["run"])["model"] == "spare"
    model.script(fail(401, "Main is out."), fail(401, "Spare is out."), "Back.")
    assert "Spare is out." in str(refused(lampson.ask, "Again", thread="t"))
    assert lampson.ask("Now?", thread="t")["text"] == "Back."
    assert [request.body["model"] for request in model.requests] == [
        *("main", "main", "spare", "main", "spare", "main")
    ]


def test_a_providers_secret_is_shown_and_stored_nowhere(stage, model, capfd):
    providers = [
        {"id": "header", "type": "openai", "baseUrl": model.url, "key": "{env:SECRET}"},
        {"id": "query", "type": "openai", "baseUrl": f"{model.url}?key={QUERY_KEY}"},
    ]
    models = [
        {"id": "main", "provider": "header", "fallbacks": ["spare"]},
        {"id": "spare", "provider": "query"},
    ]
    stage.write("config.json", {"providers": providers, "models": models})
    stage.env |= {"LLAMPHOUSE_MODEL": "main", "SECRET": KEY}
    model.script(fail(401, f"Wrong key {KEY}."), fail(401, f"Wrong key {QUERY_KEY}."), "Fine.")
    lampson, events = stage.client(), []
    with pytest.raises(LampsonError, match=r"Wrong key \[redacted\]") as caught:
        events.extend(lampson.stream("Hello", thread="t"))
    assert lampson.ask("Again", thread="t")["text"] == "Fine."
    assert KEY in model.requests[0].headers["authorization"]
    files = [path.read_bytes() for path in stage.folder.glob(".lampson/state/llamphouse.db*")]
    assert b"[redacted]" in b"".join(files)
    seen = [caught.value, events, lampson.receipt(events[0]["run"]), capfd.readouterr(), files]
    everything = repr(seen) + (stage.server.output if stage.server else "")
    assert KEY not in everything and QUERY_KEY not in everything
    assert "Traceback" not in everything


def test_silence_ends_an_attempt_but_a_slow_answer_is_left_alone(local, model):
    local.env |= {"LLAMPHOUSE_MODEL_IDLE_SECONDS": "0.4", "LLAMPHOUSE_MODEL_RETRIES": "0"}
    comments = raw(chunk(content="So"), *[b": ping\n\n", 0.1] * 100)
    model.script(say("So", then="hang"), comments, say(list("patient"), pace=0.1))
    lampson = local.client()
    for index in range(2):
        assert "0.4" in str(refused(lampson.ask, "Hello", thread="t"))
        assert model.requests[index].hung_up.wait(20)
    assert lampson.ask("Again", thread="t")["text"] == "patient"


def test_reasoning_goes_back_unchanged_after_an_approval_and_a_restart(local, model):
    signature = {"google": {"thought_signature": "c2ln"}}
    tools = [tool(lambda: "paid", name="pay", description="Pay.", approval=True)]
    calling = piece("a", "pay", "{}", index=0, extra_content=signature)
    model.script(streamed(chunk(reasoning_content="Hmm."), calling), "Paid.", "Hello.")
    with local.client(tools=tools) as lampson:
        stopped = lampson.ask("Pay", thread="t")
    with local.client(tools=tools) as lampson:
        assert lampson.approve(stopped["approvals"][0]["id"])["text"] == "Paid."
    sent = model.requests[1].messages[-2]
    assert (stopped["text"], sent["reasoning_content"]) == ("", "Hmm.")
    assert sent["tool_calls"][0]["extra_content"] == signature
    local.client(agents=[{"id": "default", "model": "openai:other"}]).ask("Hi", thread="t")
    assert "Hmm." not in str(model.requests[2].body) and "c2ln" not in str(model.requests[2].body)


def test_a_finished_run_is_replayed_after_a_restart(stage, model):
    model.script("One two three four five six seven.")
    with stage.client() as lampson:
        events = list(lampson.stream("Count"))
    if stage.server:
        stage.restart()
    assert list(stage.client().resume(events[0]["run"], after=events[4]["seq"])) == events[5:]
