"""One incoming connection: its bytes, its deadlines, and its requests in turn."""

import asyncio
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from llamphouse.wire.connection import with_small_reads
from llamphouse.wire.headers import ProtocolError
from llamphouse.wire.http11 import Parser
from llamphouse_server.http.exchange import WRITE_SIZE, Exchange, error_reply
from llamphouse_server.http.limits import RequestTimeout

if TYPE_CHECKING:
    from llamphouse_server.http.server import Server

_READ_AHEAD = 128 * 1024
_TLS_SETTLE = 2.0


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, server: "Server") -> None:
        self.server = server
        self.parser = Parser(server.limits.header_bytes)
        self.read_deadline = server.loop.time() + server.limits.header_timeout
        self.write_deadline = inf
        self.input_ended = False
        self._exchange: Exchange | None = None
        self._head_begun = False
        self._finished = False
        self._answered_at = -inf
        self._unsent = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = with_small_reads(transport)
        self.peer = transport.get_extra_info("peername")
        self.transport.set_write_buffer_limits(WRITE_SIZE)
        self.server.connections.add(self)
        if self.server.stopping:
            self.transport.abort()

    def data_received(self, data: bytes) -> None:
        if not self._finished:
            self.parser.feed(data)
            self._advance()

    def eof_received(self) -> bool:
        # A client may close its half and still wait for the answer.
        self.input_ended = True
        if self._exchange:
            self._exchange.wake()
        else:
            self._close()
        return not self.server.tls

    def connection_lost(self, exc: Exception | None) -> None:
        self.input_ended = self._finished = True
        self.server.connections.discard(self)
        self._drop_exchange()

    def pause_writing(self) -> None:
        self.write_deadline = self.server.loop.time() + self.server.limits.write_timeout

    def resume_writing(self) -> None:
        if not self.transport.is_closing():
            self.write_deadline = inf
        if self._exchange:
            self._exchange.wake()

    def write(self, data: bytes, *, last: bool = False) -> bool:
        """What is written in one turn of the loop leaves together. True if it has left."""
        first = not self._unsent
        self._unsent += data
        if last or len(self._unsent) >= WRITE_SIZE:
            self._flush()
            return True
        if first:
            self.server.loop.call_soon(self._flush)
        return False

    def next_request(self, keep_alive: bool) -> None:
        """The response is over: start on the next request, or hang up."""
        self._drop_exchange()
        self._answered_at = self.server.loop.time()
        if not keep_alive or self.server.stopping:
            self._hang_up(linger=not self.parser.done or bool(self.parser.buffer))
            return
        self.read_deadline = self._answered_at + self.server.limits.idle_timeout
        self.transport.resume_reading()
        if self.parser.buffer:
            self._advance()
        if self.input_ended and not self._exchange:
            self._close()

    def refuse(self, error: ProtocolError | RequestTimeout) -> None:
        exchange = self._exchange
        if not (exchange and exchange.status):
            self.write(error_reply(self.server, error.status, str(error), error.code))
            if exchange:
                exchange.status = error.status
            else:
                self.log("-", error.status, 0)
        self._drop_exchange()
        self._hang_up(linger=True)

    def log(self, request: str, status: int, seconds: float) -> None:
        if self.server.access_log:
            host = self.peer[0] if self.peer else "-"
            self.server.access_log(f"{host} {request} {status or '-'} {seconds * 1000:.0f}ms")

    def is_overdue(self, now: float) -> bool:
        return self.read_deadline < now or self.write_deadline < now

    def expire(self, now: float) -> None:
        limits = self.server.limits
        if self.write_deadline < now:
            self.transport.abort()
        elif self._exchange:
            self.refuse(limits.stalled_upload())
        elif self.parser.buffer and not self._finished:
            self.refuse(RequestTimeout(f"The headers took over {limits.header_timeout:g} s."))
        else:
            self._close()

    def close_if_idle(self) -> None:
        if self._exchange:
            return
        self._close()
        # Closing TLS waits for the client's reply, which a pooled connection never gives. What is
        # unsent under TLS cannot be seen, so the last response has a moment to leave.
        if self.server.tls and self.server.loop.time() > self._answered_at + _TLS_SETTLE:
            self.transport.abort()

    def _advance(self) -> None:
        parser, exchange = self.parser, self._exchange
        try:
            if not exchange and (head := parser.request()):
                self.read_deadline, self._head_begun = inf, False
                exchange = self._exchange = Exchange(self, head)
                self.server.spawn(exchange.run())
            if exchange and not parser.done:
                exchange.feed(parser.body())
        except ProtocolError as error:
            self.refuse(error)
            return
        if exchange:
            if exchange.unread + len(parser.buffer) > _READ_AHEAD:
                self.transport.pause_reading()
        elif parser.buffer and not self._head_begun:
            self._head_begun = True
            self.read_deadline = self.server.loop.time() + self.server.limits.header_timeout

    def _drop_exchange(self) -> None:
        if self._exchange:
            self._exchange.end()
            self._exchange = None

    def _flush(self) -> None:
        if self._unsent:
            data, self._unsent = self._unsent, bytearray()
            if not self.transport.is_closing():
                self.transport.write(data)

    def _hang_up(self, *, linger: bool) -> None:
        self._finished = True
        self._flush()
        if not linger or self.input_ended:
            self._close()
            return
        # Closing on unread input resets the connection, and the client would lose our answer.
        self.parser.buffer.clear()
        self.read_deadline = self.server.loop.time() + self.server.limits.body_timeout
        self.transport.resume_reading()
        if not self.server.tls:
            with suppress(OSError):
                self.transport.write_eof()

    def _close(self) -> None:
        self._finished = True
        self.read_deadline = inf
        if self.write_deadline == inf:
            self.pause_writing()  # What is still unsent has the usual time to leave.
        if not self.transport.is_closing():
            self.transport.close()
