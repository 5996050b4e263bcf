"""Streamable HTTP: each request is a POST, answered by a document or a stream."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from llamphouse.wire import sse
from llamphouse.wire.client import HttpError, Response
from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc import mcp, messages
from llamphouse_server.rpc.mcp import SESSION
from llamphouse_server.rpc.messages import Id, RpcError
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.tools.mcp import remote
from llamphouse_server.tools.mcp.remote import STREAM, Remote

SHORTEST_PAUSE = 0.05


class Events(sse.Decoder):
    """Also keeps what a reconnection needs."""

    def __init__(self, last_id: str = "", retry: float = 1.0) -> None:
        super().__init__()
        self.last_id = self._coming_id = last_id
        self.retry = retry

    def split_lines(self, data: bytes) -> list[bytes]:
        lines = super().split_lines(data)
        for line in lines:
            if not line:
                self.last_id = self._coming_id
            elif line.startswith(b"id:"):
                self._coming_id = line[3:].strip().decode(errors="replace")
            elif line.startswith(b"retry:") and line[6:].strip().isdigit():
                self.retry = min(int(line[6:24]) / 1000, 60)
        return lines


class Streamable(Remote):
    has_headers = True
    _forgotten = False  # The server no longer knows the session.

    @property
    def usable(self) -> bool:
        return not self._forgotten

    async def request(self, method: str, params: Json, headers: Mapping[str, str]) -> Any:
        if self.version == mcp.MODERN:
            headers = {"mcp-method": method, **headers}
        # To a modern server the closed stream says that the request is cancelled.
        on_cancel = None if self.version == mcp.MODERN else self._on_cancel(method)
        with self.peer.expecting(on_cancel) as (id, result):
            async with await self._post(messages.request(id, method, params), headers) as response:
                if method == "initialize" and SESSION in response.headers:
                    self._headers[SESSION] = response.headers[SESSION]
                if not remote.is_stream(response):
                    return await self._document(response, id)
                events = await self._read(response, Events(), result)
            while not result.done():
                if self.version == mcp.MODERN or not events.last_id:
                    raise Lost("its stream ended before the result")
                events = await self._reopen(events, result)
            return result.result()

    async def listen(self, begun: asyncio.Event) -> None:
        never, events = asyncio.get_running_loop().create_future(), Events(retry=0)
        with suppress(Lost):  # A server need not offer this stream.
            while True:
                events = await self._reopen(events, never, begun.set)
                events.retry = max(events.retry, 1)

    async def close(self) -> None:
        """Requests under way go on, each to its own end."""
        await super().close()
        if SESSION in self._headers and not self._forgotten:
            with suppress(Lost, TimeoutError):
                async with asyncio.timeout(remote.PARTING_SECONDS):
                    (await self._send("DELETE", {})).release()

    async def _send(self, method: str, headers: dict[str, str], body: bytes = b"") -> Response:
        if self.version:
            headers["mcp-protocol-version"] = self.version
        return await super()._send(method, headers, body)

    async def _document(self, response: Response, id: Id) -> Any:
        try:
            message = messages.decode(await response.body(sse.MAX_EVENT))
        except HttpError as error:
            raise Lost(str(error).rstrip(".")) from None
        except RpcError:
            message = messages.Response(None, None, None)
        if not isinstance(message, messages.Response):
            raise remote.failure(response.status)
        # The specification says 404, but many servers say 400.
        if response.status in (400, 404) and SESSION in self._headers:
            self._forgotten = True
        elif message.error and (message.id == id or message.error.code == mcp.UNSUPPORTED_VERSION):
            if response.status in (200, 400, 404):
                raise message.error
        elif message.id == id and response.status == 200:
            return message.result
        raise remote.failure(response.status, str(message.error or ""))

    async def _read(self, response: Response, events: Events, until: asyncio.Future[Any]) -> Events:
        try:
            with suppress(HttpError):  # A broken stream is one that has ended.
                while not until.done() and (data := await response.read()):
                    for event in events.feed(data):
                        self._take(event)
        except ValueError as error:
            raise Lost(str(error).rstrip(".")) from None
        response.release()
        return events

    async def _reopen(
        self, events: Events, until: asyncio.Future[Any], on_open: Callable[[], None] = lambda: None
    ) -> Events:
        """This only asks for the rest of a stream, so no call is repeated."""
        if events.last_id or events.retry:
            await asyncio.sleep(max(events.retry, SHORTEST_PAUSE))
        place = {"last-event-id": events.last_id} if events.last_id else {}
        try:
            response = await self._send("GET", {"accept": STREAM, **place})
        except Lost as error:
            raise Lost(f"its stream broke before the result. {error}") from None
        async with response:
            if not remote.is_stream(response):
                raise Lost(f"its stream broke, and HTTP {response.status} refused the rest")
            on_open()
            return await self._read(response, Events(events.last_id, events.retry), until)
