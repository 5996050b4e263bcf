"""The server calling an app: signed tools, and the results of jobs."""

import json
import time
from wsgiref.simple_server import make_server

import lampson as published
import pytest
import requests
from fastapi import FastAPI
from http_message_signatures import HTTPMessageVerifier, HTTPSignatureKeyResolver, algorithms

from llamphouse import Lampson, LampsonError, tool
from tests.api.native.apps import recorder, reply, serving
from tests.api.native.calling import STOCK, Api
from tests.engine.durability.rig import Rig
from tests.http.servers import on_uvicorn
from tests.stage import eventually


def stock(ctx: dict) -> str:
    """Units in stock."""
    return f"3 for {ctx['from']['id']}"


@pytest.fixture
def app():
    with recorder() as server:
        yield server


def signed_client(stage, url, kind=Lampson):
    key = stage.key("app", "--callback", url)
    base = f"{stage.serve().url}/w/default"
    client = stage.client(kind, url=base, key=key["key"], tools_url=url, tools_secret=key["secret"])
    client.tool(stock)
    return client, key["secret"]


@pytest.mark.parametrize("kind", [Lampson, published.Lampson], ids=["ours", "published"])
def test_tools_mounted_in_fastapi(served, kind):
    app = FastAPI()
    with on_uvicorn(app) as host:
        lampson, _ = signed_client(served, f"http://127.0.0.1:{host.port}/lampson/tools", kind)
        app.mount("/lampson/tools", lampson.tools_asgi())
        assert lampson.ask(text="stock", from_={"id": "c-42"})["text"] == "Got: 3 for c-42"


def test_tools_on_wsgi(served):
    with serving(make_server("127.0.0.1", 0, None)) as host:
        client, _ = signed_client(served, f"{host.url}/tools")
        host.set_app(client.tools_wsgi())
        assert client.ask("stock", from_={"id": "c-42"})["text"] == "Got: 3 for c-42"


def test_tools_in_any_handler_are_signed_by_the_standard(served, app):
    url = f"{app.url}/tools?shop=1"
    client, secret = signed_client(served, url)

    def answer(post):
        status, body = client.handle_tool_request("POST", post.headers, post.body)
        return reply(status, json.dumps(body).encode())

    class Keys(HTTPSignatureKeyResolver):
        def resolve_public_key(self, key_id):
            return secret.encode()

    app.answer = answer
    assert client.ask("stock", from_={"id": "c-42"})["text"] == "Got: 3 for c-42"
    [post] = app.posts
    verifier = HTTPMessageVerifier(signature_algorithm=algorithms.HMAC_SHA256, key_resolver=Keys())
    assert verifier.verify(requests.Request("POST", url, post.headers).prepare())
    assert requests.post(url, post.body, headers=post.headers).status_code == 409
    assert requests.post(url, post.body + b" ", headers=post.headers).status_code == 401


def test_the_model_is_told_the_truth_about_a_broken_endpoint(served, app):
    served.write("config.json", {"limits": {"body_bytes": 10_000}})
    with recorder() as gone:
        pass
    api = Api(served.serve().port, served.key("app", "--callback", app.url, "--callback", gone.url))

    def told(url, timeout=10):
        body = {"text": "stock", "tools": [STOCK | {"timeout": timeout}], "tools_url": url}
        return api.post("/messages", body).json["text"]

    assert "did not run" in told(gone.url)
    for sent, truth in [
        (b"", "outcome_unknown"),
        (b"rubbish\r\n\r\n", "outcome_unknown"),
        (reply(200, b'{"output": 3}')[:-2], "outcome_unknown"),
        (reply(200, b"<html>"), "outcome_unknown"),
        (reply(200, b"{}"), "outcome_unknown"),
        (reply(200, b'{"output": "%b"}' % (b"x" * 10_000)), "outcome_unknown"),
        (reply(500), "outcome_unknown"),
        (reply(401), "did not run"),
        (reply(200, b'{"error": "Sold out."}'), "ERROR: Sold out."),
        (reply(200, b'{"output": "a\\u0000\\udc97b"}'), "a\0?b"),
        (reply(200, b'{"output": 3}', location="http://["), "Got: 3"),
        (reply(307, location="http://["), "did not run"),
        (reply(307, location="/elsewhere"), "did not run"),
        (reply(307, location=f"{gone.url}/tools/"), "did not run"),
        (reply(307), "did not run"),
        # A handler may well answer this after it has done the work.
        (reply(303, location="/tools/"), "outcome_unknown"),
    ]:
        app.posts.clear()
        app.answer = lambda _, sent=sent: sent
        assert truth in told(f"{app.url}/tools"), sent
        assert [post.path for post in app.posts] == ["/tools"], sent
    app.answer = lambda _: time.sleep(0.6)
    assert "outcome_unknown: the call timed out" in told(app.url, timeout=0.2)


def test_nothing_outside_the_allowlist_is_called(served, app, model):
    api = Api(served.serve().port)
    assert api.post("/messages", {"text": "hi", "callback": app.url}).status == 403
    api = Api(api.port, served.key("app", "--callback", f"{app.url}/hooks"))
    paths = {"/": 403, "/hooks2": 403, "/hooks/../a": 400, "/hooks/%2e%2e/a": 400, "/hooks#a": 400}
    with recorder() as other:
        urls = {app.url + path: status for path, status in paths.items()}
        urls |= {f"{other.url}/hooks": 403, f"{app.url}@{other.url[7:]}/hooks": 400}
        for url, status in urls.items():
            for name in ("callback", "tools_url"):
                assert api.post("/messages", {"text": "hi", name: url}).status == status, url
    assert app.posts == other.posts == model.requests == []


def test_a_jobs_result_is_signed_and_retried_across_a_restart(served, app):
    key = served.key("app", "--callback", app.url)
    client = served.client(key=key["key"])
    app.answer = lambda _: reply(503)
    job = client.ask("hi", meta={"order": 7}, callback=f"{app.url}/done")["job"]
    eventually(lambda: "will be tried again" in served.server.output)
    assert not client.job(job)["delivered"]
    served.server.kill()
    app.answer = lambda _: reply(204)
    served.restart()
    eventually(lambda: client.job(job)["delivered"])

    first, *_, last = app.posts
    assert first.body == last.body
    assert Lampson.verify_signature(last.body, last.headers["x-lampson-signature"], key["secret"])
    expected = {"job": job, "status": "done", "text": "Got: hi", "meta": {"order": 7}}
    assert json.loads(last.body).items() >= expected.items()


def test_a_job_says_when_its_last_try_has_failed(make_stage, app):
    rig = make_stage("builtin", kind=Rig)
    client = rig.client(key=rig.key("app", "--callback", app.url)["key"])
    app.answer = lambda _: reply(503)
    job = client.ask("hi", callback=app.url)["job"]
    eventually(lambda: "will be tried again" in rig.server.output)
    assert client.job(job)["delivery"] == "pending"
    rig.server.kill()
    rig.sql("UPDATE outbox SET tries = 99, due_at = 0")  # As after a day.
    rig.revive()
    eventually(lambda: client.job(job)["delivery"] == "given_up")
    assert not client.job(job)["delivered"]


def test_a_job_with_tools_needs_tools_url(served, app):
    client = served.client(key=served.key("app", "--callback", app.url)["key"], tools=[tool(stock)])
    with pytest.raises(LampsonError, match="tools_url"):
        client.ask("stock", callback=app.url)


def test_the_published_sdk_works_unchanged(served, app):
    key = served.key("app", "--callback", app.url)
    client = published.Lampson(url=f"{served.serve().url}/w/default", key=key["key"])
    assert [agent["id"] for agent in client.agents()] == ["default"]
    assert client.ask(text="hi", thread="t", sent_at=1.5)["text"] == "Got: hi"
    events = {
        event["kind"]: event["data"] for event in client.stream("default", "more", thread="t")
    }
    assert events["assistant"] == events["done"]["text"] == "Got: more"
    with pytest.raises(published.LampsonError, match="no agent 'absent'"):
        client.ask("absent", "hi")

    job = client.ask(text="later", callback=app.url)
    assert job["status"] == "queued"
    [post] = eventually(lambda: app.posts)
    assert client.verify_signature(post.body, post.headers["x-lampson-signature"], key["secret"])
    assert client.job(job["job"])["result"]["text"] == "Got: later"
