"""Whatever a client sends, and however it leaves, the server neither fails nor keeps anything."""

import asyncio
import random
import socket
import ssl
from contextlib import suppress

import pytest

from llamphouse_server.domain.errors import Fault
from llamphouse_server.http.messages import EventStream, Request, Response
from tests.http.servers import built_in, certified, connect, eventually

REQUESTS = [
    b"GET /small HTTP/1.1\r\nHost: a\r\n\r\n",
    b"GET /large HTTP/1.1\r\nHost: a\r\n\r\n",
    b"GET /stream HTTP/1.1\r\nHost: a\r\n\r\n",
    b"HEAD /stream HTTP/1.0\r\n\r\n",
    b"POST /small HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\nhi",
    b"POST /stream HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    b"POST /small HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n",
]


async def ticks():
    while True:
        yield b"data: 1\n\n"
        await asyncio.sleep(0.002)


async def app(scope, receive, send):
    request = Request(scope, receive)
    try:
        await request.body(100)
        response = Response(b"x" * (1_000_000 if request.path == "/large" else 1))
    except Fault as fault:
        response = Response(status=fault.status)
    if request.path == "/stream":
        response = EventStream(ticks(), heartbeat=0.001)
    await response(scope, receive, send)


@pytest.mark.parametrize("secure", [False, True])
def test_damaged_and_abandoned_requests(secure, caplog):
    rng, lines = random.Random(4), []
    authority, tls = certified("127.0.0.1")
    trust = ssl.create_default_context()
    authority.configure_trust(trust)
    with built_in(app, tls=tls if secure else None, access_log=lines.append) as server:
        for _ in range(300):
            data = bytearray(b"".join(rng.choices(REQUESTS, k=3)))
            data[rng.randrange(len(data))] = rng.randrange(256)
            cut = rng.randrange(len(data))
            sock = connect(server)
            sock = trust.wrap_socket(sock, server_hostname="127.0.0.1") if secure else sock
            with sock, suppress(OSError):
                sock.settimeout(0.003)
                sock.sendall(data[:cut])
                for step in rng.choices(["send", "read", "read", "shut"], k=rng.randrange(5)):
                    if step == "send":
                        sock.sendall(data[cut:])
                    elif step == "read":
                        sock.recv(1000)
                    else:
                        sock.shutdown(socket.SHUT_WR)
        eventually(lambda: not server.connections and not asyncio.all_tasks(server.loop))
    assert not caplog.text
    assert {"200", "400", "413"} <= {line.split()[-2] for line in lines}
