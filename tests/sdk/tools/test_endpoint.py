import asyncio
import http.client
import io
import json
import socket
import threading
import time
from contextlib import closing, contextmanager
from decimal import Decimal
from wsgiref.simple_server import make_server
from wsgiref.validate import validator

import pytest
import uvicorn
from fastapi import FastAPI

from llamphouse import Lampson
from llamphouse.tools.definition import tool
from llamphouse.tools.endpoint import MAX_BODY, ToolEndpoint
from llamphouse.tools.toolbox import Toolbox
from llamphouse.wire.signing import sign_request

URL, SECRET = "https://app.example/lampson/tools", "whsec_test"


class Shop:
    def __init__(self):
        self.sold = []
        self.waiting, self.stopped = threading.Event(), threading.Event()
        tools = [self.sell, self.wait, self.thread, tool(name="slow", timeout=0.2)(self.wait)]
        self.endpoint = ToolEndpoint(Toolbox(tools), URL, SECRET)

    def sell(self, price: Decimal, ctx):
        self.sold.append(price)
        return {"price": price, "to": ctx["from"]}

    async def wait(self):
        self.waiting.set()
        try:
            await asyncio.sleep(60)
        finally:
            self.stopped.set()

    async def thread(self):
        return threading.current_thread().name


def signed(name="sell", call_id="c1", body=None, now=None, secret=SECRET, url=URL):
    args = {"price": "0.10"} if name == "sell" else {}
    request = {"call_id": call_id, "name": name, "args": args, "ctx": {"from": "é"}}
    body = json.dumps(request).encode() if body is None else body
    return sign_request(url, body, secret, "k1", now), body


@contextmanager
def on_uvicorn(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="on"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="server")
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            server.should_exit = True
            thread.join()


@contextmanager
def on_wsgiref(app):
    with make_server("127.0.0.1", 0, validator(app)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def post(port, headers, body, path="/any/path"):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture(params=["handle", "handle_async", "asgi", "wsgi"])
def face(request, shop):
    @contextmanager
    def opened(seen=None):
        endpoint = shop.endpoint
        if request.param == "handle":
            yield lambda *call: endpoint.handle("POST", *call, seen)
        elif request.param == "handle_async":
            yield lambda *call: asyncio.run(endpoint.handle_async("POST", *call, seen))
        else:
            serving = on_uvicorn if request.param == "asgi" else on_wsgiref
            with serving(getattr(endpoint, request.param)(seen)) as port:
                yield lambda *call: post(port, *call)

    return opened


def test_a_signed_call_runs_once(face, shop):
    with face() as send:
        assert send(*signed()) == (200, {"output": {"price": "0.10", "to": "é"}})
        assert send(*signed())[0] == 409
        assert send(*signed("nothing", "c2")) == (
            200,
            {"error": 'there is no tool named "nothing"'},
        )
        assert [send(*signed("thread", None))[0] for _ in range(2)] == [200, 200]
    assert shop.sold == [Decimal("0.10")]


def test_a_bad_request_is_refused_and_does_not_use_up_its_id(face, shop):
    headers, body = signed()
    with face() as send:
        for call in [
            ({}, body),
            (headers, body.replace(b"0.10", b"0.01")),
            signed(secret="whsec_other"),
            signed(url=URL + "/"),
            signed(now=time.time() - 310),
        ]:
            assert send(*call)[0] == 401
        for bad in (b"", b"[]", b"\xff", b'{"a": NaN}', b"[" * 5000):
            assert send(*signed(body=bad))[0] == 400
        assert not shop.sold
        assert send(headers, body)[0] == 200


def test_seen_decides_and_its_failure_stays_in_the_log(face, shop, caplog):
    def seen(call_id):
        if call_id == "down":
            raise ConnectionError("password=hush")
        return call_id == "old"

    with face(seen) as send:
        answers = [send(*signed(call_id=each)) for each in ("old", "down", "new")]
    assert [status for status, _ in answers] == [409, 503, 200]
    assert len(shop.sold) == 1
    assert "hush" in caplog.text
    assert "hush" not in str(answers)


def test_a_call_that_times_out_is_a_504(face, shop):
    with face() as send:
        status, answer = send(*signed("slow"))
        assert shop.stopped.wait(5)
    assert status == 504
    assert "outcome is unknown" in answer["error"]


def test_an_async_seen_needs_a_loop(shop):
    async def seen(call_id):
        return call_id == "old"

    with pytest.raises(TypeError, match="ASGI"):
        shop.endpoint.handle("POST", *signed(), seen)
    with on_uvicorn(shop.endpoint.asgi(seen)) as port:
        assert [post(port, *signed(call_id=each))[0] for each in ("old", "new")] == [409, 200]
    assert len(shop.sold) == 1


def test_mounted_in_fastapi_async_tools_run_on_the_servers_loop(shop):
    app = FastAPI()
    app.mount("/lampson/tools", shop.endpoint.asgi())
    with on_uvicorn(app) as port:
        assert post(port, *signed("thread"), "/lampson/tools/") == (200, {"output": "server"})


def test_a_caller_that_leaves_cancels_its_tool(shop):
    headers, body = signed("wait")
    with on_uvicorn(shop.endpoint.asgi()) as port:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", "/", body, headers)
            assert shop.waiting.wait(10)
        assert shop.stopped.wait(10)


@pytest.mark.parametrize("serving", [on_uvicorn, on_wsgiref])
def test_headers_alone_are_refused_without_waiting_for_the_body(shop, serving):
    app = shop.endpoint.asgi() if serving is on_uvicorn else shop.endpoint.wsgi()
    with serving(app) as port:
        for headers, length, status in [
            ({}, 1000, 401),
            (signed(now=1)[0], 1000, 401),
            (signed(secret="other")[0], 1000, 401),
            (signed()[0], MAX_BODY + 1, 413),
        ]:
            assert post(port, headers | {"Content-Length": str(length)}, None)[0] == status


def test_a_body_of_unstated_length_is_bounded(shop):
    headers, body = signed()
    with on_uvicorn(shop.endpoint.asgi()) as port:
        assert post(port, headers, iter([body[:9], body[9:]]))[0] == 200
        assert post(port, headers, iter([bytes(MAX_BODY), b"x"]))[0] == 413

    statuses, stream = [], io.BytesIO(bytes(MAX_BODY + 1000))
    environ = {f"HTTP_{name.upper().replace('-', '_')}": text for name, text in headers.items()}
    environ |= {"REQUEST_METHOD": "POST", "wsgi.input": stream, "wsgi.input_terminated": True}
    for more in ({}, {"CONTENT_LENGTH": "-1"}):
        shop.endpoint.wsgi()(environ | more, lambda status, _: statuses.append(status[:3]))
    assert statuses == ["413", "400"]
    assert stream.tell() == MAX_BODY + 1


def test_an_app_that_uses_a_server_needs_a_secret():
    with pytest.raises(TypeError, match="tools_secret"):
        Lampson("https://agents.example", tools_url=URL).tools_asgi()


@pytest.mark.parametrize("secret", ["", SECRET])
@pytest.mark.parametrize("url", ["", URL])
def test_a_local_app_may_keep_its_endpoint_which_refuses_everything(local, url, secret):
    shop = Shop()
    lampson = local.client(tools=[shop.sell], tools_url=url or None)
    assert callable(lampson.tools_asgi()) and callable(lampson.tools_wsgi())
    status, _ = lampson.handle_tool_request("POST", *signed(secret=secret, url=url))
    assert (status, shop.sold) == (401, [])
