"""What the two HTTP transports share."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urljoin

from llamphouse.wire import strict_json
from llamphouse.wire.client import HttpClient, HttpError, Response
from llamphouse.wire.strict_json import Json
from llamphouse.wire.urls import parse_url
from llamphouse_server.rpc import messages
from llamphouse_server.rpc.errands import Errands
from llamphouse_server.rpc.messages import RpcError
from llamphouse_server.rpc.peer import Answer, Lost, Notice, Peer
from llamphouse_server.tools.mcp.config import Config
from llamphouse_server.tools.mcp.link import NO_HEADERS, Link, Refused

STREAM = "text/event-stream"
# Calls have time-outs of their own, and a stream of notices may be silent for long.
SILENCE_SECONDS = 86_400.0
PARTING_SECONDS = 1.0


class Remote(Link):
    def __init__(self, config: Config, http: HttpClient, answer: Answer, notice: Notice) -> None:
        self.peer = Peer(lambda message: self._errands.start(self._tell(message)), answer, notice)
        self._url, self._http = config.url, http
        self._headers = {name.lower(): value for name, value in config.headers.items()}
        self._errands = Errands()

    async def notify(self, method: str, params: Json) -> None:
        await self._tell(messages.notification(method, params))

    async def close(self) -> None:
        if self._errands:  # A cancellation may be on its way.
            await asyncio.wait(self._errands, timeout=PARTING_SECONDS)
        self._errands.cancel()

    async def _tell(self, message: Json) -> None:
        with suppress(Lost):
            (await self._post(message)).release()

    async def _post(self, message: Json, headers: Mapping[str, str] = NO_HEADERS) -> Response:
        usual = {"content-type": "application/json", "accept": f"application/json, {STREAM}"}
        return await self._send("POST", {**usual, **headers}, strict_json.encode(message))

    async def _send(self, method: str, headers: dict[str, str], body: bytes = b"") -> Response:
        """Follows one redirect within the origin: many servers add or drop a last slash so."""
        for may_move in (True, False):
            try:
                response = await self._http.send(
                    method, self._url, self._headers | headers, body, timeout=SILENCE_SECONDS
                )
            except HttpError as error:
                raise Lost(str(error).rstrip("."), sent=error.sent) from None
            moved = may_move and response.status in (307, 308)
            if not (moved and self._move_to(response.headers.get("location", ""))):
                break
            response.release()
        return response

    def _move_to(self, address: str) -> bool:
        """Never to another origin, as the headers hold credentials."""
        with suppress(ValueError):
            url = urljoin(self._url, address)
            if parse_url(url).origin == parse_url(self._url).origin:
                self._url = url
                return True
        return False

    def _take(self, event: bytes) -> None:
        with suppress(RpcError):
            self.peer.receive(messages.decode(event))


def is_stream(response: Response) -> bool:
    return response.status == 200 and response.headers.get("content-type", "").startswith(STREAM)


def failure(status: int, said: str = "") -> Lost:
    """A gateway's 5xx may come after the server has acted."""
    why = f"it answered HTTP {status}{f' ({said})' if said else ''}"
    if status in (401, 403):
        return Refused(f"{why}; check the credentials in its 'headers'", status)
    if 300 <= status < 500:
        return Refused(why if status == 429 else f"{why}; check its 'url'", status)
    return Lost(why if status >= 500 else f"{why}, with no result")
