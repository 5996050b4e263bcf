"""One outgoing connection, which carries one request at a time."""

import asyncio
import selectors
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from llamphouse.wire.headers import ProtocolError
from llamphouse.wire.http11 import Parser, ResponseHead
from llamphouse.wire.urls import Origin, Url

_IDLE_LIMIT = 60.0
# uvicorn, Node and Apache close an idle connection after 5 s. A request that crosses such a close
# is lost, and nobody can tell whether it was acted on.
_SAFE_IDLE = 4.0
_RELEASE_LIMIT = 1.0
_READ_AHEAD = 256 * 1024

# Takes a piece of a body, and says how many seconds it will wait for the next, if it wants one.
Sink = Callable[[bytes], float | None]

# select() cannot take a high descriptor, and poll() is not everywhere.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


def with_small_reads(transport: asyncio.BaseTransport) -> asyncio.Transport:
    """asyncio reads into 256 KiB, which malloc maps and unmaps each time: three calls a token."""
    with suppress(AttributeError):  # Other loops have no such buffer.
        transport.max_size = 2**16  # type: ignore[attr-defined]
    return cast(asyncio.Transport, transport)


class HttpError(Exception):
    """A request failed. `sent` is false only when the other end surely did not act on it."""

    def __init__(self, message: str, sent: bool = True) -> None:
        super().__init__(message)
        self.sent = sent


class HttpTimeout(HttpError):
    pass


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(
        self,
        origin: Origin,
        proxy: Url | None,
        on_idle: Callable[["Connection"], None],
        on_close: Callable[["Connection"], None],
    ) -> None:
        self.origin = origin
        self.proxy = proxy
        self.answered = False
        self._on_idle = on_idle
        self._on_close = on_close
        self._loop = asyncio.get_running_loop()
        self._parser = Parser()
        self._in_use = True
        self._closed = False
        self._error: Exception | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._sink: Sink | None = None
        self._sink_failure: Exception | None = None
        self._timeout = self._deadline = 0.0
        self._timer: asyncio.TimerHandle | None = None

    async def enter_tunnel(self, tls: ssl.SSLContext | None) -> None:
        """Speak with the origin itself from now on, through the tunnel that a proxy has opened."""
        self._parser = Parser()  # Nothing that the proxy said may pass for the origin's words.
        self.proxy = None
        if tls:
            secured = await self._loop.start_tls(
                self.transport, self, tls, server_hostname=self.origin.host
            )
            self.transport = cast(asyncio.Transport, secured)

    async def request(self, method: str, message: bytes, timeout: float) -> ResponseHead:
        self._in_use, self.answered, self._timeout = True, False, timeout
        self.transport.write(message)
        self._expire_in(timeout)
        try:
            while (head := self._parser.response(method)) is None:
                await self._more("before it answered")
        except ProtocolError as error:
            raise self._malformed(error) from error
        return head

    async def read(self) -> bytes:
        self._expire_in(self._timeout)
        while (piece := self._next_piece()) is None:
            await self._more("in the middle of its answer")
        return piece

    async def pour(self, sink: Sink) -> None:
        self._sink = sink
        self._expire_in(self._deadline - self._loop.time())  # A timer that found no waiter is gone.
        try:
            while self._pour_what_has_come():
                await self._more("in the middle of its answer")
        finally:
            # Also after a cancel, or the connection's next request would get this failure.
            self._sink, failure, self._sink_failure = None, self._sink_failure, None
        if failure:
            raise failure

    def release(self, *, wait: bool) -> None:
        """Offer the connection for reuse if the response has ended, or with `wait`, soon does."""
        self._in_use = False
        if self._closed or self._waiter or not self._parser.keep_alive:
            self.close()
        elif self._discard_body():
            return
        elif wait:
            self._expire_in(_RELEASE_LIMIT)
        else:
            self.close()

    def is_surely_open(self) -> bool:
        """An idle socket that is readable has been closed, though the loop may not know yet."""
        idle_since = self._deadline - _IDLE_LIMIT
        if self._loop.time() - idle_since > _SAFE_IDLE or self.transport.is_closing():
            return False
        with _Selector() as selector:
            selector.register(self.transport.get_extra_info("socket"), selectors.EVENT_READ)
            return not selector.select(0)

    def close(self, error: Exception | None = None) -> None:
        self._on_close(self)
        if self._closed:
            return
        self._closed, self._error = True, error or ConnectionAbortedError("closed at this end")
        if self._timer:
            self._timer.cancel()
        with suppress(RuntimeError):  # The loop may have been closed first.
            self.transport.abort()
            self._wake()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = with_small_reads(transport)

    def data_received(self, data: bytes) -> None:
        self.answered = True
        self._parser.feed(data)
        if not self._in_use:
            self._discard_body()
        elif self._waiter:
            if not (self._waiter.done() or self._pour_what_has_come()):
                self._wake()
        elif len(self._parser.buffer) > _READ_AHEAD:
            self.transport.pause_reading()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._closed:
            self.close()
            self._error = exc

    def _next_piece(self) -> bytes | None:
        """Empty at the end of the body, and None if more must arrive first."""
        parser = self._parser
        try:
            piece = parser.body()
        except ProtocolError as error:
            raise self._malformed(error) from error
        if not piece and self._closed and not self._error:
            parser.feed_eof()
        return piece if piece or parser.done else None

    def _pour_what_has_come(self) -> bool:
        """Whether there is a sink that waits for more."""
        try:
            while self._sink and (piece := self._next_piece()) is not None:
                if (seconds := self._sink(piece)) and piece:
                    self._expire_in(seconds)
                else:
                    self._sink = None
        except Exception as failure:
            self._sink, self._sink_failure = None, failure
        return self._sink is not None

    def _discard_body(self) -> bool:
        """Whether that was the end of it, which leaves the connection idle or closed."""
        parser = self._parser
        try:
            parser.body()
        except ProtocolError:
            self.close()
            return True
        self.transport.resume_reading()
        if not parser.done:
            return False
        if parser.buffer or self.transport.get_write_buffer_size():
            self.close()
        else:
            self._expire_in(_IDLE_LIMIT)
            self._on_idle(self)
        return True

    async def _more(self, when: str) -> None:
        if isinstance(self._error, HttpTimeout):
            raise self._error
        if self._closed:
            cause = f" ({self._error})" if self._error else ""
            raise HttpError(f"The connection to {self.origin} ended {when}{cause}.")
        self.transport.resume_reading()
        self._waiter = self._loop.create_future()
        try:
            await self._waiter
        finally:
            self._waiter = None

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _expire_in(self, seconds: float) -> None:
        # A timer that is early sets itself again, so that most reads only store a number.
        self._deadline = self._loop.time() + seconds
        if self._closed or (self._timer and self._timer.when() <= self._deadline):
            return
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(self._deadline, self._check_deadline)

    def _check_deadline(self) -> None:
        self._timer = None
        if (left := self._deadline - self._loop.time()) > 0:
            self._expire_in(left)
        elif not self._in_use:
            self.close()
        elif self._waiter and not self._waiter.done():
            self.close(HttpTimeout(f"{self.origin} sent nothing for {self._timeout:g} s."))
        elif self._waiter:
            # Bytes came just in time. If they are not enough, the wait must still end.
            self._timer = self._loop.call_later(0, self._check_deadline)

    def _malformed(self, error: ProtocolError) -> HttpError:
        self.close()
        return HttpError(f"{self.origin} did not answer in valid HTTP. {error}")
