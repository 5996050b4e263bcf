"""Who is asking. Everything stored belongs to one owner, and is invisible to all others."""

from typing import NamedTuple

from llamphouse_server.domain.errors import Forbidden

LOCAL = "local"
MEMBER = "user:"  # Begins the name of an owner that only its own signed-in user can be.


class Caller(NamedTuple):
    owner: str = LOCAL
    key: str | None = None  # The id of the API key, where one was shown.
    agents: frozenset[str] | None = None  # None allows every agent.
    callbacks: tuple[str, ...] = ()  # The server may call these addresses, and those below them.
    operator: bool = False  # May approve what the host itself would do, and change its config.

    def may_use(self, agent: str) -> bool:
        return self.agents is None or agent in self.agents

    def check(self, agent: str) -> None:
        if not self.may_use(agent):
            allowed = ", ".join(sorted(self.agents or ()))
            raise Forbidden(f"this key may not use the agent '{agent}', only: {allowed}")


class Key(NamedTuple):
    id: str
    owner: str
    name: str
    token_hash: str
    secret: str  # Signs what the server sends to the key's app.
    agents: list[str] | None
    callbacks: list[str]
    per_minute: int
    created_at: float
    operator: bool = False

    @property
    def caller(self) -> Caller:
        agents = None if self.agents is None else frozenset(self.agents)
        return Caller(self.owner, self.id, agents, tuple(self.callbacks), bool(self.operator))
