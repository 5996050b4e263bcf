"""A way to one server, whatever the transport."""

import asyncio
from collections.abc import Mapping
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc.peer import Lost, OnCancel, Peer

NO_HEADERS: Mapping[str, str] = {}
# A server that is still opening may not understand a cancellation.
OPENING = ("initialize", "server/discover")


class Refused(Lost):
    """The server is there, but took no notice of the request."""

    def __init__(self, why: str, status: int) -> None:
        super().__init__(why, sent=False)
        self.status = status


class Link:
    peer: Peer
    version: str | None = None  # The protocol's, as far as it is known.
    has_headers = False

    @property
    def usable(self) -> bool:
        return not self.peer.ended

    @property
    def log(self) -> str:
        return ""

    async def request(self, method: str, params: Json, headers: Mapping[str, str]) -> Any:
        """Raises RpcError or Lost."""
        return await self.peer.request(method, params, self._on_cancel(method))

    async def notify(self, method: str, params: Json) -> None:
        self.peer.notify(method, params)

    def _on_cancel(self, method: str) -> OnCancel:
        if method in OPENING:
            return None
        return lambda id: self.peer.notify("notifications/cancelled", {"requestId": id})

    async def listen(self, begun: asyncio.Event) -> None:
        """Take what a legacy server says unasked, where that needs a stream of its own."""

    async def close(self) -> None:
        self.peer.end("it was shut down")
