"""What is under way when a key is removed."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import openai
import pytest

from llamphouse import LampsonError
from llamphouse.testing import say
from tests.api.a2a.calling import Rest
from tests.api.native.apps import recorder, reply
from tests.api.native.calling import V1, Api, events_in, until
from tests.api.native.test_face_streams import SAID, STREAMS
from tests.stage import eventually


def test_every_face_cuts_a_removed_key_off_and_no_other(either, model):
    model.respond = lambda _: say("First", then="hang")
    gone, heir = either.key("gone"), either.key("heir", "--owner", "gone")
    server = either.serve()
    api, other = Rest(server.port), Api(server.port, heir)
    api.headers |= Api(server.port, gone).headers | {"Accept": "text/event-stream"}
    official = openai.OpenAI(base_url=server.url, api_key=gone["key"], max_retries=0)
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor())
        bodies = STREAMS | {f"{V1}/messages/stream": {"text": "Hi"}}
        streams = [stack.enter_context(api.open("POST", *each)) for each in bodies.items()]
        plain = pool.submit(api.post, f"{V1}/messages", {"text": "Hi"})
        chunks = official.chat.completions.create(model="default", messages=SAID, stream=True)
        events = either.client(key=gone["key"]).stream("Hi")
        run = until("delta", events)["run"]
        kept = stack.enter_context(other.open("GET", f"/runs/{run}/events"))
        model.wait(len(streams) + 3)

        either.command("key", "remove", "gone")
        for stream in streams:
            assert "has been removed" in json.dumps(list(events_in(stream))[-1])
        assert plain.result().status == 401
        with pytest.raises(openai.APIError, match="has been removed"):
            list(chunks)
        with pytest.raises(LampsonError, match="has been removed") as refusal:
            list(events)
        assert refusal.value.status == 401

        assert other.get(f"/jobs/{run}").json["status"] == "running"
        other.post(f"/runs/{run}/cancel")
        assert until("done", events_in(kept))["data"]["stopped"] == "cancelled"
    assert "Traceback" not in server.output


def test_the_first_key_cuts_keyless_callers_off(served, model):
    model.script(say("First", then="hang"))
    until("delta", events := served.client().stream("Hi"))
    served.key("app")
    with pytest.raises(LampsonError, match="needs a key"):
        list(events)


def test_a_job_says_that_its_key_was_removed(served, model):
    with recorder() as app:
        gone = served.client(key=served.key("gone", "--callback", app.url)["key"])
        heir = served.client(key=served.key("heir", "--owner", "gone")["key"])
        app.answer = lambda post: reply(204 if post.path == "/up" else 503)
        arrived, refused = (gone.ask("hi", callback=app.url + to)["job"] for to in ("/up", "/down"))
        eventually(lambda: heir.job(arrived)["delivered"] and len(app.posts) > 1)
        model.script(say("First", then="hang"))
        running = gone.ask("hi", callback=f"{app.url}/up")["job"]

        def deliveries():
            return [heir.job(job)["delivery"] for job in (arrived, refused, running)]

        assert deliveries() == ["delivered", "pending", "pending"]
        served.command("key", "remove", "gone")
        assert deliveries() == ["delivered", "key_removed", "key_removed"]
        heir.cancel(running)
        for job in (refused, running):
            line = f"job {job} is given up: its key has been removed"
            eventually(lambda line=line: line in served.server.output)
        assert deliveries() == ["delivered", "key_removed", "key_removed"]
        assert [post.path for post in app.posts].count("/up") == 1
        assert heir.job(refused)["result"]["text"] == "Got: hi"
