import json
import os
import signal
import subprocess
import sys
import threading
import time
import urllib.request

import pytest

from llamphouse import tool
from llamphouse.testing import call, say
from tests.engine.durability.audit import in_order, shown
from tests.engine.durability.till import goes_on, refusal, result, texts, told, until
from tests.stage import eventually

DYING_APP = """
import json, os, signal, sys
from llamphouse import Lampson, tool

def die(ctx):
    print(json.dumps(ctx), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)

@tool(timeout=1)
def charge(amount: int, ctx: dict):
    "Take money."
    die(ctx)

@tool(timeout=1, idempotent=True)
def mark(ctx: dict):
    "Set a flag."
    die(ctx)

Lampson(**json.loads(sys.argv[1]), tools=[charge, mark]).ask("go", thread="t", idempotency_key="k")
"""


def die_in_a_tool(rig):
    """The tool's ctx. A child holds the app's stderr, so this also waits for the child to go."""
    argv = [sys.executable, "-c", DYING_APP, json.dumps(rig.where())]
    done = subprocess.run(argv, env=os.environ | rig.env, capture_output=True, timeout=30)
    assert done.returncode == -signal.SIGKILL, done.stderr
    return json.loads(done.stdout)


def test_a_call_cut_off_by_a_crash_is_unknown_and_its_repeat_is_refused(rig, model, till, later):
    model.script(call("email"), call("charge", amount=5), call("charge", amount=5), "Check it.")
    lampson = rig.client(tools=till.tools)
    asked = later(lampson.ask, "pay", thread="t")
    eventually(lambda: len(till.effects) == 2)
    rig.crash()
    assert asked.result(30)["text"] == "Check it."
    assert till.effects == [("email",), ("charge", 5)]
    sent, unknown, refused = told(goes_on(lampson, model))
    assert sent == "sent" and "outcome_unknown:" in unknown and "did not run" in refused


def test_an_idempotent_call_runs_again_with_the_same_key(rig, model, till, later):
    model.script(call("mark"), call("mark"), "Marked.")
    asked = later(rig.client(tools=till.tools).ask, "go")
    eventually(lambda: till.keys)
    rig.crash()
    eventually(lambda: len(till.keys) == 2)
    till.release.set()
    assert asked.result(30)["text"] == "Marked."
    assert till.keys[0] == till.keys[1] != till.keys[2]
    assert told(model.requests[-1]) == ["marked", "marked"]


def test_each_attempt_at_a_call_has_its_own_id_on_the_wire(make_rig, model):
    rig = make_rig("builtin")
    model.script(call("mark"))

    def request_in(path, body):
        url, headers = (
            f"{rig.where()['url']}/w/default/v1{path}",
            {"Content-Type": "application/json"},
        )
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=20) as lines:
            events = (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))
            return until(events, "tool_request")

    declared = {"name": "mark", "description": "Set a flag.", "idempotent": True}
    first = request_in("/messages/stream", {"text": "go", "tools": [declared]})
    rig.crash()
    second = request_in(f"/runs/{first['run']}/resume", {"serves": ["mark"]})
    assert first["data"]["call_id"] != second["data"]["call_id"]
    assert first["data"]["ctx"] == second["data"]["ctx"]


def test_a_loop_over_a_stream_rides_through_a_crash(rig, model):
    model.script(say("Hello, wor", then="hang"), "Hello, world")
    lampson, events = rig.client(), []
    for event in lampson.stream("hi", thread="t"):
        events.append(event)
        if shown(events) == "Hello, wor":
            rig.crash()
    assert in_order(events) and shown(events) == "Hello, world"
    assert texts(lampson) == ["hi"] and texts(lampson, "assistant") == ["Hello, world"]
    stored = list(lampson.resume(events[0]["run"]))
    for index, event in enumerate(stored):
        assert list(lampson.resume(event["run"], after=event["seq"])) == stored[index + 1 :]


def test_queued_messages_keep_their_order_through_a_crash(rig, model):
    model.script(say("Hm", then="hang"))
    model.respond = lambda request: f"re {request.prompt}"
    lampson, streams = rig.client(), []
    for text in "abcd":
        streams.append(lampson.stream(text, thread="t"))
        until(streams[-1], "delta" if text == "a" else "session")
    rig.crash()
    assert [result(stream)["text"] for stream in streams] == ["re a", "re b", "re c", "re d"]
    assert texts(lampson) == list("abcd")


def test_a_run_that_keeps_killing_its_worker_is_given_up(rig, model):
    rig.limit(recoveries=1)
    model.respond = lambda request: rig.crash() or "too late"
    lampson = rig.client()
    assert refusal(lampson.ask, "poison", thread="t").code == "crash_loop"
    assert len(model.requests) == 2
    goes_on(lampson, model)


@pytest.mark.parametrize("how", ["resume", "key"])
def test_a_killed_apps_run_is_continued(rig, model, till, how):
    model.script(call("charge", amount=5), "Check it.")
    run = die_in_a_tool(rig)["run"]
    lampson = rig.client(tools=till.tools)
    if how == "resume":
        done = result(lampson.resume(run))
    else:
        done = lampson.ask("go", thread="t", idempotency_key="k")
    assert (done["run"], done["text"], till.effects) == (run, "Check it.", [])
    assert len(model.requests) == 2 and "outcome_unknown" in told(model.requests[1])[0]


def test_an_idempotent_call_runs_again_when_its_killed_app_returns(make_rig, model, till):
    rig = make_rig("local")
    model.script(call("mark"), "Marked.")
    ctx = die_in_a_tool(rig)
    till.release.set()
    assert result(rig.client(tools=till.tools).resume(ctx["run"]))["text"] == "Marked."
    assert till.keys == [ctx["idempotency_key"]]


def test_a_new_message_cancels_a_killed_local_apps_run(make_rig, model):
    rig = make_rig("local")
    model.script(call("charge", amount=5))
    run = die_in_a_tool(rig)["run"]
    lampson = rig.client()
    assert "outcome_unknown" in told(goes_on(lampson, model))[0]
    assert lampson.job(run)["status"] == "cancelled"


def test_a_worker_that_wakes_after_its_lease_does_nothing(rig, model, till):
    rig.limit(lease_seconds=0.5)
    answer = threading.Event()
    model.script(lambda _: answer.wait(20) and call("email"), "From the second.")
    first = rig.client(tools=till.tools)
    events = first.stream("go", thread="t")
    run, sleeper = next(events)["run"], rig.pid
    model.wait(1)
    rig.suspend(sleeper)
    try:
        answer.set()
        assert result(rig.elsewhere(tools=till.tools).resume(run))["text"] == "From the second."
    finally:
        os.kill(sleeper, signal.SIGCONT)
    assert [e["data"]["text"] for e in events if e["kind"] == "done"] == ["From the second."]
    assert told(goes_on(first, model)) == till.effects == []


def test_a_living_worker_keeps_its_run_under_a_short_lease(rig, model):
    rig.limit(lease_seconds=0.7)
    model.script(say("Slowly.", delay=2))
    model.default = "Again."
    first, second = rig.client(), rig.elsewhere()
    second.agents()
    run = next(first.stream("go"))["run"]
    while first.job(run)["status"] == "running":
        next(second.resume(run))
        time.sleep(0.1)
    assert len(model.requests) == 1


def test_one_key_is_one_run_at_once_and_after_a_restart(rig, model, later):
    model.script(say("Once.", delay=0.1))
    lampson, again = rig.client(), {"thread": "t", "idempotency_key": "k"}
    asked = [later(lampson.ask, "hi", **again) for _ in range(4)]
    results = [each.result(30) for each in asked]
    rig.crash()
    assert results == [lampson.ask("hi", **again)] * 4
    assert refusal(lampson.ask, "other", **again).status == 409
    assert texts(lampson) == ["hi"]


def test_another_owners_equal_key_is_unrelated(make_rig, model):
    rig = make_rig("builtin")
    model.respond = lambda request: request.prompt
    for name, key in [(name, rig.key(name)["key"]) for name in "ab"]:
        assert rig.client(key=key).ask(name, idempotency_key="k")["text"] == name


def test_a_call_that_timed_out_is_not_repeated(rig, model, till):
    @tool(timeout=0.1)
    def slow() -> str:
        """Take long."""
        return till.tools[0](5)

    model.script(call("slow"), call("slow"), "Check it.")
    assert rig.client(tools=[slow]).ask("go")["text"] == "Check it."
    assert till.effects == [("charge", 5)]
