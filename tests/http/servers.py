"""Real servers on loopback, each with a thread and a loop of its own."""

import asyncio
import http.client
import socket
import ssl
import threading
import time
from contextlib import contextmanager

import trustme
import uvicorn

from llamphouse_server.http.server import Server


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def certified(*names):
    """A new authority, and a server's context with its certificate for those names."""
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names).configure_cert(context)
    return authority, context


@contextmanager
def built_in(app, **options):
    loop, errors = asyncio.new_event_loop(), []
    loop.set_exception_handler(lambda _, context: errors.append(context))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    server = Server(app, **{"host": "127.0.0.1", "port": 0, **options})
    try:
        asyncio.run_coroutine_threadsafe(server.start(), loop).result()
        try:
            yield server
        finally:
            begin_stop(server, 0).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
    assert not errors


def begin_stop(server, grace):
    return asyncio.run_coroutine_threadsafe(server.stop(grace), server.loop)


@contextmanager
def on_uvicorn(app, **options):
    config = uvicorn.Config(app, port=0, log_config=None, lifespan="off", **options)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started)
        server.port = server.servers[0].sockets[0].getsockname()[1]
        yield server
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


def connect(server, data=b""):
    sock = socket.create_connection(("127.0.0.1", server.port), timeout=10)
    sock.sendall(data)
    return sock


def reply_on(sock):
    reply = http.client.HTTPResponse(sock)
    reply.begin()
    return reply


def until_closed(sock):
    with sock, sock.makefile("rb") as file:
        return file.read()
