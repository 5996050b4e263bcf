"""An app's own web server, for the server to call."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    server.url = f"http://127.0.0.1:{server.server_port}"
    with server:
        try:
            yield server
        finally:
            server.shutdown()


def reply(status=200, body=b"", **headers):
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    head = f"HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {len(body)}\r\n{lines}\r\n"
    return head.encode() + body


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append(post := Post(self.path, dict(self.headers), body))
        if sent := self.server.answer(post):
            self.wfile.write(sent)


def recorder():
    """Keeps its `posts`, and sends the bytes that its `answer(post)` gives."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.posts, server.answer = [], lambda _: reply()
    return serving(server)
