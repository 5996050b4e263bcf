"""The `mcpServers` of a workspace, as tools for the agents that list them."""

import asyncio

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared, Grant
from llamphouse_server.domain.fields import nearest
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.hosts.toolsets import Offer
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.tools.mcp.config import read_config
from llamphouse_server.tools.mcp.server import Server
from llamphouse_server.tools.registry import Premises


class McpTools:
    def __init__(self, servers: list[Server]) -> None:
        self._servers = {server.config.name: server for server in servers}

    async def offer(self, agent: Declared, owner: str) -> Offer:
        grants = [grant for grant in agent.grants if grant.pattern != "*"]
        servers = [
            server
            for server in self._servers.values()
            if any(_reaches(grant, server.prefix) for grant in grants)
        ]
        await asyncio.gather(*(server.refresh() for server in servers))
        there = [tool.spec for up in servers if not up.down for tool in up.tools.values()]
        tools = tuple(spec for spec in there if any(grant.covers(spec.name) for grant in grants))
        warnings = [
            text
            for server in servers
            for text in ([server.down] if server.down else server.remarks)
        ]
        for grant in grants:
            explained = any(server.down and _reaches(grant, server.prefix) for server in servers)
            unmet = not (explained or any(grant.covers(spec.name) for spec in tools))
            if unmet and grant.pattern.startswith("mcp__"):
                known = [spec.name for spec in there] or [
                    f"{server.prefix}*" for server in self._servers.values()
                ]
                warnings.append(
                    f"agent '{agent.id}': no server in 'mcpServers' offers '{grant.pattern}';"
                    f" {nearest(grant.pattern, known)}"
                )
        return Offer(tools, warnings=tuple(warnings))

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        options = spec.options or {}
        if server := self._servers.get(options["server"]):
            return await server.call(options["tool"], request["args"])
        return outcomes.not_run(f"the MCP server '{options['server']}' is no longer configured")

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))


def open_toolset(premises: Premises) -> McpTools:
    entries = premises.config.child("mcpServers")
    servers: dict[str, Server] = {}
    for name in entries.values:
        entry = entries.child(name)
        if not entry.get("disabled", bool):
            config = read_config(name, entry, premises.folder, premises.dot)
            server = Server(config, premises.engine.http)
            if (twin := servers.setdefault(server.prefix, server)) is not server:
                entries.refuse(
                    name, f"and '{twin.config.name}' are both {twin.prefix}*; rename one"
                )
    return McpTools(list(servers.values()))


def _reaches(grant: Grant, prefix: str) -> bool:
    return grant.covers(prefix) or grant.pattern.startswith(prefix)
