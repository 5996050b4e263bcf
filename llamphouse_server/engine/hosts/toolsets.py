"""The host's own tools, as the engine sees them. A set is loaded when first needed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.hosts.relay import Host


class Offer(NamedTuple):
    tools: tuple[ToolSpec, ...] = ()
    prompt: str = ""  # Added to the agent's instructions.
    warnings: tuple[str, ...] = ()


class Toolset(Host, Protocol):
    async def offer(self, agent: Declared, owner: str) -> Offer:
        """What this agent has of the set. Asked for each run, so it should be cached."""

    async def close(self) -> None: ...


class Source(NamedTuple):
    """What can be said of a toolset without loading it."""

    open: Callable[[], Toolset]
    knows: Callable[[str], bool]  # Whether an entry of an agent's `tools` may mean some of its.
    agent_keys: tuple[str, ...] = ()  # An agent that has one of these has its tools.


class Toolsets:
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self._open: dict[str, Toolset] = {}

    def __getitem__(self, name: str) -> Toolset:
        if name not in self._open:
            self._open[name] = self.sources[name].open()
        return self._open[name]

    def know(self, pattern: str) -> bool:
        """A bare `*` means the app's tools: the host's are had only by name."""
        return pattern != "*" and any(source.knows(pattern) for source in self.sources.values())

    def wanted_by(self, agent: Declared) -> Iterable[str]:
        patterns = [grant.pattern for grant in agent.grants if grant.pattern != "*"]
        for name, source in self.sources.items() if patterns or agent.host else ():
            if any(map(source.knows, patterns)) or agent.host.keys() & source.agent_keys:
                yield name

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].close()
