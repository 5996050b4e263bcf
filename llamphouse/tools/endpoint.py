"""The app's side of a signed tool call, for ASGI, WSGI or any framework's own handler."""

import queue
from collections.abc import Awaitable, Callable, Iterable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from types import CoroutineType
from typing import Any

from llamphouse.tools.seen_calls import SeenCalls
from llamphouse.tools.toolbox import Toolbox, log_failure
from llamphouse.wire import signing, strict_json
from llamphouse.wire.strict_json import Json

MAX_BODY = 32 * 2**20

# Tests and records a call's id in one step: true if the call has been here before.
Seen = Callable[[str], Any]
Answer = tuple[int, Json]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class _Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.answer: Answer = (status, {"error": reason})


_UNSIGNED = "the signature is missing, stale or wrong; check tools_url, tools_secret and the clock"
_TIMED_OUT = "the tool gave no result in time; its outcome is unknown"


class ToolEndpoint:
    """`url` is the address that the server signs, which a proxy may hide from the request."""

    def __init__(self, toolbox: Toolbox, url: str, secret: str) -> None:
        self._toolbox = toolbox
        self._url = url
        self._secret = secret
        self._seen_here = SeenCalls()

    def handle(self, method: str, headers: Any, body: bytes, seen: Seen | None = None) -> Answer:
        """Verify a call and run it. `body` is exactly what was received."""
        try:
            request, created = self._verified(method, headers, body)
            with _checking_repeats():
                repeated = self._ask_seen(request, created, seen)
            if isinstance(repeated, Awaitable):
                if isinstance(repeated, CoroutineType):
                    repeated.close()
                raise TypeError("an async seen= needs the ASGI app; give this one a plain function")
            _refuse_if(repeated)
        except _Refused as refusal:
            return refusal.answer
        outcomes: queue.SimpleQueue[Json] = queue.SimpleQueue()
        cancel = self._toolbox.start(request, outcomes.put)
        try:
            return 200, outcomes.get(timeout=self._toolbox.timeout_of(request))
        except queue.Empty:
            return 504, {"error": _TIMED_OUT}
        finally:
            cancel()

    async def handle_async(
        self, method: str, headers: Any, body: bytes, seen: Seen | None = None
    ) -> Answer:
        """As `handle`. Async tools run on this loop, and are cancelled if this is."""
        import asyncio

        try:
            request, created = self._verified(method, headers, body)
            with _checking_repeats():
                repeated = self._ask_seen(request, created, seen)
                if isinstance(repeated, Awaitable):
                    repeated = await repeated
            _refuse_if(repeated)
        except _Refused as refusal:
            return refusal.answer
        loop = asyncio.get_running_loop()
        outcomes: asyncio.Queue[Json] = asyncio.Queue()
        cancel = self._toolbox.start(
            request, lambda got: loop.call_soon_threadsafe(outcomes.put_nowait, got), loop=loop
        )
        try:
            async with asyncio.timeout(self._toolbox.timeout_of(request)):
                return 200, await outcomes.get()
        except TimeoutError:
            return 504, {"error": _TIMED_OUT}
        finally:
            cancel()

    def _admit(self, method: str, headers: dict[str, str]) -> int | None:
        """Refuse what the headers alone condemn, before any body is held. Gives its length."""
        if not signing.verify_headers(method, self._url, headers, self._secret):
            raise _Refused(401, _UNSIGNED)
        if not (stated := headers.get("content-length")):
            return None
        if not (stated.isascii() and stated.isdigit() and len(stated) < 20):
            raise _Refused(400, "Content-Length is not a number of bytes")
        _limit(int(stated))
        return int(stated)

    def _verified(self, method: str, headers: Any, body: bytes) -> tuple[Json, int]:
        signed = signing.verify_tool_request(method, self._url, headers, body, self._secret)
        if not signed:
            raise _Refused(401, _UNSIGNED)
        try:
            _limit(len(body))
            request = strict_json.decode(body if isinstance(body, str) else bytes(body))
        except (ValueError, TypeError) as error:
            raise _Refused(400, f"the body is not JSON: {error}") from error
        if not isinstance(request, dict):
            raise _Refused(400, "the body must be a JSON object")
        return request, signed["created"]

    def _ask_seen(self, request: Json, created: int, seen: Seen | None) -> Any:
        if request.get("call_id") is None:
            return False
        call_id = str(request["call_id"])
        return self._seen_here.check(call_id, created) if seen is None else seen(call_id)

    def asgi(self, seen: Seen | None = None) -> Callable[[Message, Receive, Send], Awaitable[None]]:
        """An ASGI app that answers on any path."""

        async def app(scope: Message, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan":
                for _ in ("startup", "shutdown"):
                    await send({"type": f"{(await receive())['type']}.complete"})
            elif scope["type"] == "websocket":
                await send({"type": "websocket.close"})
            elif answer := await self._serve(scope, receive, seen):
                body, headers = _rendered(answer)
                raw = [(name.encode(), value.encode()) for name, value in headers]
                with suppress(OSError):  # The caller has left.
                    await send({"type": "http.response.start", "status": answer[0], "headers": raw})
                    await send({"type": "http.response.body", "body": body})

        return app

    async def _serve(self, scope: Message, receive: Receive, seen: Seen | None) -> Answer | None:
        """None if the caller disconnects first."""
        import asyncio

        method, headers = scope["method"], signing.header_values(scope["headers"])
        body = bytearray()
        try:
            self._admit(method, headers)
            more = True
            while more:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body += message.get("body", b"")
                _limit(len(body))
                more = message.get("more_body", False)
        except _Refused as refusal:
            return refusal.answer
        call = asyncio.ensure_future(self.handle_async(method, headers, bytes(body), seen))
        leaving = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((call, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not call.done() and leaving.result()["type"] == "http.disconnect":
                return None
            return await call
        finally:
            call.cancel()
            leaving.cancel()

    def wsgi(self, seen: Seen | None = None) -> Callable[..., Iterable[bytes]]:
        """A WSGI app that answers on any path."""

        def app(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
            method = environ["REQUEST_METHOD"]
            headers = signing.header_values(
                (key.removeprefix("HTTP_").replace("_", "-"), value)
                for key, value in environ.items()
                if key.startswith("HTTP_") or key == "CONTENT_LENGTH"
            )
            try:
                length = self._admit(method, headers)
                if length is None:  # Reading to the end is safe only if the server marks one.
                    length = MAX_BODY + 1 if environ.get("wsgi.input_terminated") else 0
                body = bytearray()
                while len(body) < length and (
                    part := environ["wsgi.input"].read(min(length - len(body), 2**16))
                ):
                    body += part
                _limit(len(body))
                answer = self.handle(method, headers, bytes(body), seen)
            except _Refused as refusal:
                answer = refusal.answer
            content, response_headers = _rendered(answer)
            start_response(f"{answer[0]} {HTTPStatus(answer[0]).phrase}", response_headers)
            return [content]

        return app


def _limit(size: int) -> None:
    if size > MAX_BODY:
        raise _Refused(413, f"the body is over the limit of {MAX_BODY >> 20} MiB")


@contextmanager
def _checking_repeats() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_failure("A tool call was refused because seen= failed", error)
        # The cause stays in the log: this text reaches the model.
        raise _Refused(503, "the call could not be checked for repeats, and did not run") from error


def _refuse_if(repeated: object) -> None:
    if repeated:
        raise _Refused(409, "a call with this call_id has been received before")


def _rendered(answer: Answer) -> tuple[bytes, list[tuple[str, str]]]:
    body = strict_json.encode(answer[1])
    return body, [("content-type", "application/json"), ("content-length", str(len(body)))]
