"""An HTTP/1.1 server for ASGI apps."""

import asyncio
import contextvars
import socket
import ssl
import time
from collections.abc import Callable, Coroutine
from typing import Any

from llamphouse_server.http.asgi import App
from llamphouse_server.http.connection import Connection
from llamphouse_server.http.lifespan import Lifespan
from llamphouse_server.http.limits import DEFAULT_LIMITS, ServerLimits

__all__ = ["Server", "ServerLimits"]

_BACKLOG = 4096
_CANCEL_WAIT = 1.0


class Server:
    def __init__(
        self,
        app: App,
        *,
        host: str,
        port: int,
        tls: ssl.SSLContext | None = None,
        access_log: Callable[[str], None] | None = None,
        limits: ServerLimits = DEFAULT_LIMITS,
        shared: socket.socket | None = None,
    ) -> None:
        """`shared` is a socket that other processes listen on too, to serve in place of `port`."""
        self._shared = shared
        self.app = app
        self.host = host
        self.port = port
        self.tls = tls
        self.access_log = access_log
        self.limits = limits
        self.lifespan = Lifespan(app)
        self.connections: set[Connection] = set()
        self.stopping = False
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        """Run the app's start-up, then listen. Raises what the start-up does, or OSError."""
        self.loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()
        place: dict[str, Any] = {"host": self.host, "port": self.port}
        if self._shared:
            # asyncio sets this only on sockets that it made, and accepted ones inherit it.
            self._shared.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # It accepts `backlog` connections at a time, and so leaves some to the others.
            place = {"sock": self._shared, "backlog": 1}
        await self.lifespan.startup()
        try:
            self._listener = await self.loop.create_server(
                lambda: Connection(self),
                **place,
                ssl=self.tls,
                ssl_handshake_timeout=self.limits.header_timeout if self.tls else None,
            )
        except BaseException:
            await self.lifespan.shutdown()
            raise
        for listening in self._listener.sockets:
            # Out of descriptors, asyncio logs an error for each place in a backlog it was given.
            with listening.dup() as same:
                same.listen(_BACKLOG)
        self.port = self._listener.sockets[0].getsockname()[1]
        self._sweep()

    async def stop(self, grace: float) -> None:
        """Give open requests `grace` seconds. The app's shutdown runs meanwhile, to its end."""
        if self.stopping:
            return
        self.stopping = True
        self._listener.close()
        # The app's shutdown is what ends its streams, so it cannot come after them.
        shutdown = asyncio.create_task(self.lifespan.shutdown())
        deadline = self.loop.time() + grace
        try:
            while (self.connections or self._tasks) and self.loop.time() < deadline:
                for connection in list(self.connections):
                    connection.close_if_idle()
                await asyncio.sleep(0.01)
        finally:
            self._sweeper.cancel()
            for connection in list(self.connections):
                connection.transport.abort()
            for task in self._tasks:
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CANCEL_WAIT)
        await asyncio.sleep(0)  # Aborted sockets close on the loop's next turn.
        await shutdown

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        # A pipelined request is started by the one before it, and must not inherit its variables.
        task = self.loop.create_task(work, context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _sweep(self) -> None:
        """The one timer, for every connection's deadline."""
        limits, now = self.limits, self.loop.time()
        waits = (
            limits.header_timeout,
            limits.body_timeout,
            limits.idle_timeout,
            limits.write_timeout,
        )
        self._sweeper = self.loop.call_later(min(1.0, min(waits) / 4), self._sweep)
        self.date_line = _date_line()
        for connection in [each for each in self.connections if each.is_overdue(now)]:
            connection.expire(now)


def _date_line() -> bytes:
    # Unlike strftime, asctime is in English in every locale.
    weekday, month, day, clock, year = time.asctime(time.gmtime()).split()
    return f"date: {weekday}, {day:0>2} {month} {year} {clock} GMT\r\n".encode()
