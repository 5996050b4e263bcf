"""The agents that a caller can use: the operator's, and those that its app brings."""

import json
from collections.abc import Iterable

from llamphouse_server.domain.agents import DEFAULT, Declared, default_agent, read_agent
from llamphouse_server.domain.errors import BadConfig, Forbidden, NotFound
from llamphouse_server.domain.fields import Fields, nearest
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.tools import ToolSpec, read_tool
from llamphouse_server.engine.setup import Setup, Terms
from llamphouse_server.models.catalog import Catalog

BUILT_IN = (
    *("read", "edit", "write", "ls", "find", "grep", "bash", "fetch", "web_search"),
    *("knowledge_search", "search_conversations", "conversation_read"),
)
# These would have the host open a file, start a command or call an address.
HOST_KEYS = ("paths", "knowledge", "tables", "mcpServers", "command", "url", "a2a", "acp")


class Roster:
    """A roster never changes, so each agent's setup is resolved once."""

    def __init__(
        self,
        agents: Iterable[Declared],
        catalog: Catalog,
        limits: Limits,
        tools: Iterable[ToolSpec] = (),
    ) -> None:
        self.agents = {agent.id: agent for agent in agents}
        self.agents.setdefault(DEFAULT, default_agent())
        self.tools = {spec.name: spec for spec in tools}
        self._catalog, self._limits = catalog, limits
        self._setups: dict[str, Setup] = {}

    def with_app(self, app: Fields, remote: Caller | None = None) -> "Roster":
        """This roster, with the `tools` and `agents` of an app. `remote` is held to its own."""
        tools = [read_tool(entry, self._limits.tool_seconds) for entry in app.children("tools")]
        _refuse_twins(app, "tools", [spec.name for spec in tools])
        agents = []
        for entry in app.children("agents"):
            if remote:
                _refuse_host_access(entry, remote)
            agents.append(read_agent(entry))
            if remote:
                self._refuse_operators_things(agents[-1], {spec.name for spec in tools})
        _refuse_twins(app, "agents", [agent.id for agent in agents])
        return Roster([*self.agents.values(), *agents], self._catalog, self._limits, tools)

    def usable(self, caller: Caller) -> list[Declared]:
        return [agent for agent in self.agents.values() if caller.may_use(agent.id)]

    def setup(self, caller: Caller, id: str) -> Setup:
        if id not in self._setups:
            if id not in self.agents:
                known = [agent.id for agent in self.usable(caller)]
                raise NotFound(f"there is no agent '{id}'; {nearest(id, known)}")
            self._setups[id] = self._resolve(self.agents[id])
        return self._setups[id]

    def warnings(self, agent: Declared) -> list[str]:
        # Lampson's SDK knows the first of these by its wording.
        missing = [
            f"tool '{grant.pattern}' is not available: no Lampson tool, and none of the app's,"
            " has that name"
            for grant in agent.grants
            if grant.pattern != "*" and not any(map(grant.covers, self.tools))
        ]
        return [f"agent '{agent.id}': {text}" for text in (*missing, *agent.remarks)]

    def _resolve(self, agent: Declared) -> Setup:
        tools, warnings = [], self.warnings(agent)
        for name, spec in self.tools.items():
            grants = [grant for grant in agent.grants if grant.covers(name)]
            if not grants:
                warnings.append(
                    f"agent '{agent.id}' does not list the app's tool '{name}', so it cannot use"
                    " it; add it to the agent's 'tools'"
                )
                continue
            if any(grant.paths is not None for grant in grants):
                raise BadConfig(
                    f"agent '{agent.id}': 'paths' cannot confine '{name}', which is the app's own"
                    " code; remove 'paths', and check the path in the function"
                )
            asks = any(grant.approve == "ask" for grant in grants)
            tools.append(spec._replace(approval="always") if asks else spec)
        prompts = {
            model.id: "\n\n".join(filter(None, (model.system_prompt, agent.instructions)))
            for model in self._catalog.chain(agent.model)
        }
        return Setup(
            Terms(
                agent.id,
                prompts,
                tuple(tools),
                agent.settings,
                agent.permission == "strict",
                agent.steps or self._limits.steps,
                agent.budget_tokens,
                agent.budget_seconds,
                warnings,
            )
        )

    def _refuse_operators_things(self, agent: Declared, own_tools: set[str]) -> None:
        if not self._catalog.offers(agent.model):
            raise _only_in_a_file(f"a model that the server does not list ('{agent.model}')")
        if agent.steps and agent.steps > self._limits.steps:
            raise _only_in_a_file(f"more than the server's limit of {self._limits.steps} 'steps'")
        for grant in agent.grants:
            if grant.paths is not None:
                raise _only_in_a_file("'paths'")
            if grant.pattern in BUILT_IN and grant.pattern not in own_tools:
                raise _only_in_a_file(f"the built-in tool '{grant.pattern}'")


def _refuse_host_access(entry: Fields, caller: Caller) -> None:
    if caller.agents is not None:
        raise Forbidden("this key is limited to certain agents, so it may not define its own")
    for key in HOST_KEYS:
        if key in entry.values:
            raise _only_in_a_file(f"'{key}'")
    text = json.dumps(entry.values)
    for source in ("{env:", "{path:"):
        if source in text:
            raise _only_in_a_file(f"'{source}…}}'")


def _only_in_a_file(what: str) -> Forbidden:
    return Forbidden(
        f"an agent that a remote caller defines may not use {what};"
        " the operator can declare it in the workspace's .lampson/agents"
    )


def _refuse_twins(app: Fields, key: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            app.refuse(key, f"has '{name}' twice; give each its own name")
        seen.add(name)
