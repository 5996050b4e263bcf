"""The class that a Python agent derives from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared, read_agent
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields
from llamphouse_server.store.interface import Database

if TYPE_CHECKING:
    from llamphouse_server.engine.python.context import Context


class Agent:
    """Override `run`. As it stands, it answers with the built-in model loop."""

    # After a crash a durable agent's `run()` is replayed from its journal. Any other fails.
    durable: ClassVar[bool] = False

    def __init__(
        self,
        id: str,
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
        self.id, self.name, self.description = id, name or id, description
        self.version, self.skills = version, skills
        self.model, self.temperature, self.top_p = model, temperature, top_p
        self.instructions, self.tools = instructions or description, tools

    async def run(self, context: "Context") -> Any:
        await context.ask_model()


class Program:
    """A Python agent as the engine holds it."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def declare(self) -> Declared:
        agent = self.agent
        names = ("id", "description", "instructions", "model", "temperature", "top_p")
        entry = {name: getattr(agent, name) for name in names}
        # Its model loop has the caller's tools, and those of the host that it names.
        entry["tools"] = ["*", *(name for name in agent.tools or () if isinstance(name, str))]
        declared = read_agent(Fields(entry, type(agent).__name__, error=BadConfig))
        return declared._replace(code=self)

    async def config(self, database: Database, overrides: Json) -> Json:
        return overrides
