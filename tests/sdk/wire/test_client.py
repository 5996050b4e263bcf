import asyncio
import functools
import json
import socket
import threading
import time
from contextlib import asynccontextmanager, closing, suppress
from types import SimpleNamespace

import pytest

from llamphouse.wire.client import HttpClient, HttpError, HttpTimeout
from llamphouse_server.http.messages import Request, json_response
from llamphouse_server.http.server import ServerLimits
from tests.http.servers import built_in, certified, eventually, on_uvicorn

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
STREAM = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"
END = b"0\r\n\r\n"
CLOSE = None


def in_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        async def main():
            errors = []
            asyncio.get_running_loop().set_exception_handler(lambda _, e: errors.append(e))
            with closing(fixtures["client"]):
                await test(**fixtures)
            assert not errors

        asyncio.run(main())

    return run


@pytest.fixture
def client():
    return HttpClient()


@asynccontextmanager
async def listening(handle):
    tasks = []

    def accept(reader, writer):
        async def serve():
            with closing(writer), suppress(OSError, EOFError):
                await handle(reader, writer)

        tasks.append(asyncio.create_task(serve()))

    server = await asyncio.start_server(accept, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()


@asynccontextmanager
async def scripted(*scripts):
    """Each request is answered by the next script: bytes to send, seconds to wait, or CLOSE."""
    peer, scripts = SimpleNamespace(heads=[], connections=0, left=asyncio.Event()), iter(scripts)

    async def handle(reader, writer):
        peer.connections += 1
        try:
            while True:
                peer.heads.append(await reader.readuntil(b"\r\n\r\n"))
                for step in next(scripts):
                    if step is CLOSE:
                        return
                    writer.write(step) if isinstance(step, bytes) else await asyncio.sleep(step)
                    await writer.drain()
        finally:
            peer.left.set()

    async with listening(handle) as port:
        peer.url = f"http://127.0.0.1:{port}"
        yield peer


async def fetch(client, url, method="GET", headers=(), body=b"", **options):
    async with await client.send(method, url, dict(headers), body, **options) as response:
        return await response.body(50_000_000)


async def mirror(scope, receive, send):
    request = Request(scope, receive)
    size = len(await request.body(50_000_000))
    facts = {"size": size, "port": scope["client"][1], **request.headers}
    await json_response(facts)(scope, receive, send)


@in_loop
async def test_requests_to_uvicorn_share_a_connection_and_start_no_thread(client):
    with on_uvicorn(mirror) as server:
        url, threads = f"http://me:p%40ss@127.0.0.1:{server.port}/", set(threading.enumerate())
        first, second = [
            json.loads(await fetch(client, url, "POST", {"X-Key": "k"}, b"x" * size))
            for size in (5_000_000, 0)
        ]
        assert set(threading.enumerate()) <= threads
        assert await fetch(client, url, "HEAD") == b""
    assert (first["size"], second["size"], first["port"]) == (5_000_000, 0, second["port"])
    assert (first["x-key"], first["accept-encoding"]) == ("k", "identity")
    assert first["authorization"] == "Basic bWU6cEBzcw=="


@in_loop
async def test_a_redirect_is_returned_not_followed(client):
    moved = b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 307 There\r\nLocation: /b\r\n\r\nto the close"
    async with scripted([moved, CLOSE]) as peer, await client.send("GET", peer.url, {}) as response:
        assert (response.status, response.headers) == (307, {"location": "/b"})
        assert await response.body(100) == b"to the close"


@pytest.mark.parametrize(
    ("script", "kind", "cause"),
    [
        ([CLOSE], HttpError, "before it answered"),
        ([STREAM, CLOSE], HttpError, "in the middle"),
        ([OK[:-1], CLOSE], HttpError, "in the middle"),
        ([b"SSH-2.0\r\n\r\n"], HttpError, "valid HTTP"),
        ([STREAM, 0.01, b"zz\r\n"], HttpError, "valid HTTP"),
        ([b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 50_000_001], HttpError, "over the limit"),
        ([], HttpTimeout, "nothing for 0.3 s"),
        ([STREAM], HttpTimeout, "nothing for 0.3 s"),
        ([b"HTTP/1.1 200 OK\r\n\r\nto the close"], HttpTimeout, "nothing for 0.3 s"),
        ([b"HTTP/1.1 102 Wait\r\n\r\n", 0.001] * 100_000, HttpTimeout, "nothing for 0.3 s"),
    ],
    ids=range(10),
)
@in_loop
async def test_a_failure_names_the_host_and_the_cause_and_hangs_up(client, script, kind, cause):
    async with scripted(script) as peer:
        url = peer.url.replace("//", "//secret@") + "/?key=secret"
        with pytest.raises(HttpError, match=cause) as caught:
            await fetch(client, url, headers={"key": "secret"}, timeout=0.3, replayable=True)
        assert type(caught.value) is kind and caught.value.sent
        assert "127.0.0.1" in str(caught.value) and "secret" not in str(caught.value)
        await peer.left.wait()
        assert len(peer.heads) == 1


@in_loop
async def test_a_slow_answer_and_a_slow_reader_are_left_alone(client):
    async with scripted([OK], [STREAM, *[0.05, b"1\r\na\r\n"] * 20, END]) as peer:
        await fetch(client, peer.url, timeout=0.3)
        async with await client.send("GET", peer.url, {}, timeout=0.3) as response:
            await asyncio.sleep(0.4)
            assert await response.body(100) == b"a" * 21


@in_loop
async def test_what_never_left_says_so(client):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        for address, key, cause in [
            (url, "secret", "nothing is listening"),
            (url, "secret\n", "key header"),
            (url, "secret”", "key header"),
            ("secret", "", "URL"),
        ]:
            with pytest.raises(HttpError, match=cause) as caught:
                await fetch(client, address, headers={"Key": key})
            assert not caught.value.sent and "secret" not in str(caught.value)
        unheard.listen()
        with pytest.raises(HttpTimeout, match="Could not connect") as caught:
            await fetch(client, url.replace("http", "https"), connect_timeout=0.2)
        assert not caught.value.sent


@pytest.mark.parametrize("replayable", [False, True])
@in_loop
async def test_only_a_replayable_request_is_sent_again(client, replayable):
    async with scripted([OK], [CLOSE], [OK], [CLOSE], [CLOSE]) as peer:
        await fetch(client, peer.url)
        if replayable:
            assert await fetch(client, peer.url, replayable=True) == b"ok"
        with pytest.raises(HttpError) as caught:
            await fetch(client, peer.url, replayable=replayable)
        assert caught.value.sent
        assert len(peer.heads) == (5 if replayable else 2)


@in_loop
async def test_a_close_that_the_loop_has_not_seen_is_noticed(client):
    with built_in(mirror, limits=ServerLimits(idle_timeout=0.05)) as server:
        url = f"http://127.0.0.1:{server.port}"
        first = await fetch(client, url, "POST")
        eventually(lambda: not server.connections)  # Blocks this loop.
        assert await fetch(client, url, "POST") != first


@pytest.mark.parametrize(("replayable", "connections"), [(False, 2), (True, 1)])
@in_loop
async def test_an_old_connection_is_risked_only_if_replayable(client, replayable, connections):
    async with scripted([OK], [OK]) as peer:
        await fetch(client, peer.url)
        asyncio.get_running_loop().time = lambda: time.monotonic() + 4.1
        await fetch(client, peer.url, replayable=replayable)
        assert peer.connections == connections


@pytest.mark.parametrize(
    "script",
    [[OK + OK], [OK, 0.01, OK], [OK.replace(b"OK", b"OK\r\nConnection: close")]],
    ids=["surplus", "unasked", "close"],
)
@in_loop
async def test_a_doubtful_connection_is_dropped(client, script):
    async with scripted(script) as peer:
        assert await fetch(client, peer.url) == b"ok"
        await asyncio.wait_for(peer.left.wait(), 10)


@in_loop
async def test_release_keeps_a_connection_only_if_its_body_ends_soon(client):
    async with scripted([STREAM, 0.02, END], [STREAM]) as peer:
        for _ in range(2):
            async with await client.send("GET", peer.url, {}) as response:
                assert await response.read() == b"a"
                response.release()
            await asyncio.sleep(0.3)
        assert peer.connections == 1
        await asyncio.wait_for(peer.left.wait(), 10)


@pytest.mark.parametrize("script", [[], [STREAM]], ids=["head", "body"])
@pytest.mark.parametrize("cancel", [True, False])
@in_loop
async def test_cancelling_or_closing_hangs_up(client, script, cancel):
    async with scripted([OK], script) as peer:
        await fetch(client, peer.url)
        task = asyncio.create_task(fetch(client, peer.url, replayable=True))
        await asyncio.sleep(0.05)
        task.cancel() if cancel else client.close()
        with pytest.raises(asyncio.CancelledError if cancel else HttpError):
            await task
        await asyncio.wait_for(peer.left.wait(), 10)
        assert peer.connections == 1


async def poured(client, url, sink, **options):
    async with await client.send("GET", url, {}, **options) as response:
        await response.pour(sink)


@in_loop
async def test_a_cancelled_sinks_failure_does_not_reach_the_next_request(client):
    def fail_as_the_cancel_comes(piece):
        if piece == b"b":
            asyncio.get_running_loop().call_soon(first.cancel)
            raise ValueError("of the first request")
        return 5

    async with scripted([STREAM, 0.05, b"1\r\nb\r\n" + END], [OK]) as peer:
        first = asyncio.create_task(poured(client, peer.url, fail_as_the_cancel_comes))
        await asyncio.gather(first, return_exceptions=True)
        pieces = []
        await poured(client, peer.url, pieces.append)
        assert pieces == [b"ok"]


@in_loop
async def test_a_pour_that_begins_late_still_has_a_limit(client):
    head = STREAM.removesuffix(b"1\r\na\r\n")
    async with (
        scripted([head, 60]) as peer,
        await client.send("GET", peer.url, {}, timeout=1) as response,
    ):
        await asyncio.sleep(1.1)
        with pytest.raises(HttpTimeout):
            await asyncio.wait_for(response.pour(lambda _: 5), 3)


@in_loop
async def test_a_body_that_ends_by_a_close_is_poured_to_its_end(client):
    pieces = []
    async with scripted([b"HTTP/1.1 200 OK\r\n\r\na", 0.05, b"b", CLOSE]) as peer:
        await poured(client, peer.url, lambda piece: pieces.append(piece) or 5)
    assert (b"".join(pieces), pieces[-1]) == (b"ab", b"")


@in_loop
async def test_an_unread_answer_is_held_back(client):
    script = [b"HTTP/1.1 200 OK\r\n\r\n", *[b"x" * 1_000_000] * 30, CLOSE]
    async with scripted(script) as peer, await client.send("GET", peer.url, {}) as response:
        await asyncio.sleep(0.3)
        first = await response.read()
        assert len(first) < 1_000_000
        assert len(first + await response.body(30_000_000)) == 30_000_000


def test_a_client_outlives_its_loop(client):
    with built_in(mirror) as server:
        url = f"http://127.0.0.1:{server.port}"
        assert asyncio.run(fetch(client, url)) != asyncio.run(fetch(client, url))
        client.close()


@pytest.fixture
def tls(tmp_path, monkeypatch):
    authority, context = certified("localhost", "service.test")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return context


@in_loop
async def test_tls_is_verified(client, tls):
    with (
        built_in(mirror, tls=tls) as trusted,
        built_in(mirror, tls=certified("localhost")[1]) as other,
    ):
        url = f"https://localhost:{trusted.port}"
        assert await fetch(client, url) == await fetch(client, url)
        for url in (f"https://127.0.0.1:{trusted.port}", f"https://localhost:{other.port}"):
            with pytest.raises(HttpError, match="certificate") as caught:
                await fetch(client, url)
            assert not caught.value.sent


@pytest.mark.parametrize("scheme", ["http", "https"])
@in_loop
async def test_through_a_proxy(client, tls, monkeypatch, scheme):
    heads = []

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)

    async def proxy(reader, writer):
        heads.append(head := await reader.readuntil(b"\r\n\r\n"))
        if b"proxy-authorization: Basic bWU6cEBzcw==\r\n" not in head:
            writer.write(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
        with closing(far_writer):
            if head.startswith(b"CONNECT"):
                writer.write(b"HTTP/1.1 200 Open\r\n\r\n")
            else:
                far_writer.write(head)
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    url = f"{scheme}://service.test/a"
    with built_in(mirror, tls=tls if scheme == "https" else None) as server:
        async with listening(proxy) as port:
            monkeypatch.setenv("no_proxy", "")
            monkeypatch.setenv(f"{scheme}_proxy", f"http://me:p%40ss@127.0.0.1:{port}")
            first, second = [json.loads(await fetch(client, url)) for _ in range(2)]
            assert first == second and first["host"] == "service.test"
            if scheme == "http":
                assert heads[0].startswith(b"GET http://service.test/a HTTP/1.1\r\n")
                return
            assert heads[0].startswith(b"CONNECT service.test:443 HTTP/1.1\r\n")
            assert "proxy-authorization" not in first
            client.close()
            monkeypatch.setenv("https_proxy", f"http://me:secret@127.0.0.1:{port}")
            with pytest.raises(HttpError, match="proxy answered 407") as caught:
                await fetch(client, url)
            assert not caught.value.sent and "secret" not in str(caught.value)
