"""What every face's stream owes its readers: signs of life, and no harm from their leaving."""

import threading

import pytest

from llamphouse.testing import say
from tests.api.a2a.calling import Rest, message, state_of, text_of
from tests.api.native.calling import events_in
from tests.stage import eventually

SAID = [{"role": "user", "content": "Hi"}]
CALL = {"name": "default", "arguments": {"message": "Hi"}, "_meta": {"progressToken": 1}}
STREAMS = {
    "/message:stream": {"message": message("Hi")},
    "/chat/completions": {"model": "default", "messages": SAID, "stream": True},
    "/responses": {"model": "default", "input": SAID, "stream": True},
    "/threads/runs": {"assistant_id": "default", "thread": {"messages": SAID}, "stream": True},
    "/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": CALL},
}


@pytest.fixture
def gate(model):
    """The model is silent until this is set."""
    opened = threading.Event()
    model.respond = lambda _: opened.wait(30) and say("One two three", pace=0.05)
    yield opened
    opened.set()


def test_a_silence_is_filled_with_comments_that_no_proxy_holds_back(served, gate):
    served.write("config.json", {"limits": {"heartbeat_seconds": 0.05}})
    api = Rest(served.serve().port)
    api.headers["Accept"] = "application/json, text/event-stream"
    for path, body in STREAMS.items():
        gate.clear()
        with api.open("POST", path, body) as stream:
            assert stream.headers["X-Accel-Buffering"] == "no", path
            assert "no-transform" in stream.headers["Cache-Control"], path
            before = b"".join(iter(stream.readline, b":\n"))
            gate.set()
            after = stream.read()
        assert not before or before.endswith(b"\n\n"), path
        assert b"three" in after, path


def answer_in(events):
    shown = ""
    for event in events:
        if "task" in event:
            shown = "".join(map(text_of, event["task"].get("artifacts", ())))
        elif piece := event.get("artifactUpdate"):
            shown = shown * piece["append"] + text_of(piece["artifact"])
    return shown


def test_a_task_outlives_its_reader_and_has_the_same_end_for_others(served, gate):
    api = Rest(served.serve().port)
    with api.open("POST", "/message:stream", {"message": message("Hi", contextId="c")}) as first:
        events = events_in(first)
        id = next(events)["task"]["id"]
        with api.open("POST", f"/tasks/{id}:subscribe", {}) as second:
            gate.set()
            next(event for event in events if "artifactUpdate" in event)
            first.close()
            *earlier, last = events_in(second)
    assert (answer_in(earlier), state_of(last["statusUpdate"])) == ("One two three", "COMPLETED")
    assert state_of(api.task("Again", contextId="c")) == "COMPLETED"
    served.restart()
    assert answer_in([{"task": api.get(f"/tasks/{id}").json}]) == "One two three"


def test_a_thread_takes_the_next_run_after_a_reader_has_left(served, model, gate):
    api = Rest(served.serve().port)
    conversation = {"model": "default", "conversation": api.post("/conversations", {}).json["id"]}
    with api.open("POST", "/responses", conversation | {"input": "Left", "stream": True}):
        eventually(lambda: model.requests)
    with api.open("POST", "/threads/runs", STREAMS["/threads/runs"]) as stream:
        thread = f"/threads/{next(events_in(stream))['id']}"
    gate.set()
    eventually(lambda: api.get(f"{thread}/runs").json["data"][0]["status"] == "completed")
    assert api.post(f"{thread}/runs", {"assistant_id": "default"}).status == 200
    assert api.post("/responses", conversation | {"input": "Back"}).json["status"] == "completed"
    assert any("Left" in str(r.messages) and r.text == "Back" for r in model.requests)
