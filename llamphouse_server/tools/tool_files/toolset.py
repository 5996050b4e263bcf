"""Tool files, as the engine sees them. Each call reads, hashes and runs one copy of the file."""

import os
from collections.abc import Callable

from llamphouse.errors import ToolError
from llamphouse.wire.strict_json import Json
from llamphouse_server.access import keyless
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.hosts.toolsets import Offer
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.tools.built_in import BuiltIns, grants_of
from llamphouse_server.tools.registry import Premises, tool_file_names, tools_folder
from llamphouse_server.tools.tool_files import sandbox
from llamphouse_server.tools.tool_files.approvals import SYNSEMA, is_synsema, read_tool_file
from llamphouse_server.tools.tool_files.declaration import Declaration

OPEN_SERVER = (
    "it requires the network, where a server of this workspace would take it for the operator;"
    " a person must run `llamphouse key add NAME --owner local --operator`, or stop that server"
)


class ToolFiles:
    def __init__(self, premises: Premises) -> None:
        self.premises = premises
        self._trusting = os.environ.get("LAMPSON_APPROVE_TOOLS") == "1"
        self._loaded: dict[str, tuple[str, BuiltIns]] = {}
        self._names = tool_file_names(premises.folder)

    async def offer(self, agent: Declared, owner: str) -> Offer:
        usable, problems = self._survey(agent)
        specs = list[ToolSpec]()
        for sha256, tools in usable:
            offered = (await tools.offer(agent, owner)).tools
            specs += [spec._replace(options={"sha256": sha256}) for spec in offered]
        return Offer(tuple(specs), warnings=problems)

    def warnings(self, agent: Declared) -> tuple[str, ...]:
        """Those of `offer`, before any run; and the Synsema files that `*` was meant to cover."""
        listed = self._survey(agent)[1]
        if not any(grant.pattern == "*" for grant in agent.grants):
            return listed
        folder = tools_folder(self.premises.folder)
        others = (name for name in self._names if not grants_of(agent, name))
        foreign = (name for name in others if is_synsema(folder, name))
        return (*listed, *(f"agent '{agent.id}': {SYNSEMA.format(name)}" for name in foreign))

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        try:
            sha256, tools = self._load(spec.name)
        except (ToolError, NotFound) as refusal:
            return outcomes.not_run(str(refusal))
        if spec.options != {"sha256": sha256}:
            return outcomes.not_run(f"{spec.name}.py has changed since this run began")
        return await tools.call(run, spec, request)

    async def close(self) -> None:
        """A call's sandbox ends with the call."""

    def _survey(self, agent: Declared) -> tuple[list[tuple[str, BuiltIns]], tuple[str, ...]]:
        usable, problems = [], []
        for name in self._names:
            if grants_of(agent, name):
                try:
                    usable.append(self._load(name))
                except (ToolError, NotFound) as refusal:
                    problems.append(str(refusal))
        if usable and not sandbox.bubblewrap():
            problems.append(sandbox.NO_SANDBOX)
        return usable, tuple(f"agent '{agent.id}': {problem}" for problem in problems)

    def _load(self, name: str) -> tuple[str, BuiltIns]:
        file = read_tool_file(self.premises.folder, self.premises.state, name)
        if not file.declaration:
            raise ToolError(file.problem)
        if file.status != "approved" and not self._trusting:
            why = "is not approved" if file.status == "new" else "has changed since it was approved"
            raise ToolError(f"{name}.py {why}; a person must run `llamphouse tools approve {name}`")
        if name not in self._loaded or self._loaded[name][0] != file.sha256:
            stand_in = self._stand_in(name, file.source, file.declaration)
            self._loaded[name] = file.sha256, BuiltIns([stand_in], "tool_files")
        return self._loaded[name]

    def _stand_in(self, name: str, source: bytes, declared: Declaration) -> Callable[..., object]:
        async def run(**arguments: Json) -> Outcome:
            premises, requires = self.premises, declared.requires
            database = premises.engine.database
            if requires.network and await keyless.is_served(database, premises.state):
                return outcomes.not_run(OPEN_SERVER)
            arguments.get("ctx", {}).pop("options", None)
            return await sandbox.run(premises, name, source, requires, arguments)

        return declared.as_tool(name, run)


open_toolset = ToolFiles
