"""The class that a Python agent derives from, and that agent as the engine holds it."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared, read_agent
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import LOCAL, Caller
from llamphouse_server.engine.python.config import BaseConfigStore, BaseParam, checked
from llamphouse_server.store import records
from llamphouse_server.store.interface import Database, acting_for

if TYPE_CHECKING:
    from llamphouse_server.engine.hosts.functions import Functions
    from llamphouse_server.engine.python.context import Context

# Stored values are the operator's, and hold for every owner's runs.
_RECORD = LOCAL, "agent_config"


class Rejected(Fault):
    """Raise this from `run()` to decline the task. The caller is shown its text."""

    status, code = 422, "rejected"


class Agent:
    """Override `run`. As it stands, it answers with the built-in model loop.

    Every attribute may be set on the class or on the instance.
    """

    id: str = ""
    name: str = ""
    description: str | None = None
    version: str | None = None
    skills: Sequence[Any] | None = None
    model: Any = None  # A name, an `openai` client, or a client and its name for the model.
    temperature: float | None = None
    top_p: float | None = None
    instructions: str | None = None
    tools: Sequence[Any] | None = None  # Names of the host's tools, schemas and functions.

    config: Sequence[BaseParam] = ()
    triggers: Sequence[Any] = ()
    # After a crash a durable agent's `run()` is replayed from its journal. Any other fails.
    durable: bool = False
    max_steps: int | None = None
    budget_tokens: int | None = None
    budget_seconds: float | None = None

    def __init__(
        self,
        id: str | None = None,
        name: str | None = None,
        description: str | None = None,
        version: str | None = None,
        skills: Sequence[Any] | None = None,
        model: Any = None,
        temperature: float | None = None,
        top_p: float | None = None,
        instructions: str | None = None,
        tools: Sequence[Any] | None = None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key != "self"}
        vars(self).update({key: value for key, value in given.items() if value is not None})
        self._fill_in()

    async def run(self, context: "Context") -> Any:
        """Without `async`, it runs in a thread of its own."""
        await context.ask_model()

    async def on_startup(self) -> None:
        """Called once, before the first run."""

    async def on_shutdown(self) -> None:
        """Called once, when the application stops."""

    async def set_config(self, app: Any, values: Json) -> None:
        """Store values for its parameters in the `LLAMPHouse` that serves it, replacing all."""
        if not app.served:
            await app.start()
        for engine in {served.engine for served in app.served.values()}:
            await engine.roster.agent(Caller(), self.id).code.set_config(engine.database, values)

    def _fill_in(self) -> None:
        if not self.name:
            self.name = self.id
        if self.instructions is None:
            self.instructions = self.description


class Program:
    """`config_store` keeps the agent's config in place of the database."""

    def __init__(self, agent: Agent, config_store: BaseConfigStore | None = None) -> None:
        if not isinstance(agent, Agent):
            raise BadConfig(f"'agents' takes instances of Agent, such as MyAgent(id=…): {agent!r}")
        agent._fill_in()  # A subclass need not have called `__init__`.
        self.agent, self._store = agent, config_store
        self.durable = agent.durable or getattr(agent.run, "__func__", None) is Agent.run

    def declare(self) -> Declared:
        agent, source = self.agent, type(self.agent).__name__
        names = ("description", "instructions", "temperature", "top_p")
        entry = {name: getattr(agent, name) for name in (*names, "budget_tokens", "budget_seconds")}
        entry |= {
            "id": agent.id or None,
            "steps": agent.max_steps,
            "model": agent.model if isinstance(agent.model, str) else None,
            # Its model loop has the app's tools, and those of the host that it names.
            "tools": ["*", *(name for name in agent.tools or () if isinstance(name, str))],
        }
        fields = Fields(entry, source, error=BadConfig)
        params = agent.config
        if not (isinstance(params, Sequence) and all(isinstance(p, BaseParam) for p in params)):
            fields.refuse("config", "must be a list of parameters, such as NumberParam(…)")
        if len({param.key for param in params}) < len(params):
            fields.refuse("config", "has one key twice; give each parameter its own")
        return read_agent(fields)._replace(code=self)

    @cached_property
    def functions(self) -> "Functions":
        from llamphouse_server.engine.hosts.functions import Functions

        return Functions(filter(callable, self.agent.tools or ()), "code")

    def describe_config(self) -> list[Json]:
        return [param.serialize() for param in self.agent.config]

    async def stored_config(self, database: Database) -> Json:
        """Every parameter's value. One stored for an older declaration counts if it still fits."""
        agent = self.agent
        if not agent.config:
            return {}
        if self._store:
            stored = await asyncio.to_thread(self._store.resolve_config, agent.id)
        else:
            with acting_for(LOCAL):  # The operator's config holds for every owner.
                stored = await database.peek(lambda tx: records.get(tx, *_RECORD, agent.id) or {})
        values = ((param, stored.get(param.key, param.default)) for param in agent.config)
        return {p.key: p.default if p.problem_with(value) else value for p, value in values}

    async def set_config(self, database: Database, values: Json) -> Json:
        """Store `values` in place of all earlier ones, and give the config as it then is."""
        id, values = self.agent.id, checked(self.agent, values)
        if self._store:
            await asyncio.to_thread(self._store.update_defaults, id, values)
        else:
            with acting_for(LOCAL):
                await database.write(lambda tx: records.put(tx, *_RECORD, id, values))
        return await self.stored_config(database)

    async def config(self, database: Database, overrides: Json) -> Json:
        """The values for one run."""
        overrides = overrides and checked(self.agent, overrides)
        return await self.stored_config(database) | overrides
