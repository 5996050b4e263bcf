import asyncio
import contextvars
import hashlib
import http.client
import json
import re
import select
import socket
import ssl
import time
from email.utils import parsedate_to_datetime

import pytest
import requests

from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.http.messages import EventStream, Request, Response, json_response
from llamphouse_server.http.server import ServerLimits
from tests.http.servers import (
    begin_stop,
    built_in,
    certified,
    connect,
    eventually,
    reply_on,
    until_closed,
)

BIG = bytes(range(256)) * 80_000
caller = contextvars.ContextVar("caller", default="nobody")


def ask(path, *lines, method="GET"):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: a", *lines, "", ""]).encode()


class App:
    def __init__(self):
        self.seen = []
        self.produced = 0
        self.stopping = asyncio.Event()

    async def __call__(self, scope, receive, send):
        if scope["type"] == "lifespan":
            for phase in ("startup", "shutdown"):
                self.seen.append((await receive())["type"])
                if phase == "shutdown":
                    self.stopping.set()
                await send({"type": f"lifespan.{phase}.complete"})
            return
        request = Request(scope, receive)
        self.seen.append(request.path)
        try:
            response = await getattr(self, request.path[1:])(request)
        except Fault as fault:
            response = json_response({"code": fault.code}, fault.status)
        finally:
            self.seen.append("handled")
        if response:
            await response(scope, receive, send)

    async def echo(self, request):
        await asyncio.sleep(float(request.query.get("after", 0)))
        return Response(await request.body(len(BIG)))

    async def refuse(self, request):
        return Response(b"no", 401)

    async def who(self, request):
        before = caller.get()
        caller.set("somebody")
        return Response(before.encode())

    async def big(self, request):
        return Response(BIG)

    async def crash(self, request):
        raise KeyError("private")

    async def silent(self, request):
        return None

    async def inject(self, request):
        return Response(headers=[("x", "private\r\nset-cookie: a")])

    async def stream(self, request):
        async def chunks():
            try:
                yield b"first"
                if "crash" in request.query:
                    raise KeyError("private")
                while "endless" in request.query:
                    self.produced += 1000
                    yield b"x" * 1000
                if "wait" in request.query:
                    await self.stopping.wait()
                yield b""
                yield b"last"
            finally:
                self.seen.append("closed")

        return EventStream(chunks())


@pytest.fixture
def app():
    return App()


@pytest.fixture
def server(app):
    with built_in(app) as server:
        yield server


def test_one_connection_carries_every_kind_of_message(server):
    client = http.client.HTTPConnection("127.0.0.1", server.port, timeout=10)
    client.connect()
    sock = client.sock
    for method, path, body, expected in [
        ("POST", "/echo", b"sized", b"sized"),
        ("POST", "/echo", iter([b"chun", b"ked"]), b"chunked"),
        ("POST", "/echo", BIG, BIG),
        ("HEAD", "/big", None, b""),
        ("HEAD", "/stream?wait", None, b""),
        ("GET", "/stream", None, b"firstlast"),
        ("GET", "/echo", None, b""),
    ]:
        client.request(method, path, body)
        reply = client.getresponse()
        assert hashlib.sha256(reply.read()).digest() == hashlib.sha256(expected).digest()
        assert client.sock is sock
    assert abs(parsedate_to_datetime(reply.headers["date"]).timestamp() - time.time()) < 60
    client.close()


def test_pipelined_requests_are_answered_in_order_and_none_after_close(server, app):
    data = ask("/echo?after=0.05", "Content-Length: 3", method="POST") + b"one"
    data += ask("/refuse", "Content-Length: 3", method="POST") + b"two"
    data += ask("/who") * 5000 + ask("/stream", "Connection: close") + ask("/big")
    replies = until_closed(connect(server, data))
    bodies = re.findall(rb"\r\n\r\n(one|nobody|no|somebody|5\r\nfirst)", replies)
    assert bodies == [b"one", b"no", *[b"nobody"] * 5000, b"5\r\nfirst"]
    assert "/big" not in app.seen


def test_a_client_that_closes_its_half_is_answered(server):
    sock = connect(server, ask("/echo?after=0.05") + ask("/who"))
    sock.shutdown(socket.SHUT_WR)
    assert until_closed(sock).endswith(b"nobody")


def test_http_1_0_is_never_chunked(server):
    head, body = until_closed(connect(server, b"GET /stream HTTP/1.0\r\n\r\n")).split(b"\r\n\r\n")
    assert b"chunked" not in head
    assert body == b"firstlast"


def test_continue_is_sent_only_when_the_body_is_wanted(server):
    lines = "Expect: 100-continue", "Content-Length: 2"
    with connect(server, ask("/echo", *lines, method="POST")) as sock:
        assert sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        sock.sendall(b"hi")
        assert reply_on(sock).read() == b"hi"
    refusal = until_closed(connect(server, ask("/refuse", *lines, method="POST")))
    assert refusal.startswith(b"HTTP/1.1 401")


@pytest.mark.parametrize("secure", [False, True])
def test_an_early_refusal_reaches_a_client_that_is_sending(app, secure):
    authority, tls = certified("127.0.0.1")
    trust = ssl.create_default_context()
    authority.configure_trust(trust)
    with built_in(app, tls=tls if secure else None) as server:
        for path, status in [("/refuse", 401), ("/echo", 413)]:
            sock = connect(server)
            with trust.wrap_socket(sock, server_hostname="127.0.0.1") if secure else sock as sock:
                sock.sendall(ask(path, f"Content-Length: {len(BIG) + 1}", method="POST") + BIG)
                with reply_on(sock) as reply:
                    assert (reply.status, reply.will_close) == (status, True)


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        (b"nonsense\r\n\r\n", 400, "request line"),
        (ask("/echo", "Content-Length: 1", "Content-Length: 2"), 400, "Content-Length"),
        (ask("/echo", "Transfer-Encoding: chunked") + b"zz\r\n", 400, "hex"),
        (ask("/echo", "A: " + "b" * 3_000_000), 431, "64 KiB"),
        (b"GET /echo HTTP/1.1\r\nHo", 408, "headers took"),
        (ask("/echo", "Content-Length: 2") + b"a", 408, "body stopped"),
    ],
    ids=range(6),
)
def test_a_bad_request_gets_its_cause(app, data, status, cause):
    limits = ServerLimits(header_timeout=0.3, body_timeout=0.3)
    with built_in(app, limits=limits) as server, connect(server, data) as sock:
        reply = reply_on(sock)
        body = json.loads(reply.read())
        assert (reply.status, body.keys()) == (status, {"error", "code"})
        assert cause in body["error"]
        eventually(lambda: not server.connections)


@pytest.mark.parametrize("start", [ask("/echo", "Content-Length: 9999"), b"GET /"], ids=range(2))
def test_a_trickle_cannot_hold_a_connection(app, start):
    limits = ServerLimits(header_timeout=0.2, body_timeout=0.2)
    with built_in(app, limits=limits) as server, connect(server, start) as sock:
        for _ in range(500):
            sock.sendall(b"a")
            if select.select([sock], [], [], 0.01)[0]:
                break
        else:
            pytest.fail("The trickle was never ended.")
        assert sock.recv(12) == b"HTTP/1.1 408"


def test_a_slow_app_and_a_steady_upload_are_left_alone(app):
    head = ask("/echo?after=0.6", "Content-Length: 24000")
    with built_in(app, limits=ServerLimits(*[0.4] * 4)) as server, connect(server, head) as sock:
        for _ in range(24):
            sock.sendall(b"a" * 1000)
            time.sleep(0.05)
        assert reply_on(sock).read() == b"a" * 24000


def test_idle_connections_are_closed_without_a_word(app):
    with built_in(app, limits=ServerLimits(header_timeout=0.2, idle_timeout=0.2)) as server:
        assert until_closed(connect(server)) == b""
        assert until_closed(connect(server, ask("/who"))).endswith(b"nobody")


def test_an_unread_upload_is_held_back(server):
    with connect(server, ask("/echo?after=60", f"Content-Length: {10 * len(BIG)}")) as sock:
        sock.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(5):
                sock.sendall(BIG)


def test_a_reader_that_takes_nothing_is_held_back_and_dropped(app):
    limits = ServerLimits(write_timeout=0.2)
    with built_in(app, limits=limits) as server, connect(server, ask("/stream?endless")):
        eventually(lambda: "closed" in app.seen and not server.connections)
    assert app.produced < len(BIG)


@pytest.mark.parametrize("path", ["/crash", "/silent", "/inject"])
def test_an_apps_mistake_is_a_logged_500(server, caplog, path):
    reply = requests.get(f"http://127.0.0.1:{server.port}{path}?key=secret")
    assert (reply.status_code, reply.json()["code"]) == (500, "internal")
    assert "private" not in reply.text + str(reply.headers)
    assert f"GET {path} failed" in caplog.text and "Traceback" in caplog.text
    assert "secret" not in caplog.text


def test_a_stream_that_fails_does_not_look_finished(server, caplog):
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        requests.get(f"http://127.0.0.1:{server.port}/stream?crash")
    assert "KeyError" in caplog.text


@pytest.mark.parametrize("body", [b"short", b"far too long"])
def test_a_wrong_content_length_ends_the_connection(body, caplog):
    async def app(scope, receive, send):
        assert scope["type"] == "http"
        headers = [(b"content-length", b"7")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    with built_in(app) as server:
        assert until_closed(connect(server, ask("/") * 2)).endswith(b"content-length: 7\r\n\r\n")
    assert "Content-Length" in caplog.text


def test_the_access_log_holds_no_query_and_no_control_character(app):
    lines = []
    with built_in(app, access_log=lines.append) as server:
        until_closed(connect(server, ask("/who?key=secret") + ask("/\x1b[2J")))
        eventually(lambda: len(lines) == 2)
    assert sorted(re.sub(r" \d+ms$", "", line) for line in lines) == [
        "127.0.0.1 - 400",
        "127.0.0.1 GET /who 200",
    ]


def test_dropped_streams_leave_nothing_behind(server, app, caplog):
    tasks = len(asyncio.all_tasks(server.loop))
    socks = [connect(server, ask("/stream?wait")) for _ in range(200)]
    for number, sock in enumerate(socks):
        if number % 2:
            sock.recv(1000)
        sock.close()
    eventually(lambda: not server.connections and len(asyncio.all_tasks(server.loop)) == tasks)
    assert app.seen.count("closed") >= 100
    assert not caplog.text


def test_stop_finishes_what_it_can_and_aborts_the_rest(server, app):
    idle = connect(server, ask("/who"))
    reply_on(idle).read()
    paths = "/echo?after=0.3", "/stream?wait", "/echo?after=60"
    short, stream, long = (connect(server, ask(path)) for path in paths)
    eventually(lambda: app.seen.count("/echo") == 2 and "/stream" in app.seen)
    stopped = begin_stop(server, 1.0)
    assert until_closed(idle) == b""
    assert until_closed(stream).endswith(b"last\r\n0\r\n\r\n")
    assert until_closed(short).startswith(b"HTTP/1.1 200")
    assert until_closed(long) == b""
    stopped.result()
    assert app.seen.count("handled") == 4


def test_an_idle_tls_connection_does_not_hold_up_the_stop(app, tmp_path):
    authority, tls = certified("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with built_in(app, tls=tls) as server, requests.Session() as session:
        reply = session.get(f"https://127.0.0.1:{server.port}/big", verify=str(tmp_path / "ca.pem"))
        assert len(reply.content) == len(BIG)
        begin_stop(server, 60).result(timeout=20)


def test_a_failed_start_up_is_raised():
    async def raises(scope, receive, send):
        await receive()
        raise BadConfig("no model")

    async def reports(scope, receive, send):
        await receive()
        await send({"type": "lifespan.startup.failed", "message": "no model"})

    for app in (raises, reports):
        with pytest.raises(Fault, match="no model"), built_in(app):
            pass


def test_a_taken_port_shuts_the_app_down_again(server):
    second = App()
    with pytest.raises(OSError), built_in(second, port=server.port):
        pass
    assert second.seen == ["lifespan.startup", "lifespan.shutdown"]
