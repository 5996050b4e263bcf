"""An `openai` client of the app's as the way to a model: it sends the bytes that we read."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from llamphouse.wire.client import HttpClient, HttpError, HttpTimeout
from llamphouse.wire.connection import Sink
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.models.model import Model, Provider
from llamphouse_server.models.providers import IDLE_SECONDS

T = TypeVar("T")


def model_of(client: Any, id: str, name: str, redact: Callable[[str], str]) -> Model:
    try:
        import openai
    except ImportError:
        raise BadConfig("a client as the model needs the library 'openai'; install it") from None
    if not isinstance(client, openai.OpenAI | openai.AsyncOpenAI):
        raise BadConfig(
            f"a model is a name, an openai client or (client, name), not {type(client).__name__}"
        )
    address = urlsplit(str(client.base_url))
    # The client has its own retries.
    provider = Provider(
        "client", "openai-chat", address, "", {}, "", IDLE_SECONDS, 0, "the client's api_key"
    )
    return Model(id, name, provider, cast(HttpClient, _Sender(client, openai)), redact, {}, {})


class _Sender:
    """Stands in for `HttpClient`. The address, the key and the headers are the client's."""

    def __init__(self, client: Any, openai: Any) -> None:
        self._client, self._openai = client, openai

    async def send(
        self, method: str, url: str, headers: object, body: bytes, *, timeout: float, **_: object
    ) -> "_Response":
        return await _within(timeout, self._open(body, timeout))

    async def _open(self, body: bytes, timeout: float) -> "_Response":
        rest = json.loads(body)
        named = {key: rest.pop(key) for key in ("model", "messages", "stream")}
        create = self._client.chat.completions.with_streaming_response.create
        opening, response = create(**named, extra_body=rest), _Response(timeout)
        try:
            if isinstance(self._client, self._openai.AsyncOpenAI):
                chunks = (await response.enter_async_context(opening)).iter_bytes()
                response.push_async_callback(chunks.aclose)
                response.next = lambda: anext(chunks, b"")
            else:
                opened = await asyncio.to_thread(opening.__enter__)
                response.callback(opened.close)
                chunks = opened.iter_bytes()
                response.next = lambda: asyncio.to_thread(next, chunks, b"")
        except self._openai.APIStatusError as refusal:
            response.status, response.headers = refusal.status_code, dict(refusal.response.headers)
            left = [b"", refusal.response.content]
            response.next = lambda: asyncio.sleep(0, left.pop())
        except self._openai.OpenAIError as error:
            raise HttpError(str(error)) from None
        return response


class _Response(AsyncExitStack):
    status = 200
    headers: Mapping[str, str] = {}
    next: Callable[[], Any]

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self._timeout = timeout

    async def pour(self, sink: Sink) -> None:
        seconds: float | None = self._timeout
        while seconds:
            piece = await _within(seconds, self._read())
            wanted = sink(piece)
            seconds = wanted if piece else None

    async def _read(self) -> bytes:
        try:
            return bytes(await self.next())
        except Exception as error:  # Of whichever HTTP library the client was given.
            raise HttpError(f"{type(error).__name__}: {error}") from None

    def release(self) -> None:
        """Leaving the `async with` block does it."""


async def _within(seconds: float, work: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        raise HttpTimeout("the client timed out") from None
