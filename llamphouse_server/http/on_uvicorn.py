"""uvicorn, behind the interface of the built-in server."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import uvicorn

from llamphouse_server.http.asgi import App


class _Embedded(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Whoever starts it also decides when it stops."""
        return nullcontext()


class UvicornServer:
    def __init__(
        self,
        app: App,
        *,
        host: str,
        port: int,
        tls: ssl.SSLContext | None = None,
        access_log: Callable[[str], None] | None = None,
    ) -> None:
        self.host, self.port = host, port
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=75,
            log_level="info" if access_log else "warning",
            access_log=bool(access_log),
        )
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
