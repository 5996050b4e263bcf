"""A raw client, and what it says in each protocol. A new protocol adds its line to `WIRES`."""

import asyncio
import json
from collections.abc import Callable
from typing import NamedTuple

from llamphouse.wire.http11 import LAST_CHUNK


class Wire(NamedTuple):
    path: str
    body: Callable[[str], object]  # Of a streamed request with this text.
    token: bytes  # Occurs once for each piece of text.
    finished: bytes  # Occurs only in a stream that ended well.
    headers: tuple[str, ...] = ()  # Each as `Name: value`.


WIRES = {
    "native": Wire(
        "/w/default/v1/messages/stream",
        lambda text: {"text": text},
        b'"kind":"delta"',
        b'"stopped":"done"',
    ),
}


class Caller:
    """One kept-alive connection."""

    @classmethod
    async def connect(cls, target):
        caller = cls()
        caller._key = target.key
        caller._reader, caller._writer = await asyncio.open_connection("127.0.0.1", target.port)
        return caller

    def send(self, method, path, body=None, headers=()):
        more = "".join(f"{header}\r\n" for header in headers)
        content = "" if body is None else json.dumps(body)
        self._writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self._key}\r\n"
            f"{more}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
            f"{content}".encode()
        )

    async def first_event(self):
        await self._head()
        return await self._reader.readuntil(b"\n\n")

    async def whole_stream(self):
        await self._head()
        return await self._reader.readuntil(b"\r\n" + LAST_CHUNK)

    def close(self):
        self._writer.close()

    async def _head(self):
        head = await self._reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
