"""What the built-in toolsets share: typed functions, had only by the agents that list them."""

from collections.abc import Callable, Iterable

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared, Grant
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.messages import Image
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.hosts.functions import Functions
from llamphouse_server.engine.hosts.toolsets import Offer
from llamphouse_server.engine.outcomes import Outcome


class BuiltIns:
    """Each function returns a text, or an `Outcome` if it has more to say."""

    def __init__(self, functions: Iterable[Callable[..., object]], source: str) -> None:
        self._functions = Functions(functions, source)

    async def offer(self, agent: Declared, owner: str) -> Offer:
        specs = self._functions.specs.values()
        return Offer(tuple(self.fit(agent, spec) for spec in specs if grants_of(agent, spec.name)))

    def fit(self, agent: Declared, spec: ToolSpec) -> ToolSpec:
        """The tool as this agent has it."""
        refuse_paths(agent, spec.name)
        return spec

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        outcome = await self._functions.call(run, spec, request)
        if not isinstance(fields := outcome.value, dict):
            return outcome
        return Outcome(**fields)._replace(images=tuple(Image(**each) for each in fields["images"]))

    async def close(self) -> None:
        """A call's processes end with the call."""


def grants_of(agent: Declared, name: str) -> list[Grant]:
    return [grant for grant in agent.grants if grant.pattern != "*" and grant.covers(name)]


def refuse_paths(agent: Declared, name: str) -> None:
    if any(grant.paths is not None for grant in grants_of(agent, name)):
        raise BadConfig(
            f"agent '{agent.id}': 'paths' cannot confine '{name}'; remove it. It works on read,"
            " ls, find, grep, edit and write"
        )
