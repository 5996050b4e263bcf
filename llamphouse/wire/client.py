"""A pooled HTTP/1.1 client for asyncio. It follows no redirect."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Self

from llamphouse.wire.connection import Connection, HttpError, HttpTimeout, Sink
from llamphouse.wire.headers import encode_headers, header_dict
from llamphouse.wire.http11 import ResponseHead
from llamphouse.wire.urls import Origin, Url, parse_url, proxy_for

__all__ = ["HttpClient", "HttpError", "HttpTimeout", "Response"]

_NEXT_ADDRESS_SECONDS = 3.0

Resolver = Callable[[Origin], Awaitable[Sequence[str]]]


class Response:
    """Use it in `async with`: leaving the block pools or closes its connection."""

    def __init__(self, connection: Connection, head: ResponseHead) -> None:
        self.status = head.status
        self._raw_headers = head.headers
        self._origin = connection.origin
        self._connection: Connection | None = connection

    @cached_property
    def headers(self) -> dict[str, str]:
        return header_dict(self._raw_headers)

    async def read(self) -> bytes:
        """All of the body that has arrived, waiting for some if need be. Empty at the end."""
        return await self._held().read()

    async def pour(self, sink: Sink) -> None:
        """Give `sink` what each `read` would, the moment it arrives, with no task woken for it."""
        await self._held().pour(sink)

    async def body(self, limit: int) -> bytes:
        pieces, size = [], 0
        while piece := await self.read():
            pieces.append(piece)
            size += len(piece)
            if size > limit:
                raise HttpError(f"The answer of {self._origin} is over the limit of {limit} bytes.")
        return b"".join(pieces)

    def release(self) -> None:
        """Read no further. The connection is kept if the body ends within a moment."""
        self._let_go(wait=True)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._let_go(wait=False)

    def _held(self) -> Connection:
        if not self._connection:
            raise RuntimeError("This response has been released.")
        return self._connection

    def _let_go(self, *, wait: bool) -> None:
        if connection := self._connection:
            self._connection = None
            connection.release(wait=wait)


class HttpClient:
    """With `resolve`, it connects only to the addresses that this gives, also through a proxy."""

    def __init__(self, resolve: Resolver | None = None) -> None:
        self._resolve = resolve
        self._loop: asyncio.AbstractEventLoop | None = None
        self._open: set[Connection] = set()
        self._idle: dict[Origin, dict[Connection, None]] = {}

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        *,
        connect_timeout: float = 10.0,
        timeout: float = 600.0,
        replayable: bool = False,
    ) -> Response:
        """Send a request and wait for the head of its response.

        `timeout` bounds that wait, and each read. A `replayable` request is sent once more if it
        dies unanswered on a connection that had been idle.
        """
        try:
            address = parse_url(url)
        except ValueError as error:
            raise HttpError(str(error), sent=False) from None
        fields = _header_lines(method, address, headers, body)
        reused = self._take_idle(address.origin, replayable)
        sent = False
        while True:
            connection = reused or await self._connect(address.origin, connect_timeout, sent)
            target, proxy_fields = address.target, b""
            if connection.proxy and address.origin.scheme == "http":
                target = b"http://" + address.authority + target
                proxy_fields = _proxy_lines(connection.proxy)
            head = b"%b %b HTTP/1.1\r\n%b%b\r\n" % (method.encode(), target, fields, proxy_fields)
            try:
                return Response(connection, await connection.request(method, head + body, timeout))
            except BaseException as error:
                connection.close()
                stale = reused and type(error) is HttpError and not connection.answered
                if not (stale and replayable and self._loop):
                    raise
            reused, sent = None, True

    def close(self) -> None:
        """Close every connection. Requests under way fail."""
        self._loop = None
        for connection in list(self._open):
            connection.close()

    def _take_idle(self, origin: Origin, replayable: bool) -> Connection | None:
        if (loop := asyncio.get_running_loop()) is not self._loop:
            # Connections made by an earlier asyncio.run(), or before a fork, are not ours to touch.
            self._loop, self._open, self._idle = loop, set(), {}
        while idle := self._idle.get(origin):
            connection, _ = idle.popitem()
            if replayable or connection.is_surely_open():
                return connection
            connection.close()
        return None

    def _keep(self, connection: Connection) -> None:
        if connection in self._open:
            self._idle.setdefault(connection.origin, {})[connection] = None
        else:
            connection.close()

    def _forget(self, connection: Connection) -> None:
        self._open.discard(connection)
        idle = self._idle.get(connection.origin, {})
        idle.pop(connection, None)
        if not idle:
            self._idle.pop(connection.origin, None)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.set_alpn_protocols(["http/1.1"])
        return context

    async def _connect(self, origin: Origin, timeout: float, sent: bool) -> Connection:
        route = str(origin)
        try:
            if proxy := proxy_for(origin):
                route += f" through the proxy {proxy.origin}"
            async with asyncio.timeout(timeout):
                connection = await self._reach(origin, proxy, timeout)
        except TimeoutError:
            raise HttpTimeout(f"Could not connect to {route} in {timeout:g} s.", sent) from None
        except ssl.SSLCertVerificationError as error:
            raise HttpError(
                f"The certificate of {route} is not trusted: {error.verify_message.rstrip('.')}. "
                "If its authority is your own, name that authority's file in SSL_CERT_FILE.",
                sent,
            ) from error
        except (OSError, ValueError, HttpError) as error:
            raise HttpError(f"Could not connect to {route}: {_cause(error)}.", sent) from error
        if not self._loop:
            connection.close()
            raise HttpError(f"The client was closed while it connected to {route}.", sent)
        self._open.add(connection)
        return connection

    async def _reach(self, origin: Origin, proxy: Url | None, timeout: float) -> Connection:
        *firsts, last = await self._resolve(origin) if self._resolve else [origin.host]
        for host in firsts:
            with suppress(OSError, HttpError):
                async with asyncio.timeout(_NEXT_ADDRESS_SECONDS):
                    return await self._dial(origin, host, proxy, timeout)
        return await self._dial(origin, last, proxy, timeout)

    async def _dial(
        self, origin: Origin, host: str, proxy: Url | None, timeout: float
    ) -> Connection:
        loop, goal = asyncio.get_running_loop(), origin._replace(host=host)
        peer = proxy.origin if proxy else goal
        secure = peer.scheme == "https"
        # A name may have an IPv6 address that swallows packets. uvloop cannot race addresses.
        can_race = isinstance(loop, asyncio.BaseEventLoop) and not peer.ip
        racing: dict[str, Any] = {"happy_eyeballs_delay": 0.25} if can_race else {}
        _, connection = await loop.create_connection(
            lambda: Connection(origin, proxy, self._keep, self._forget),
            peer.host,
            peer.port,
            ssl=self._tls if secure else None,
            server_hostname=(peer if proxy else origin).host if secure else None,
            **racing,
        )
        # Given a plain request, a proxy would look the name up again.
        if not proxy or (origin.scheme == "http" and not self._resolve):
            return connection
        try:
            to = str(goal).encode()
            ask = b"CONNECT %b HTTP/1.1\r\nhost: %b\r\n%b\r\n" % (to, to, _proxy_lines(proxy))
            status, _ = await connection.request("CONNECT", ask, timeout)
            if status >= 300:
                raise HttpError(f"the proxy answered {status}")
            await connection.enter_tunnel(self._tls if origin.scheme == "https" else None)
        except BaseException:
            connection.close()
            raise
        return connection


def _header_lines(method: str, url: Url, headers: Mapping[str, str], body: bytes) -> bytes:
    lines = _given_lines(url, tuple(headers.items()))
    has_body = body or method not in ("GET", "HEAD")
    return lines + b"content-length: %d\r\n" % len(body) if has_body else lines


@lru_cache(32)  # A model is sent the same ones with each request.
def _given_lines(url: Url, headers: tuple[tuple[str, str], ...]) -> bytes:
    fields = {b"host": url.authority, b"user-agent": b"llamphouse", b"accept-encoding": b"identity"}
    if url.credentials:
        fields[b"authorization"] = url.credentials
    try:
        for name, value in headers:
            if not value.isascii():
                raise ValueError(f"The {name.lower()} header holds a character that is not ASCII.")
            fields[name.lower().encode()] = value.encode()
        for framing in (b"transfer-encoding", b"content-length"):
            fields.pop(framing, None)
        return encode_headers(fields.items())
    except ValueError as error:
        raise HttpError(f"Nothing was sent to {url.origin}. {error}", sent=False) from None


def _proxy_lines(proxy: Url) -> bytes:
    return b"proxy-authorization: %b\r\n" % proxy.credentials if proxy.credentials else b""


def _cause(error: Exception) -> str:
    # asyncio words a refusal as "Connect call failed", once for each address of a name.
    if isinstance(error, ConnectionRefusedError) or "Connect call failed" in str(error):
        return "nothing is listening there, or it is out of reach"
    return str(error).rstrip(".") or "the connection was closed"
