"""Our client, against servers on the official SDK."""

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call
from tests.engine.remote.a2a_peer import serving
from tests.stage import eventually

SECRET = "far-secret-1234"


def declare(stage, url):
    stage.env["FAR_KEY"] = SECRET
    entry = {"url": url, "headers": {"Authorization": "Bearer {env:FAR_KEY}"}}
    stage.write("agents/far.agent.json", {"description": "Far away.", "a2a": entry})


def run_once_heard(events):
    return next(event for event in events if event["kind"] == "delta")["run"]


@pytest.mark.parametrize("version", ["1.0", "0.3"])
@pytest.mark.parametrize("streaming", [True, False])
def test_a_conversation(local, version, streaming):
    with serving(version, streaming) as peer:
        declare(local, peer.url)
        client, where = local.client(), {"agent": "far", "thread": "t"}
        texts = [client.ask(text, **where)["text"] for text in ("hi", "ask", "this", "direct")]
        assert texts == ["Far: hi", "Far: ask\n\nWhich?", "Far: this", "No task"]
        assert len({heard.context_id for heard in peer.heard}) == 1
        assert peer.heard[0].task_id != peer.heard[1].task_id == peer.heard[2].task_id
        assert [said["text"] for said in client.history("t", agent="far")][1::2] == texts

        events = list(client.stream("data", **where))
        assert "".join(e["data"] for e in events if e["kind"] == "delta") == "Far: data"
        [made] = [event["data"] for event in events if event["kind"] == "artifact"]
        assert made["parts"] == [{"data": {"k": "v"}}]

        with pytest.raises(LampsonError, match=r"as failed: Bad Bearer \[redacted\]"):
            client.ask("fail", **where)

        with pytest.raises(LampsonError, match="needs authentication"):
            client.ask("secret", agent="far")

        client.cancel(run_once_heard(client.stream("slow", **where)))
        assert eventually(lambda: peer.cancelled) == [peer.heard[-1].task_id]


def test_delegation_and_handover(local, model):
    with serving() as peer:
        declare(local, peer.url)
        local.write("agents/default.agent.json", {"delegates": ["far"], "handover": ["far"]})
        calls = {"one": call("ask_far", message="errand"), "two": call("handover_to_far")}
        model.respond = lambda request: calls.get(request.text) or f"It said {request.text}"
        client = local.client()
        assert client.ask("one", thread="t")["text"] == "It said Far: errand"
        answer = client.ask("two", thread="t")["text"]
    assert answer.startswith("Far: ") and "user: one" in answer and answer.endswith("two")


def test_after_a_crash_the_task_is_followed_and_not_sent_again(served):
    with serving() as peer:
        declare(served, peer.url)
        client = served.client()
        run = run_once_heard(client.stream("slow", agent="far"))
        served.restart()
        peer.released.set()
        assert list(client.resume(run))[-1]["data"]["text"] == "Far: slow"
        assert (len(peer.heard), peer.cancelled) == (1, [])


def test_a_card_cannot_send_us_elsewhere(local):
    with serving() as peer:
        declare(local, peer.url.replace("127.0.0.1", "localhost"))
        local.write("agents/lost.agent.json", {"a2a": f"{peer.url}/nowhere"})
        client = local.client()
        for agent, cause in (("far", "another host.*'endpoint'"), ("lost", "card.*HTTP 404")):
            with pytest.raises(LampsonError, match=cause):
                client.ask("hi", agent=agent)
        assert not peer.heard
