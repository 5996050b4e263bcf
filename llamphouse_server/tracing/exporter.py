"""Sending spans to a collector. No run waits for it, and what it does not take is dropped."""

import asyncio
import logging
import zlib
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

from llamphouse.wire import strict_json
from llamphouse.wire.client import HttpClient, HttpError
from llamphouse.wire.strict_json import Json
from llamphouse_server.tracing import otlp
from llamphouse_server.tracing.settings import Collector

KEPT_BYTES = 8 * 2**20
BATCH_BYTES = 2**20
GATHER_SECONDS = 0.5
LONGEST_PAUSE = 30
PARTING_SECONDS = 1
PASSING = (429, 502, 503, 504)

log = logging.getLogger("llamphouse")


class Exporter:
    def __init__(self, collector: Collector, resource: Mapping[str, str]) -> None:
        self._collector, self._resource, self._http = collector, resource, HttpClient()
        self._headers = collector.headers | {"Content-Type": "application/json"}
        if collector.gzip:
            self._headers["Content-Encoding"] = "gzip"
        self._waiting: deque[bytes] = deque()
        self._size = 0
        self._problem: str | None = None
        self._more, self._closing = asyncio.Event(), asyncio.Event()
        self._sending = asyncio.create_task(self._send_all())

    def add(self, span: Json) -> None:
        self._waiting.append(strict_json.encode(span))
        self._size += len(self._waiting[-1])
        while self._size > KEPT_BYTES:
            self._size -= len(self._waiting.popleft())
        self._more.set()

    async def close(self) -> None:
        self._closing.set()
        self._more.set()
        await asyncio.wait([self._sending], timeout=PARTING_SECONDS)
        self._sending.cancel()
        self._http.close()

    async def _send_all(self) -> None:
        while not self._closing.is_set() or self._waiting:
            await self._more.wait()
            await self._pause(GATHER_SECONDS)
            while self._waiting:
                body, pause = self._next_body(), GATHER_SECONDS
                while not await self._send(body):
                    if self._closing.is_set():
                        return
                    await self._pause(pause := min(pause * 2, LONGEST_PAUSE))
                if self._size < BATCH_BYTES:
                    break
            if not (self._waiting or self._closing.is_set()):
                self._more.clear()

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), seconds)

    def _next_body(self) -> bytes:
        batch, rest = [], self._size - BATCH_BYTES
        while self._waiting and self._size > rest:
            batch.append(self._waiting.popleft())
            self._size -= len(batch[-1])
        body = otlp.request(self._resource, batch)
        return zlib.compress(body, 1, wbits=31) if self._collector.gzip else body

    async def _send(self, body: bytes) -> bool:
        """False if it is worth sending again."""
        url, _, timeout, _ = self._collector
        try:
            async with (
                asyncio.timeout(timeout),
                await self._http.send("POST", url, self._headers, body, replayable=True) as reply,
            ):
                await reply.body(BATCH_BYTES)
        except (HttpError, TimeoutError) as error:
            self._report(str(error).rstrip(".") or "it does not answer")
            return False
        self._report(f"it answers HTTP {reply.status}" if reply.status >= 300 else None)
        return reply.status not in PASSING

    def _report(self, problem: str | None) -> None:
        if problem and not self._problem:
            log.warning("spans may be lost, as the trace collector takes none: %s", problem)
        self._problem = problem
