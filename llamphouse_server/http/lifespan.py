"""Telling an ASGI app that its server starts and stops."""

import asyncio
from typing import Any

from llamphouse_server.domain.errors import Fault
from llamphouse_server.http.asgi import App, Message


class Lifespan:
    def __init__(self, app: App) -> None:
        self.state: dict[str, Any] = {}
        self._app = app
        self._events: asyncio.Queue[Message] = asyncio.Queue()
        self._replies: asyncio.Queue[Message | Exception | None] = asyncio.Queue()

    async def startup(self) -> None:
        self._task = asyncio.create_task(self._run())
        await self._announce("startup")

    async def shutdown(self) -> None:
        await self._announce("shutdown")

    async def _announce(self, phase: str) -> None:
        if self._task.done() and self._replies.empty():
            return
        self._events.put_nowait({"type": f"lifespan.{phase}"})
        reply = await self._replies.get()
        if isinstance(reply, Exception):
            # An app that knows no lifespan raises without having taken the event.
            if self._events.empty():
                raise reply
        elif reply and reply["type"].endswith(".failed"):
            raise Fault(reply.get("message") or f"The app's {phase} failed.")

    async def _run(self) -> None:
        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": self.state}
        ending = None
        try:
            await self._app(scope, self._events.get, self._replies.put)
        except Exception as error:
            ending = error
        finally:
            self._replies.put_nowait(ending)
