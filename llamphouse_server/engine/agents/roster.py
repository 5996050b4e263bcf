"""The agents that a caller can use: the operator's, and those that its app brings."""

import copy
from collections.abc import Iterable
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.access import confinement
from llamphouse_server.domain.agents import DEFAULT, Declared, default_agent, read_agent
from llamphouse_server.domain.errors import BadConfig, NotFound
from llamphouse_server.domain.fields import Fields, nearest
from llamphouse_server.domain.limits import Limits
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Overrides
from llamphouse_server.domain.tools import ToolSpec, read_tool
from llamphouse_server.engine.agents.app_secrets import AppSecrets
from llamphouse_server.engine.agents.setup import Setup, Terms
from llamphouse_server.engine.hosts.toolsets import Offer, Toolsets
from llamphouse_server.engine.loop import team
from llamphouse_server.models.catalog import Catalog

NO_OVERRIDES = Overrides()


class Roster:
    """A roster never changes, so an agent's setup is resolved again only if the host's tools do."""

    def __init__(
        self, agents: Iterable[Declared], catalog: Catalog, toolsets: Toolsets, limits: Limits
    ) -> None:
        self.agents = {agent.id: agent for agent in agents}
        # An application of Python agents has only those that it names.
        if not any(agent.code for agent in self.agents.values()):
            self.agents.setdefault(DEFAULT, default_agent())
        self._operators = list(self.agents)
        self.tools: dict[str, ToolSpec] = {}
        self._catalog, self._toolsets, self._limits = catalog, toolsets, limits
        self._app: Json | None = None
        self._secrets = AppSecrets()  # Shared with the rosters that are made from this one.
        self._setups: dict[str, tuple[list[Offer], Setup]] = {}

    def with_app(self, app: Fields, remote: Caller | None = None) -> "Roster":
        """This roster, with the `tools` and `agents` of an app. `remote` is held to its own."""
        tools = [read_tool(entry) for entry in app.children("tools")]
        _refuse_twins(app, "tools", [spec.name for spec in tools])
        agents, storable = [], []
        for entry in app.children("agents"):
            if remote:
                confinement.check_entry(entry, remote)
            entry = self._secrets.restore(entry)
            agents.append(read_agent(entry))
            storable.append(self._secrets.withhold(entry.values))
        _refuse_twins(app, "agents", [agent.id for agent in agents])
        roster = copy.copy(self)
        roster.agents = self.agents | {agent.id: agent for agent in agents}
        roster.tools = {spec.name: spec for spec in tools}
        # A remote caller's agents are never offered the host's tools, whatever they list.
        confined = [agent.id for agent in agents] if remote else app.strings("confined") or []
        roster._app = {"tools": app.values.get("tools"), "agents": storable, "confined": confined}
        roster._setups = {}
        for agent in agents if remote else ():
            patterns = [g.pattern for g in agent.grants if not any(map(g.covers, roster.tools))]
            hosts = filter(self._toolsets.know, patterns)
            confinement.check_agent(agent, hosts, self._catalog.offers, self._limits)
        return roster

    def usable(self, caller: Caller) -> list[Declared]:
        return [agent for agent in self.agents.values() if caller.may_use(agent.id)]

    def choose(self, caller: Caller, id: str | None) -> str:
        """The agent that a request means. It need not exist: its threads outlive it."""
        if id is None:
            usable = [id for id in self._operators if caller.may_use(id)]
            id = usable[0] if usable and DEFAULT not in usable else DEFAULT
        caller.check(id)
        return id

    def agent(self, caller: Caller, id: str) -> Declared:
        caller.check(id)
        if id not in self.agents:
            known = [agent.id for agent in self.usable(caller)]
            raise NotFound(f"there is no agent '{id[:100]}'; {nearest(id, known)}")
        return self.agents[id]

    async def setup(self, caller: Caller, id: str, overrides: Overrides | None = None) -> Setup:
        agent = self.agent(caller, id)
        wanted = () if self._is_confined(agent) else self._toolsets.wanted_by(agent)
        offers = [await self._toolsets[name].offer(agent, caller.owner) for name in wanted]
        if overrides:
            return self._resolve(agent, offers, overrides)
        if id not in self._setups or self._setups[id][0] != offers:
            self._setups[id] = offers, self._resolve(agent, offers, NO_OVERRIDES)
        return self._setups[id][1]

    def warnings(self, agent: Declared) -> list[str]:
        """What can be told without starting or asking anything."""
        found, source = self._own_warnings(agent), self._toolsets.sources.get("tool_files")
        patterns = () if self._is_confined(agent) else (grant.pattern for grant in agent.grants)
        if source and any(map(source.knows, patterns)):
            files: Any = self._toolsets["tool_files"]
            found += files.warnings(agent)
        return found

    def _is_confined(self, agent: Declared) -> bool:
        return self._app is not None and agent.id in self._app["confined"]

    def _own_warnings(self, agent: Declared) -> list[str]:
        # Lampson's SDK knows the first of these by its wording.
        missing = [
            f"tool '{grant.pattern}' is not available: no Lampson tool, and none of the app's,"
            " has that name"
            for grant in agent.grants
            if grant.pattern != "*"
            and not (any(map(grant.covers, self.tools)) or self._toolsets.know(grant.pattern))
        ]
        absent = [
            f"there is no agent '{other}' for it to call; {nearest(other, self.agents)}"
            for other in (*agent.delegates, *agent.handover)
            if other not in self.agents
        ]
        return [f"agent '{agent.id}': {text}" for text in (*missing, *absent, *agent.remarks)]

    def _resolve(self, agent: Declared, offers: list[Offer], given: Overrides) -> Setup:
        kind = "model" if given.as_model else agent.kind
        warnings = self._own_warnings(agent) + [text for offer in offers for text in offer.warnings]
        tools = [
            *(_gated(agent, spec) for offer in offers for spec in offer.tools),
            *team.tools(agent, self.agents),
            *self._apps_tools(agent, warnings),  # Later, since an app's tool may take any name.
            *given.tools,
        ]
        instructions = agent.instructions if given.instructions is None else given.instructions
        # A Python agent's loop adds the toolsets' prompts itself.
        offered = [offer.prompt for offer in offers if kind != "python"]
        parts = [instructions, *offered, given.more_instructions]
        prompts = {
            model.id: "\n\n".join(filter(None, (model.system_prompt, *parts)))
            for model in (
                self._catalog.chain(given.model or agent.model) if kind == "model" else ()
            )
        }
        leads = kind == "python" or agent.delegates or agent.handover
        return Setup(
            Terms(
                agent=agent.id,
                prompts=prompts or {given.model or "": "\n\n".join(filter(None, parts))},
                tools=tuple({spec.name: spec for spec in tools}.values()),
                settings=agent.settings | (given.settings or {}),
                strict=agent.permission == "strict",
                steps=agent.steps or self._limits.steps,
                budget_tokens=min(
                    filter(None, (agent.budget_tokens, given.budget_tokens)), default=0
                ),
                budget_seconds=agent.budget_seconds,
                warnings=[] if given.as_model else warnings,
                kind=kind,
                endings=agent.endings,
                last_messages=given.last_messages,
                app=self._app if leads else None,
                allowance=given.allowance,
            )
        )

    def _apps_tools(self, agent: Declared, warnings: list[str]) -> Iterable[ToolSpec]:
        handlers = {other.id: other.endings.get("no_tool") for other in self.agents.values()}
        for name, spec in self.tools.items():
            grants = [grant for grant in agent.grants if grant.covers(name)]
            if {"call": name} in handlers.values():
                yield from [spec] * (handlers[agent.id] == {"call": name})
            elif any(grant.paths is not None for grant in grants):
                raise BadConfig(
                    f"agent '{agent.id}': 'paths' cannot confine '{name}', which is the app's own"
                    " code; remove 'paths', and check the path in the function"
                )
            elif grants:
                yield _gated(agent, spec)
            elif not agent.code and not any(
                (agent.id in (other.id, *other.delegates, *other.handover))
                for other in self.agents.values()
                if other.delegates or other.handover
            ):
                warnings.append(
                    f"agent '{agent.id}' does not list the app's tool '{name}', so it cannot use"
                    " it; add it to the agent's 'tools'"
                )


def _gated(agent: Declared, spec: ToolSpec) -> ToolSpec:
    """An agent can ask for more approval than a tool does, but can waive only the host's."""
    wishes = {grant.approve for grant in agent.grants if grant.covers(spec.name)}
    if "ask" in wishes:
        return spec._replace(approval="always")
    if spec.source != "app" and ("auto" in wishes or agent.permission == "yolo"):
        return spec._replace(approval="never")
    return spec


def _refuse_twins(app: Fields, key: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            app.refuse(key, f"has '{name}' twice; give each its own name")
        seen.add(name)
