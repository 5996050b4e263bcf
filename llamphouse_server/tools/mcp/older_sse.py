"""The older HTTP transport: one stream brings every answer, and names where to post."""

import asyncio
from collections.abc import Mapping
from typing import Any

from llamphouse.wire import sse
from llamphouse.wire.client import HttpError, Response
from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc import messages
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.tools.mcp import remote
from llamphouse_server.tools.mcp.remote import STREAM, Remote


class OlderSse(Remote):
    _reading: asyncio.Task[None] | None = None

    async def open(self) -> None:
        response = await self._send("GET", {"accept": STREAM})
        if not remote.is_stream(response):
            response.release()
            raise remote.failure(response.status)
        named = asyncio.Event()
        self._reading = asyncio.create_task(self._read(response, named))
        await named.wait()

    async def request(self, method: str, params: Json, headers: Mapping[str, str]) -> Any:
        with self.peer.expecting(self._on_cancel(method)) as (id, result):
            response = await self._post(messages.request(id, method, params))
            response.release()
            if response.status == 404:
                self.peer.end("it no longer knows the session")
            if response.status >= 300:
                raise remote.failure(response.status)
            return await result

    async def close(self) -> None:
        await super().close()
        self.peer.end("it was shut down")
        if self._reading:
            self._reading.cancel()

    async def _read(self, response: Response, named: asyncio.Event) -> None:
        why, events = "its stream ended", sse.Decoder()
        try:
            async with response:
                while data := await response.read():
                    for event in events.feed(data):
                        if named.is_set():
                            self._take(event)
                        elif self._move_to(event.decode().strip()):
                            named.set()
                        else:
                            raise Lost("it named another origin to post to")
        except (HttpError, Lost, ValueError) as error:
            why = str(error).rstrip(".")
        finally:
            self.peer.end(why)
            named.set()
