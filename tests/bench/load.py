"""A raw client, and many of them at once. A new protocol adds its line to `WIRES`."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from llamphouse.wire.http11 import LAST_CHUNK
from tests.bench import wires
from tests.bench.fake_model import TOKENS


class Wire(NamedTuple):
    request: Callable[[str], tuple]  # Its path, body and headers, for this text.
    finished: bytes  # Occurs only in a stream that ended well.


DONE, COMPLETED = b'"stopped":"done"', b"event: response.completed"
WIRES = {
    "native": Wire(wires.native, DONE),
    "assistants": Wire(wires.assistants, b"thread.run.completed"),
    "chat": Wire(wires.chat, b'_reason":"stop"'),
    "responses": Wire(wires.responses, COMPLETED),
    "responses-background": Wire(partial(wires.responses, background=True), COMPLETED),
    "responses-unstored": Wire(partial(wires.responses, store=False), COMPLETED),
    "a2a": Wire(wires.a2a, b"STATE_COMPLETED"),
    "mcp": Wire(wires.mcp, DONE),
    "mcp-legacy": Wire(wires.legacy_mcp, DONE),
}


async def runs_a_second(target, wire, callers, each):
    async def keep_asking():
        with closing(await Caller.connect(target)) as caller:
            for _ in range(each):
                caller.send("POST", *wire.request("Hello"))
                stream = await caller.whole_stream()
                # Some wires join pieces of text, and some repeat the whole answer.
                answers, rest = divmod(stream.count(b"word "), TOKENS)
                assert answers and not rest and wire.finished in stream, stream

    began = time.perf_counter()
    await asyncio.gather(*(keep_asking() for _ in range(callers)))
    return callers * each / (time.perf_counter() - began)


class Caller:
    """One kept-alive connection."""

    @classmethod
    async def connect(cls, target):
        caller = cls()
        caller._key = target.key
        caller._reader, caller._writer = await asyncio.open_connection("127.0.0.1", target.port)
        return caller

    def send(self, method, path, body=None, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        more = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        content = "" if body is None else json.dumps(body)
        self._writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self._key}\r\n"
            f"{more}Content-Length: {len(content)}\r\n\r\n"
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
