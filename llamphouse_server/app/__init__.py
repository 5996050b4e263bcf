"""The server as an ASGI application: the one place that wires engines to faces."""

import asyncio
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from llamphouse_server.access import keyless
from llamphouse_server.access.gate import Gate
from llamphouse_server.api import native
from llamphouse_server.api.site import DEFAULT_WORKSPACE, Served, Site, plain_error
from llamphouse_server.app import options
from llamphouse_server.app.adapters import mount as mount_adapters
from llamphouse_server.app.life import Life, hooks
from llamphouse_server.app.workers import BaseWorker, DistributedWorker, InMemoryQueue, redis_of
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, Fault, Unavailable
from llamphouse_server.engine.agents.run_rate import RunRate
from llamphouse_server.engine.workers.worker import Role
from llamphouse_server.http.asgi import App, Receive, Scope, Send
from llamphouse_server.http.cors import Cors
from llamphouse_server.http.messages import json_response
from llamphouse_server.serving import USUAL, Listening, serve
from llamphouse_server.tools.registry import tool_file_names
from llamphouse_server.workspace import Workspace
from llamphouse_server.workspace.assembly import Extras

if TYPE_CHECKING:
    from llamphouse_server.access.authenticators import BaseAuth
    from llamphouse_server.engine.python.agent import Agent
    from llamphouse_server.engine.python.config import BaseConfigStore
    from llamphouse_server.engine.retention.policy import RetentionPolicy
    from llamphouse_server.knowledge.retrieval import Retrieval
    from llamphouse_server.store.memory import InMemoryDataStore
    from llamphouse_server.store.postgres.url import PostgresDataStore
    from llamphouse_server.tracing.own_spans import InMemoryTracingStore

Folder = str | os.PathLike[str]


class LLAMPHouse:
    """Run it with `ignite()`, `llamphouse serve` or any ASGI server, or mount it in another app.

    `workspace` is a folder, or several by name, of which the first is also `default`.
    """

    # A list while a command loads the application's file.
    ignited: ClassVar[list[tuple["LLAMPHouse", Listening]] | None] = None

    def __init__(
        self,
        agents: Iterable["Agent"] | None = None,
        assistants: Iterable["Agent"] | None = None,
        adapters: Iterable[Any] | None = None,
        authenticator: "BaseAuth | None" = None,
        worker: BaseWorker | None = None,
        event_queue_class: object = None,
        data_store: "InMemoryDataStore | PostgresDataStore | None" = None,
        run_queue: InMemoryQueue | None = None,
        config_store: "BaseConfigStore | None" = None,
        retention_policy: "RetentionPolicy | None" = None,
        exclude_spans: Iterable[str] | None = None,
        tracing_store: "InMemoryTracingStore | None" = None,
        compass: bool = True,
        *,
        workspace: Folder | Mapping[str, Folder] = ".",
        public: bool = False,
        cors: Iterable[str] = (),
        public_url: str | None = None,
        trusted_proxies: Iterable[str] = (),
        knowledge: "Retrieval | None" = None,
    ) -> None:
        if isinstance(worker, DistributedWorker):
            data_store, run_queue = data_store or worker.data_store, run_queue or worker.run_queue
        options.check_parts(authenticator, worker, event_queue_class, data_store, config_store)
        self.agents = options.read_agents(agents, assistants)
        self.authenticator, self.worker, self.config_store = authenticator, worker, config_store
        if config_store:
            config_store.init(self.agents)
        self.data_store = data_store
        self.run_queue = options.instance("run_queue", run_queue or InMemoryQueue(), InMemoryQueue)
        self.exclude_spans = options.listed("exclude_spans", exclude_spans)
        options.check_upkeep(retention_policy, self.exclude_spans, tracing_store)
        self.retention_policy, self.tracing_store = retention_policy, tracing_store
        self.knowledge = knowledge
        self.redis = redis_of(self.run_queue, event_queue_class)
        self.role: Role = "server"
        self.served: dict[str, Served] = {}
        self._site = Site(self.served)
        native.mount(self._site)
        mount_adapters(
            self._site, None if adapters is None else options.listed("adapters", adapters), compass
        )
        for agent in self.agents:
            for trigger in options.read_triggers(agent):
                trigger.mount(self._site, agent.id)
        self.public, self._origins = False, frozenset[str]()
        self.use_workspace(workspace)
        self.expose(public, cors, public_url, trusted_proxies)
        self._life: Life | None = None
        self._stopped = False

    def use_workspace(self, workspace: Folder | Mapping[str, Folder]) -> None:
        folders = workspace if isinstance(workspace, Mapping) else {DEFAULT_WORKSPACE: workspace}
        if not folders:
            raise BadConfig("workspace must name at least one folder")
        postgres = options.postgres_in(self.data_store)
        self.in_memory = self.data_store is not None and not postgres
        self.workspaces = {
            name: Workspace(path, self.in_memory, postgres) for name, path in folders.items()
        }

    def expose(
        self, public: bool, cors: Iterable[str], url: str | None, proxies: Iterable[str]
    ) -> None:
        """Adds to what is set already, as the options of `llamphouse serve` do."""
        if public and self.authenticator:
            raise BadConfig("public serves everyone, and the authenticator does not; keep one")
        site, self.public = self._site, self.public or public
        guarded = Cors(site, [*self._origins, *options.listed("cors", cors)])
        self._origins = guarded.origins
        self._app: App = guarded if guarded.origins else site
        site.public_url = options.read_public_url(url) if url else site.public_url
        site.trusted_proxies = {*site.trusted_proxies, *options.read_proxies(proxies)}

    @property
    def fastapi(self) -> "LLAMPHouse":
        """The ASGI application, which is this object itself."""
        return self

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise AttributeError(
                f"LLAMPHouse has no '{name}'. It is a plain ASGI app, and so is its .fastapi: for"
                " routes of your own use adapters=[ASGIAdapter(your_app, '/prefix')], and for"
                " middleware mount it in your FastAPI app"
            )

    def ignite(
        self,
        host: str = USUAL.host,
        port: int = USUAL.port,
        reload: bool = False,
        ws: str = "auto",
        timeout_graceful_shutdown: float = USUAL.grace,
    ) -> None:
        """Serve until Ctrl-C or SIGTERM."""
        if ws not in ("auto", "none"):
            raise BadConfig(f"ws='{ws}' cannot apply: streams are server-sent events; leave it out")
        listening = Listening(host, port, grace=timeout_graceful_shutdown, reload=reload)
        if self.ignited is not None:
            self.ignited.append((self, listening))
            return
        try:
            serve(self, listening)
        except Fault as fault:
            sys.exit(f"llamphouse: {fault}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif self._stopped:
            refusal = plain_error(Unavailable("the server is stopping; send the request again"))
            await json_response(refusal, Unavailable.status)(scope, receive, send)
        else:
            try:
                await self.start()  # A mounted application is told of no start-up.
            except Fault as fault:
                await json_response(plain_error(fault), 500)(scope, receive, send)
            else:
                await self._app(scope, receive, send)

    async def start(self) -> None:
        """Call the start-up hooks, open the workspaces, and go on with their unfinished runs."""
        if not self._life or self._life.task.done():
            self._life, self._stopped = Life(self._open), False
        if not self._life.ready.done():
            await asyncio.shield(self._life.ready)

    async def drain(self, grace: float) -> None:
        """Take no more work, and hand on the runs that have not ended after `grace` seconds."""
        await asyncio.gather(*(each.engine.drain(grace) for each in set(self.served.values())))

    async def stop(self) -> None:
        self._stopped = True
        if self._life and not self._life.task.done():
            await self._life.end()

    async def _open(self, stack: AsyncExitStack) -> None:
        if self.role == "observer" and self.in_memory:
            raise BadConfig(
                "with --no-workers other processes do the runs, and they cannot reach an"
                " InMemoryDataStore; leave data_store out"
            )
        for agent in self.agents:
            around = hooks(f"the agent '{agent.id}'", agent, "on_startup", "on_shutdown")
            await stack.enter_async_context(around)
        if self.worker and self.role != "observer":
            await stack.enter_async_context(hooks("the worker", self.worker, "start", "stop"))
        for mounted in self._site.mounted.values() if self.role != "local" else ():
            await mounted.lifespan.startup()
            stack.push_async_callback(mounted.lifespan.shutdown)
        for name, workspace in self.workspaces.items():
            engine = await workspace.open_engine(self.role, self.programs(), self._extras())
            stack.push_async_callback(engine.close)
            stack.callback(self.served.clear)
            if self.role == "observer":
                engine.keep_watch()
            if self.knowledge is not None:
                from llamphouse_server.knowledge.toolset import knowledge_of

                knowledge_of(engine).use(self.knowledge)
            if self._announces(workspace):
                await stack.enter_async_context(keyless.announced(engine.database, workspace.state))
            gate = Gate(
                engine.database, engine.limits, self.public, self._origins, self.authenticator
            )
            self.served[name] = Served(engine, gate)
            self.served.setdefault(DEFAULT_WORKSPACE, self.served[name])

    def _extras(self) -> Extras:
        worker, rate = self.worker or BaseWorker(), self.run_queue.rate_limit
        return Extras(
            *(worker.concurrency, worker.time_out, RunRate(*rate) if rate else None, self.redis),
            *(self.retention_policy, self.exclude_spans, self.tracing_store),
        )

    def _announces(self, workspace: Workspace) -> bool:
        """Only tool files ask. A server that has none need not write to any disk."""
        if self.public or self.authenticator or self.role == "local":
            return False
        return os.access(workspace.state, os.W_OK) or bool(tool_file_names(workspace.folder))

    def programs(self) -> list[Declared]:
        if not self.agents:
            return []
        from llamphouse_server.engine.python.agent import Program

        return [Program(agent, self.config_store).declare() for agent in self.agents]

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        for phase, action in (("startup", self.start), ("shutdown", self.stop)):
            await receive()
            try:
                await action()
            except Fault as fault:
                await send({"type": f"lifespan.{phase}.failed", "message": str(fault)})
                return
            await send({"type": f"lifespan.{phase}.complete"})
