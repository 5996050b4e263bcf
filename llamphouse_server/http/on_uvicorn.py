"""uvicorn, behind the interface of the built-in server."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import uvicorn

from llamphouse_server.http.asgi import App
from llamphouse_server.http.limits import DEFAULT_LIMITS, ServerLimits


class _Embedded(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Whoever starts it also decides when it stops."""
        return nullcontext()


def _without_query(record: logging.LogRecord) -> bool:
    """A query may hold a key or a person's id."""
    record.args = tuple(
        part.partition("?")[0] if isinstance(part, str) else part for part in record.args or ()
    )
    return True


class UvicornServer:
    def __init__(
        self,
        app: App,
        *,
        host: str,
        port: int,
        tls: ssl.SSLContext | None = None,
        access_log: Callable[[str], None] | None = None,
        limits: ServerLimits = DEFAULT_LIMITS,
    ) -> None:
        self.host, self.port = host, port
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=round(limits.idle_timeout),
            h11_max_incomplete_event_size=limits.header_bytes,
            log_level="info" if access_log else "warning",
            access_log=bool(access_log),
        )
        logging.getLogger("uvicorn.access").addFilter(_without_query)
        config.load()
        config.ssl = tls
        self._server = _Embedded(config)

    async def start(self) -> None:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        listener = socket.create_server((self.host, self.port), family=family)
        # asyncio sets this only on sockets that it made, and accepted ones inherit it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self._serving = asyncio.create_task(self._server.serve([listener]))

    async def stop(self, grace: float) -> None:
        self._server.config.timeout_graceful_shutdown = round(grace)
        self._server.should_exit = True
        await self._serving
