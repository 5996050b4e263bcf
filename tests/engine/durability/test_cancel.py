import json
import os
import signal
import subprocess
import sys

import pytest

from llamphouse import tool
from llamphouse.testing import call, fail, say
from tests.engine.durability.till import goes_on, refusal, result, texts, told, until
from tests.stage import eventually

SCRIPTS = {
    "waiting": "Lampson(**where).ask('hi', thread='t')",
    "in the loop": """
atexit.register(time.sleep, 0.2)  # The unnamed client is collected well before the exit.
for event in Lampson(**where).stream('hi', thread='t'):
    time.sleep(30)
""",
    "awaiting": "asyncio.run(AsyncLampson(**where).ask('hi', thread='t'))",
    "in the async loop": """
async def main():
    async with AsyncLampson(**where) as lampson:
        async for event in lampson.stream('hi', thread='t'):
            await asyncio.sleep(30)
asyncio.run(main())
""",
}
OPENING = """
import asyncio, atexit, json, signal, sys, time
from llamphouse import AsyncLampson, Lampson
signal.signal(signal.SIGINT, signal.default_int_handler)
where = json.loads(sys.argv[1])
"""


@pytest.mark.parametrize("canceller", ["here", "elsewhere"])
def test_cancel_closes_the_model_stream_and_keeps_the_text(rig, model, canceller):
    model.script(say(["So far"], then="hang"))
    lampson = rig.client()
    events = lampson.stream("hi", thread="t")
    run = until(events, "delta")["run"]
    other = lampson if canceller == "here" else rig.elsewhere()
    assert other.cancel(run)["stopped"] == "cancelled"
    assert model.requests[0].hung_up.wait(10)
    assert result(events)["text"] == "So far"
    assert texts(lampson, "assistant") == ["So far"]
    goes_on(lampson, model)


@pytest.mark.parametrize("how", ["cancel", "timeout"])
def test_a_stopped_run_tells_the_truth_about_each_call(rig, model, till, how):
    model.script([call("charge", amount=5), call("email")])
    lampson = rig.client(tools=till.tools)
    lampson.agents()
    events = lampson.stream("pay", thread="t", timeout=1 if how == "timeout" else None)
    run = until(events, "tool_result")["run"]
    if how == "cancel":
        assert lampson.cancel(run)["stopped"] == result(events)["stopped"] == "cancelled"
    else:
        assert refusal(list, events).code == "timeout"
    till.release.set()
    unknown, sent = told(goes_on(lampson, model))
    assert "outcome_unknown" in unknown and sent == "sent"


def test_cancel_elsewhere_of_a_queued_an_orphaned_and_a_finished_run(rig, model):
    model.script("Done.", say("Hm", then="hang"))
    lampson = rig.client()
    finished = lampson.ask("finished", thread="t")
    running = until(lampson.stream("running", thread="t"), "delta")["run"]
    queued = next(lampson.stream("queued", thread="t"))["run"]
    worker, other = rig.pid, rig.elsewhere()
    assert other.cancel(queued)["stopped"] == "cancelled"
    rig.suspend(worker)
    try:
        assert other.cancel(running)["stopped"] == "cancelled"
        assert other.cancel(finished["run"]) == finished
        assert "queued" not in str(goes_on(other, model).messages)
    finally:
        os.kill(worker, signal.SIGCONT)


def test_cancel_elsewhere_of_a_run_whose_worker_is_dead(make_rig, model):
    rig = make_rig("builtin")
    model.script(say("Hm", then="hang"))
    with rig.client() as lampson:
        run = until(lampson.stream("hi", thread="t"), "delta")["run"]
    rig.kill()
    model.default = say("Hm", then="hang")  # The next server may have taken it up by then.
    other = rig.elsewhere()
    cancelled = other.cancel(run)
    assert cancelled["stopped"] == "cancelled"
    assert all(request.hung_up.wait(10) for request in model.requests)
    goes_on(other, model, on_busy="reject")
    rig.crash()
    assert other.job(run)["result"] == cancelled


def test_cancel_elsewhere_reaches_a_delegate_and_its_model(rig, model):
    rig.write("agents/default.agent.json", {"delegates": ["clerk"]})
    rig.write("agents/clerk.agent.json", {})
    model.script(call("ask_clerk", message="Look."), say("Hm", then="hang"))
    lampson = rig.client()
    event = until(lampson.stream("hi", thread="t"), "delta")
    other = rig.elsewhere()
    other.cancel(event["run"])
    assert other.job(event["child_run"])["status"] == "cancelled"
    assert model.requests[1].hung_up.wait(10)
    goes_on(other, model, on_busy="reject")


def test_cancel_withdraws_a_wait_for_approval(rig, model, till):
    model.script(call("refund", amount=5))
    lampson = rig.client(tools=till.tools)
    asked = lampson.ask("refund", thread="t")
    assert lampson.cancel(asked["run"])["stopped"] == "cancelled"
    assert refusal(lampson.approve, asked["approvals"][0]["id"]).status == 409
    assert lampson.approvals() == till.effects == []
    assert "did not run" in told(goes_on(lampson, model))[0]


def test_cancel_ends_a_wait_to_retry_the_model(rig, model):
    model.script(fail(429, "Slow down.", headers={"Retry-After": "50"}))
    lampson = rig.client()
    events = lampson.stream("hi", thread="t")
    run = next(events)["run"]
    model.wait(1)
    assert lampson.cancel(run)["stopped"] == result(events)["stopped"] == "cancelled"
    goes_on(lampson, model)


def test_cancel_reaches_a_run_asked_from_inside_a_tool(rig, model):
    inner = []

    @tool
    def consult() -> str:
        """Ask a colleague."""
        inner.append(lampson.ask("inner", thread="other")["stopped"])
        return "asked"

    model.script(call("consult"), say("Hm", then="hang"))
    lampson = rig.client(tools=[consult])
    run = next(lampson.stream("outer", thread="t"))["run"]
    request = model.wait(2)
    lampson.cancel(run)
    assert request.hung_up.wait(10)
    assert eventually(lambda: inner) == ["cancelled"]
    goes_on(lampson, model)


@pytest.mark.parametrize("script", SCRIPTS)
def test_ctrl_c_cancels_a_scripts_run(rig, model, script):
    model.script(say("Hm", then="hang"))
    argv = [sys.executable, "-c", OPENING + SCRIPTS[script], json.dumps(rig.where())]
    with subprocess.Popen(argv, env=os.environ | rig.env, stderr=subprocess.PIPE) as app:
        try:
            request = model.wait(1, timeout=30)
            eventually(lambda: rig.sql("SELECT 1 FROM events"))  # So the script is reading.
            app.send_signal(signal.SIGINT)
            assert app.communicate(timeout=20)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            app.kill()
    assert request.hung_up.wait(10)
    lampson = rig.client()
    assert lampson.job(lampson.history("t")[0]["run"])["status"] == "cancelled"


def test_a_remote_reader_that_disconnects_cancels_nothing(make_rig, model):
    rig = make_rig("builtin")
    model.script(say("One two three", pace=0.1))
    with rig.client() as leaving:
        seen = until(leaving.stream("hi"), "delta")
    rest = list(rig.client().resume(seen["run"], after=seen["seq"]))
    deltas = [event["data"] for event in (seen, *rest) if event["kind"] == "delta"]
    assert "".join(deltas) == rest[-1]["data"]["text"] == "One two three"


def test_deleting_a_thread_in_a_tool_leaves_nothing(rig, model, till):
    model.script([call("charge", amount=5), call("refund", amount=1)])
    lampson = rig.client(tools=till.tools)
    events = lampson.stream("pay", thread="t")
    until(events, "approval")
    eventually(lambda: till.effects and lampson.search("pay"))
    assert lampson.delete("t")
    assert result(events)["stopped"] == "cancelled"
    till.release.set()
    assert lampson.approvals() == lampson.threads() == []
    assert [message["content"] for message in goes_on(lampson, model).messages] == ["next"]
    assert lampson.search("pay") == [] and lampson.delete("t")  # The late result has come by now.
    index = "recall_sqlite", "recall_sqlite_words"
    for table in ("messages", "runs", "steps", "events", "waits", *index):
        assert rig.sql(f"SELECT * FROM {table}") == [], table
