"""One request and its response, as ASGI's `receive` and `send`."""

import asyncio
import logging
from http import HTTPStatus
from math import inf
from typing import TYPE_CHECKING
from urllib.parse import unquote

from llamphouse.wire import http11, strict_json
from llamphouse.wire.headers import Headers, encode_headers, says_close
from llamphouse_server.http.asgi import TIMES_UPLOADS, ClientGone, Message, Scope

if TYPE_CHECKING:
    from llamphouse_server.http.connection import Connection
    from llamphouse_server.http.server import Server

WRITE_SIZE = 64 * 1024

# From 2.4 on, frameworks stop listening for a disconnect, and their idle streams miss it.
_ASGI = {"version": "3.0", "spec_version": "2.3"}

_logger = logging.getLogger("llamphouse.http")
_REASONS = {status.value: status.phrase.encode() for status in HTTPStatus}


class Exchange:
    def __init__(self, connection: "Connection", head: http11.RequestHead) -> None:
        self.status = 0
        self.unread = 0
        self._connection = connection
        self._head = head
        self._began = connection.server.loop.time()
        self._pieces: list[bytes] = []
        self._body_taken = False
        self._owes_continue = head.expects_continue
        self._patience = connection.server.limits.body_timeout
        self._waiters: list[asyncio.Future[None]] = []
        self._over = False
        self._keep_alive = self._chunked = self._bodiless = False
        self._length_left: int | None = None

    async def run(self) -> None:
        connection = self._connection
        try:
            if not self._over:
                await connection.server.app(self._scope(), self._receive, self._send)
            if not (self._over or connection.input_ended):
                raise RuntimeError("The app returned without finishing its response.")
        except ClientGone:
            pass
        except Exception:
            _logger.exception("%s failed", self._label())
            if not (self._over or self.status):
                self.status = 500
                cause = "The server failed. Its log has the cause."
                connection.write(error_reply(connection.server, 500, cause, "internal"))
        finally:
            if not self._over:
                connection.next_request(keep_alive=False)
            if connection.server.access_log:
                elapsed = connection.server.loop.time() - self._began
                connection.log(self._label(), self.status, elapsed)

    def feed(self, piece: bytes) -> None:
        if piece:
            self._pieces.append(piece)
            self.unread += len(piece)
        if piece or self._connection.parser.done:
            self._stop_clock(len(piece))
            self.wake()

    def end(self) -> None:
        """Nothing more can be received or sent."""
        self._over = True
        self._pieces.clear()
        self.wake()

    def wake(self) -> None:
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def _wait(self) -> None:
        waiter = self._connection.server.loop.create_future()
        self._waiters.append(waiter)
        try:
            await waiter
        finally:
            self._waiters.remove(waiter)

    def _label(self) -> str:
        # The parser lets only visible ASCII into these. The query may hold a key.
        return f"{self._head.method} {self._head.target.partition(b'?')[0].decode()}"

    def _scope(self) -> Scope:
        head, server = self._head, self._connection.server
        path, _, query = head.target.partition(b"?")
        peer, local = self._connection.peer, self._connection.transport.get_extra_info("sockname")
        return {
            "type": "http",
            "asgi": _ASGI,
            "http_version": head.version,
            "method": head.method,
            "scheme": "https" if server.tls else "http",
            "path": unquote(path.decode()),
            "raw_path": path,
            "query_string": query,
            "root_path": "",
            "headers": head.headers,
            "client": peer and peer[:2],
            "server": local and local[:2],
            "state": server.lifespan.state.copy(),
            "extensions": {TIMES_UPLOADS: {}},
        }

    async def _receive(self) -> Message:
        connection = self._connection
        while not self._over:
            done = connection.parser.done
            if self._pieces or (done and not self._body_taken):
                body, self._pieces, self.unread = b"".join(self._pieces), [], 0
                self._body_taken = done
                return {"type": "http.request", "body": body, "more_body": not done}
            if connection.input_ended:
                break
            if not done:
                self._ask_for_body()
            if not (done and connection.parser.buffer):
                connection.transport.resume_reading()
            await self._wait()
        return {"type": "http.disconnect"}

    def _ask_for_body(self) -> None:
        connection = self._connection
        if self._owes_continue and not self.status:
            self._owes_continue = False
            connection.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        # The clock runs only while the client, not the app, is the one that keeps us waiting.
        if connection.read_deadline == inf:
            connection.read_deadline = connection.server.loop.time() + self._patience

    def _stop_clock(self, received: int) -> None:
        connection, server = self._connection, self._connection.server
        if connection.read_deadline != inf:
            self._patience = connection.read_deadline - server.loop.time()
        self._patience = server.limits.patience(self._patience, received)
        if self._patience > 0 or connection.parser.done:
            connection.read_deadline = inf

    async def _send(self, message: Message) -> None:
        connection = self._connection
        expected = "http.response.body" if self.status else "http.response.start"
        while connection.write_deadline != inf and not self._over:
            await self._wait()
        if not self._over and connection.transport.is_closing():
            connection.next_request(keep_alive=False)  # The loop reports a loss only later.
        if self._over:
            raise ClientGone("The response has ended, or its client has gone.")
        if message["type"] != expected:
            raise RuntimeError(f"Expected {expected}, but the app sent {message['type']}.")
        if not self.status:
            connection.write(self._start(message["status"], message.get("headers", ())))
            return
        body = b"" if self._bodiless else message.get("body", b"")
        last = not message.get("more_body", False)
        if len(body) > WRITE_SIZE:
            # In slices, the buffers stay small and a slow reader's progress shows.
            view = memoryview(body)
            for at in range(0, len(view), WRITE_SIZE):
                more = not last or at + WRITE_SIZE < len(view)
                piece = view[at : at + WRITE_SIZE]
                await self._send({"type": expected, "body": piece, "more_body": more})
            return
        if self._length_left is not None:
            self._length_left -= len(body)
            if self._length_left < 0 or (last and self._length_left):
                raise RuntimeError("The app's body is not as long as its Content-Length.")
        elif self._chunked:
            body = http11.encode_chunk(body) + (http11.LAST_CHUNK if last else b"")
        flushed = connection.write(body, last=last)
        if last:
            connection.next_request(self._keep_alive)
        elif flushed:
            await asyncio.sleep(0)  # An app that never waits must not starve the others.

    def _start(self, status: int, headers: Headers) -> bytes:
        connection, head = self._connection, self._head
        parser, server = connection.parser, connection.server
        keep_alive = parser.keep_alive and parser.done and not server.stopping
        kept, length = [], None
        for name, value in headers:
            lowered = name.lower()
            if lowered == b"connection":
                keep_alive = keep_alive and not says_close(value)
            elif lowered == b"content-length":
                length = int(value)
            elif lowered not in (b"transfer-encoding", b"date"):
                kept.append((name, value))
        lines = encode_headers(kept)
        self._bodiless = not http11.has_body(head.method, status)
        if length is not None and status != 204:
            lines += b"content-length: %d\r\n" % length
            self._length_left = None if self._bodiless else length
        elif head.version == "1.1" and not self._bodiless:
            lines += b"transfer-encoding: chunked\r\n"
            self._chunked = True
        encoded = _response_head(server, status, lines, keep_alive)
        self.status, self._keep_alive = status, keep_alive
        return encoded


def _response_head(server: "Server", status: int, lines: bytes, keep_alive: bool) -> bytes:
    reason, closing = _REASONS.get(status, b""), b"" if keep_alive else b"connection: close\r\n"
    return b"HTTP/1.1 %d %b\r\n%b%b%b\r\n" % (status, reason, server.date_line, lines, closing)


def error_reply(server: "Server", status: int, cause: str, code: str) -> bytes:
    """A whole response, the last of its connection."""
    body = strict_json.encode({"error": cause, "code": code})
    lines = b"content-type: application/json\r\ncontent-length: %d\r\n" % len(body)
    return _response_head(server, status, lines, keep_alive=False) + body
