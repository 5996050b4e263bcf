"""Requests and responses for ASGI apps, under any server and any mount."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from llamphouse.wire import sse, strict_json
from llamphouse.wire.headers import Headers, header_dict
from llamphouse_server.domain.errors import Invalid, TooLarge
from llamphouse_server.http.asgi import TIMES_UPLOADS, Message, Receive, Scope, Send
from llamphouse_server.http.limits import DEFAULT_LIMITS, ServerLimits

HeaderPairs = Iterable[tuple[str, str]]


class Request:
    def __init__(
        self, scope: Scope, receive: Receive, limits: ServerLimits = DEFAULT_LIMITS
    ) -> None:
        """`limits` time an upload under a server that does not."""
        self.scope = scope
        self.method: str = scope["method"]
        self.path = _below_mount(scope)
        self.headers = header_dict(scope["headers"])
        self.params: dict[str, str] = {}
        self._receive = receive
        self._limits = limits
        self._body: bytes | None = None

    @property
    def client(self) -> str | None:
        address = self.scope.get("client")
        return address[0] if address else None

    @cached_property
    def query(self) -> dict[str, str]:
        """A name that is given twice has its last value."""
        try:
            text = self.scope["query_string"].decode()
            return dict(parse_qsl(text, keep_blank_values=True, errors="strict"))
        except UnicodeDecodeError:
            raise Invalid("The query string must be percent-encoded UTF-8.") from None

    async def body(self, limit: int) -> bytes:
        if self._body is None:
            declared = self.headers.get("content-length", "")
            _check_size(float(declared) if declared.isdecimal() else 0, limit)
            self._body = await self._read(limit)
        _check_size(len(self._body), limit)
        return self._body

    async def json(self, limit: int, depth: int = strict_json.MAX_DEPTH) -> Any:
        body = await self.body(limit)
        try:
            return strict_json.decode(body, depth)
        except ValueError as error:
            cause = error if body else "it is empty"
            raise Invalid(f"The request's body is not valid JSON: {cause}.") from None

    async def _read(self, limit: int) -> bytes:
        limits, clock = self._limits, asyncio.get_running_loop().time
        timed_by_server = TIMES_UPLOADS in (self.scope.get("extensions") or ())
        body, deadline = bytearray(), clock() + limits.body_timeout
        while True:
            try:
                async with asyncio.timeout_at(None if timed_by_server else deadline):
                    message = await self._receive()
            except TimeoutError:
                raise limits.stalled_upload() from None
            if message["type"] != "http.request":
                raise Invalid("The connection ended before the request's body did.")
            piece = message.get("body", b"")
            _check_size(len(body) + len(piece), limit)
            body += piece
            if not message.get("more_body"):
                return bytes(body)
            deadline = clock() + limits.patience(deadline - clock(), len(piece))


def _check_size(size: float, limit: int) -> None:
    if size > limit:
        stated = f"{limit} bytes" if limit % 2**20 else f"{limit // 2**20} MiB"
        raise TooLarge(f"The request's body is over the limit of {stated}. Send less at a time.")


def _below_mount(scope: Scope) -> str:
    """The path as sent, still percent-encoded, less the prefix that the app is mounted at."""
    raw = scope.get("raw_path")
    path: str = raw.decode("latin-1") if raw else quote(scope["path"], safe="/:")
    if root := scope.get("root_path", "").rstrip("/"):
        segments, depth = path.split("/"), root.count("/") + 1
        if unquote("/".join(segments[:depth])) == root:
            return "/" + "/".join(segments[depth:])
    return path


class Response:
    def __init__(
        self,
        body: bytes = b"",
        status: int = 200,
        content_type: str = "text/plain; charset=utf-8",
        headers: HeaderPairs = (),
    ) -> None:
        self.body = body
        self.status = status
        self._headers = _encoded(headers)
        if status not in (204, 304):
            self._headers += [
                (b"content-type", content_type.encode()),
                (b"content-length", b"%d" % len(body)),
                (b"x-content-type-options", b"nosniff"),
            ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(OSError):  # The client has gone.
            await send(_start(self.status, self._headers))
            await send({"type": "http.response.body", "body": self.body})


def json_response(value: object, status: int = 200, headers: HeaderPairs = ()) -> Response:
    return Response(strict_json.encode(value), status, "application/json", headers)


class EventStream:
    """Each chunk is one or more whole frames. The generator is closed however the stream ends."""

    def __init__(
        self,
        chunks: AsyncGenerator[bytes, None],
        heartbeat: float = 15.0,
        headers: HeaderPairs = (),
    ) -> None:
        self._chunks = chunks
        self._heartbeat = heartbeat
        self._headers = [
            *_encoded(headers),
            (b"content-type", b"text/event-stream; charset=utf-8"),
            (b"cache-control", b"no-cache, no-transform"),
            (b"x-accel-buffering", b"no"),
        ]
        self._sending = False
        self._comment: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        self._timer = asyncio.get_running_loop().call_later(self._heartbeat, self._beat)
        # A time-out with no deadline is the way for the watcher to cancel just this block.
        until_gone = asyncio.timeout(None)
        try:
            async with until_gone:
                watcher = asyncio.create_task(_watch(receive, until_gone))
                try:
                    await self._deliver(_start(200, self._headers))
                    if scope["method"] != "HEAD":
                        async for chunk in self._chunks:
                            await self._deliver(_part(chunk))
                finally:
                    watcher.cancel()
                    self._timer.cancel()
                    if self._comment:
                        self._comment.cancel()
                await self._deliver({"type": "http.response.body"})
        except OSError:  # TimeoutError is one. The generator's own errors are not ours to hide.
            if not (self._sending or until_gone.expired()):
                raise
        finally:
            await self._chunks.aclose()

    async def _deliver(self, message: Message) -> None:
        self._sending = True
        await self._send(message)
        self._sending = False

    def _beat(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._heartbeat, self._beat)
        self._comment = self._comment or asyncio.create_task(self._send_comment())

    async def _send_comment(self) -> None:
        if not self._sending:  # Else it could land inside a long event.
            with suppress(OSError):
                await self._send(_part(sse.HEARTBEAT))
        self._comment = None


async def _watch(receive: Receive, until_gone: asyncio.Timeout) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    until_gone.reschedule(0)


def _encoded(headers: HeaderPairs) -> Headers:
    return [(name.lower().encode(), value.encode()) for name, value in headers]


def _start(status: int, headers: Headers) -> Message:
    # Middleware adds to the list in place, and a response may be sent many times.
    return {"type": "http.response.start", "status": status, "headers": headers.copy()}


def _part(body: bytes) -> Message:
    return {"type": "http.response.body", "body": body, "more_body": True}
