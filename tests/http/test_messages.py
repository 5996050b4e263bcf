"""The toolkit gives the same results on each server, and mounted."""

import asyncio
import json
from types import SimpleNamespace

import fastapi
import pytest
import requests

from llamphouse.wire import sse
from llamphouse_server.domain.errors import Fault
from llamphouse_server.http.limits import ServerLimits
from llamphouse_server.http.messages import EventStream, Request, Response, json_response
from llamphouse_server.http.router import Router
from tests.http.servers import built_in, connect, eventually, on_uvicorn, reply_on

LIMITS = ServerLimits(body_timeout=0.4)
LONG = b"x" * 12_000_000
NO_TELEMETRY = dict.fromkeys(["auto_configure", "tracing", "metrics", "logs"], False)
closed = []


async def describe(request):
    facts = {name: getattr(request, name) for name in ("path", "params", "query", "client")}
    return json_response({**facts, "a": request.headers.get("x-a")}, 201, [("X-B", "b")])


async def parse(request):
    return json_response(await request.json(1000))


async def nothing(request):
    return Response(status=204)


async def events(request):
    kind = request.params["kind"]

    async def chunks():
        try:
            yield sse.frame(LONG if kind == "long" else b"1")
            if kind == "broken":
                raise TimeoutError("the generator's own")
            await asyncio.sleep(0.2 if kind in ("slow", "long") else 60)
            yield sse.frame(b"2")
        finally:
            await asyncio.sleep(0)
            closed.append(kind)

    return EventStream(chunks(), heartbeat={"slow": 0.02, "long": 0.001}.get(kind, 60))


router = Router()
router.add("GET", "/", describe)
router.add("GET", "/things/{id}", describe)
router.add("DELETE", "/things/{id}", nothing)
router.add("POST", "/parse", parse)
router.add("GET", "/events/{kind}", events)


async def app(scope, receive, send):
    request = Request(scope, receive, LIMITS)
    try:
        handler, request.params = router.match(request.method, request.path)
        response = await handler(request)
    except Fault as fault:
        response = json_response({"error": str(fault), "code": fault.code}, fault.status)
    await response(scope, receive, send)


@pytest.fixture(
    scope="module", params=["built-in", "uvicorn", "built-in mounted", "uvicorn mounted"]
)
def site(request):
    served, prefix = app, ""
    if "mounted" in request.param:
        served, prefix = fastapi.FastAPI(telemetry=NO_TELEMETRY), "/my%20api/things"
        served.mount("/my api/things", app)
    start = on_uvicorn(served) if "uvicorn" in request.param else built_in(served, limits=LIMITS)
    with start as server:
        url = f"http://127.0.0.1:{server.port}{prefix}"
        yield SimpleNamespace(port=server.port, prefix=prefix.encode(), url=url)


def test_a_request_is_described(site):
    reply = requests.get(site.url + "/things/a%2Fb%252F%C3%A9+?q=%C3%A9+x&e", headers={"X-A": "1"})
    assert (reply.status_code, reply.headers["x-b"]) == (201, "b")
    assert reply.json() == {
        "path": "/things/a%2Fb%252F%C3%A9+",
        "params": {"id": "a/b%2Fé+"},
        "query": {"q": "é x", "e": ""},
        "client": "127.0.0.1",
        "a": "1",
    }
    assert requests.get(site.url + "/").json()["path"] == "/"
    assert requests.head(site.url + "/").status_code == 201
    assert requests.delete(site.url + "/things/1").status_code == 204


@pytest.mark.parametrize("path", ["/things/%FF", "/?q=%FF"])
def test_text_that_is_not_utf_8_is_refused(site, path):
    reply = requests.get(site.url + path)
    assert reply.status_code == 400 and "UTF-8" in reply.text


def test_json_bodies(site):
    assert requests.post(site.url + "/parse", iter([b'["\xc3', b'\xa9"]'])).json() == ["é"]
    for body, status, cause in [
        (b"", 400, "empty"),
        (b'{"a":', 400, "column 6"),
        (b"NaN", 400, "finite"),
        (b'"\xff"', 400, "utf-8"),
        (b"[" * 300 + b"]" * 300, 400, "200 levels"),
        (iter([b" " * 600] * 2), 413, "1000 bytes"),
    ]:
        reply = requests.post(site.url + "/parse", body)
        assert reply.status_code == status
        assert cause in reply.json()["error"]


@pytest.mark.parametrize(("length", "code"), [(1001, "too_large"), (1000, "request_timeout")])
def test_a_body_that_never_comes(site, length, code):
    head = b"POST %b/parse HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"
    with connect(site, head % (site.prefix, length)) as sock:
        assert json.load(reply_on(sock))["code"] == code


def test_heartbeats_fill_a_silence(site):
    reply = requests.get(site.url + "/events/slow")
    assert reply.content.startswith(b"data: 1\n\n:\n\n")
    assert reply.content.replace(b":\n\n", b"") == b"data: 1\n\ndata: 2\n\n"
    assert reply.headers["content-type"].startswith("text/event-stream")
    assert reply.headers["x-accel-buffering"] == "no"
    assert "no-transform" in reply.headers["cache-control"]


def test_no_heartbeat_lands_inside_an_event(site):
    first, second = sse.Decoder().feed(requests.get(site.url + "/events/long").content)
    assert (len(first), second) == (len(LONG), b"2")


def test_an_idle_stream_notices_that_its_reader_left(site):
    closed.clear()
    with requests.get(site.url + "/events/idle", stream=True) as reply:
        pieces = reply.iter_content(None)
        assert next(pieces) == b"data: 1\n\n"
        assert not closed
    eventually(lambda: closed == ["idle"])


def test_a_generators_error_is_not_taken_for_a_lost_reader(site, caplog):
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        requests.get(site.url + "/events/broken")
    assert "the generator's own" in caplog.text
