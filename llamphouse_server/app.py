"""The server as an ASGI application: the one place that wires engines to faces."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from llamphouse_server.access.gate import Gate
from llamphouse_server.api import native
from llamphouse_server.api.site import DEFAULT_WORKSPACE, Served, Site, plain_error
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import Fault
from llamphouse_server.http.asgi import App, Receive, Scope, Send
from llamphouse_server.http.cors import Cors
from llamphouse_server.http.messages import json_response
from llamphouse_server.workspace import Workspace

if TYPE_CHECKING:
    from llamphouse_server.engine.python.agent import Agent

Folder = str | os.PathLike[str]

FACES = ("assistants", "chat", "responses", "a2a", "mcp")


def _mount(face: str, site: Site, prefix: str) -> None:
    import_module(f"llamphouse_server.api.{face}").mount(site, prefix)


class LLAMPHouse:
    """Run it with `llamphouse serve` or any ASGI server, or mount it in another application.

    `workspace` is a folder, or several by name, of which the first is also `default`.
    """

    def __init__(
        self,
        agents: Iterable["Agent"] = (),
        *,
        workspace: Folder | Mapping[str, Folder] = ".",
        public: bool = False,
        cors: Iterable[str] = (),
    ) -> None:
        folders = workspace if isinstance(workspace, Mapping) else {DEFAULT_WORKSPACE: workspace}
        self.workspaces = {name: Workspace(folder) for name, folder in folders.items()}
        self.agents, self.public = list(agents), public
        self.served: dict[str, Served] = {}
        self._site = Site(self.served)
        native.mount(self._site)
        # The first workspace has the other protocols at the root, and every one under its name.
        for prefix in ("", "/w/{workspace}/api"):
            self._site.unmounted += [partial(_mount, face, self._site, prefix) for face in FACES]
        guarded = Cors(self._site, cors)
        self._origins = guarded.origins
        self._app: App = guarded if guarded.origins else self._site
        self._opening: asyncio.Task[None] | None = None
        self._keeper: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            try:
                await self.start()  # A mounted application is told of no start-up.
            except Fault as fault:
                await json_response(plain_error(fault), 500)(scope, receive, send)
            else:
                await self._app(scope, receive, send)

    def ignite(self, host: str = "127.0.0.1", port: int = 8000) -> None:
        from llamphouse_server.serving import Listening, serve

        serve(self, Listening(host, port))

    async def start(self) -> None:
        """Open the workspaces, and go on with their unfinished runs."""
        self._opening = self._opening or asyncio.create_task(self._open())
        if not (self._opening.done() and self.served):
            await asyncio.shield(self._opening)

    async def drain(self, grace: float) -> None:
        """Take no more work, and hand on the runs that have not ended after `grace` seconds."""
        await asyncio.gather(*(each.engine.drain(grace) for each in set(self.served.values())))

    async def stop(self) -> None:
        served = set(self.served.values())
        self.served.clear()
        self._opening = None
        if self._keeper and self._keeper is not asyncio.current_task():
            self._keeper.cancel()
        await asyncio.gather(*(each.engine.close() for each in served))

    async def _open(self) -> None:
        try:
            for name, workspace in self.workspaces.items():
                engine = await workspace.open_engine("server", self._programs())
                gate = Gate(engine.database, self.public, self._origins)
                self.served[name] = Served(engine, gate)
                self.served.setdefault(DEFAULT_WORKSPACE, self.served[name])
        except BaseException:
            await self.stop()
            raise
        self._keeper = asyncio.create_task(self._stop_with_loop())

    def _programs(self) -> list[Declared]:
        if not self.agents:
            return []
        from llamphouse_server.engine.python.agent import Program

        return [Program(agent).declare() for agent in self.agents]

    async def _stop_with_loop(self) -> None:
        """Nor is a mounted application told of a shutdown, but its tasks are cancelled."""
        try:
            await asyncio.Event().wait()
        finally:
            await self.stop()

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        for phase, action in (("startup", self.start), ("shutdown", self.stop)):
            await receive()
            try:
                await action()
            except Fault as fault:
                await send({"type": f"lifespan.{phase}.failed", "message": str(fault)})
                return
            await send({"type": f"lifespan.{phase}.complete"})
