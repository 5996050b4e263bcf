"""A way to one server, and the plainest one: a child's stdio."""

import asyncio
from collections.abc import Mapping
from typing import Any, Self

from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc.child import Child
from llamphouse_server.rpc.messages import Id
from llamphouse_server.rpc.peer import Answer, Lost, Notice, Peer
from llamphouse_server.tools import processes
from llamphouse_server.tools.mcp.config import Config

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
        return await self.peer.request(method, params, None if method in OPENING else self.cancel)

    async def notify(self, method: str, params: Json) -> None:
        self.peer.notify(method, params)

    def cancel(self, id: Id) -> None:
        self.peer.notify("notifications/cancelled", {"requestId": id})

    async def listen(self, begun: asyncio.Event) -> None:
        """Take what a legacy server says unasked, where that needs a stream of its own."""

    async def close(self) -> None:
        self.peer.end("it was shut down")


class Stdio(Link):
    peer: Child

    @classmethod
    async def open(cls, config: Config, answer: Answer, notice: Notice) -> Self:
        try:
            process = await processes.start(config.command, env=config.env, cwd=config.cwd)
        except (OSError, ValueError) as error:
            raise Lost(f"it cannot start ({error}); check its 'command'", sent=False) from None
        link = cls()
        link.peer = Child(process, answer, notice)
        return link

    @property
    def log(self) -> str:
        return self.peer.stderr

    async def close(self) -> None:
        await self.peer.close()
