"""Server mode: the native API, over pooled connections on the SDK's background loop."""

import asyncio
import json
import re
from contextlib import suppress
from urllib.parse import quote, urlencode

from llamphouse.background import shared_loop
from llamphouse.errors import LampsonError
from llamphouse.transports.interface import Lost, Sink, encode, refusal_in
from llamphouse.wire import sse
from llamphouse.wire.client import HttpClient, HttpError, Response
from llamphouse.wire.routes import ROUTES
from llamphouse.wire.strict_json import Json
from llamphouse.wire.urls import parse_url

# Several missed heartbeats.
SILENCE_SECONDS = 60
LARGEST_REPLY = 2**31
GATEWAY_STATUSES = (502, 503, 504)


class HttpTransport:
    _loop: asyncio.AbstractEventLoop | None

    def __init__(self, url: str, key: str | None) -> None:
        parse_url(url)
        base = url.strip().rstrip("/").removesuffix("/v1")
        self._base = f"{base}/v1" if re.search(r"[^/]/w/[^/]+$", base) else f"{base}/w/default/v1"
        self._headers = {"Content-Type": "application/json"}
        if key:
            if not re.fullmatch(r"[ -~]+", key.strip()):
                raise ValueError("key must be the text that `llamphouse key add` showed")
            self._headers["Authorization"] = f"Bearer {key.strip()}"
        self._closed = False
        self.forked()

    def send(self, op: str, body: Json, app: Json, sink: Sink) -> None:
        route = ROUTES[op]
        fields = body | app if route.with_app else dict(body)
        url = self._base + re.sub(r"{(\w+)}", lambda m: _quoted(fields.pop(m[1])), route.path)
        content = encode(fields).encode() if route.method == "POST" else b""
        if fields and not content:
            url += "?" + urlencode(fields, errors="surrogatepass")
        self._loop = shared_loop("http")
        self._loop.call_soon_threadsafe(self._start, op, url, content, sink)

    def forked(self) -> None:
        self._client = HttpClient()
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = None

    def close(self) -> None:
        self._closed = True
        if self._loop:
            self._loop.call_soon_threadsafe(self._client.close)

    def _start(self, op: str, url: str, content: bytes, sink: Sink) -> None:
        task = asyncio.create_task(self._exchange(op, url, content, sink))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _exchange(self, op: str, url: str, content: bytes, sink: Sink) -> None:
        route, last = ROUTES[op], None
        try:
            if not self._closed:
                async with await self._client.send(
                    *(route.method, url, self._headers, content),
                    timeout=SILENCE_SECONDS,
                    replayable=route.repeatable,
                ) as response:
                    streamed = route.streams and response.status == 200
                    last = await (_relay(response, sink) if streamed else _reply(response))
        except HttpError as error:
            last = Lost(f"cannot reach the server: {error}", sent=error.sent)
        except (ValueError, LookupError, TypeError):
            last = LampsonError("the reply is not llamphouse's; check the url", code="protocol")
        if last is None or (self._closed and isinstance(last, Lost)):
            last = LampsonError("the client was closed", code="closed")
        sink(last)


def _quoted(id: object) -> str:
    return quote(str(id), safe="", errors="surrogatepass") or "-"


async def _relay(response: Response, sink: Sink) -> Json | LampsonError | Lost:
    """Pass on each event but the last, which is returned."""
    if "text/event-stream" not in response.headers.get("content-type", ""):
        raise ValueError
    decoder = sse.Decoder()
    while data := await response.read():
        for frame in map(json.loads, decoder.feed(data)):
            refusal = refusal_in(frame)
            if refusal or frame["kind"] == "done":
                response.release()
                return refusal or frame
            sink(frame)
    return Lost("the server ended the stream early", sent=True)


async def _reply(response: Response) -> Json | LampsonError | Lost:
    status, body = response.status, await response.body(LARGEST_REPLY)
    if status < 300:
        return dict(json.loads(body))
    with suppress(ValueError, LookupError, TypeError):
        if refusal := refusal_in(json.loads(body) | {"status": status}):
            return refusal
    message = f"HTTP {status} from something other than llamphouse; check the url and any proxy"
    if status in GATEWAY_STATUSES:
        return Lost(message, sent=True)
    return LampsonError(message, status, "protocol")
