"""`llamphouse check`: a line for each finding. It runs no tool and stores no conversation."""

import asyncio
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from llamphouse.tools.toolbox import Toolbox
from llamphouse.wire.strict_json import Json
from llamphouse_server.app.loading import load
from llamphouse_server.cli.options import add_workspace, require_folder
from llamphouse_server.cli.terminal import guard_output
from llamphouse_server.cli.tools_file import add_tools, load_tools
from llamphouse_server.domain.agents import Declared, default_agent
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.engine import Engine
from llamphouse_server.models import calling
from llamphouse_server.models.interface import Prompt, SilentListener
from llamphouse_server.models.model import Model
from llamphouse_server.workspace import Workspace

ANSWER_SECONDS = 60


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("app", nargs="?", metavar="APP", help="FILE.py or MODULE[:NAME]")
    add_workspace(parser)
    add_tools(parser)


def main(arguments: Namespace) -> int:
    guard_output()
    check, tools = Check(), []
    if arguments.tools:
        with check.step("tools"):
            tools = Toolbox(load_tools(arguments.tools)).declarations
            check.say("ok", f"tools: {', '.join(tool['name'] for tool in tools)}")
    workspace, programs = Workspace(arguments.workspace), []
    if arguments.app:
        with check.step("app"):
            app = load(arguments.app).app
            if arguments.workspace != ".":
                app.use_workspace(arguments.workspace)
            workspace, programs = next(iter(app.workspaces.values())), app.programs()
            check.say("ok", f"app: {arguments.app} loads")
    with check.step("workspace"):
        asyncio.run(check.workspace(workspace, programs, tools))
    return int(check.failed)


class Check:
    def __init__(self) -> None:
        self.failed = False

    def say(self, verdict: str, finding: str) -> None:
        print(f"{verdict:<5}{' '.join(finding.split())}")

    @contextmanager
    def step(self, subject: str) -> Iterator[None]:
        """A fault is a finding, and the steps after it still run."""
        try:
            yield
        except Fault as fault:
            self.failed = True
            self.say("FAIL", f"{subject}: {fault}")

    async def workspace(
        self, workspace: Workspace, programs: list[Declared], tools: list[Json]
    ) -> None:
        require_folder(workspace.folder)
        engine = await workspace.open_engine("observer", programs)
        try:
            self.say("ok", "workspace: the config, the agent files and the database load")
            for model, offered in (await self._agents(engine, tools)).items():
                with self.step(f"model {model.id}"):
                    await _try(model, list(offered.values()))
                    self.say("ok", f"model {model.id}: it answers")
        finally:
            await engine.close()

    async def _agents(self, engine: Engine, tools: list[Json]) -> dict[Model, dict[str, ToolSpec]]:
        """Check each agent. Gives the models in use, each with the tools that it is offered."""
        roster = engine.roster.with_app(Fields({"tools": tools}, "--tools"))
        agents = list(roster.agents.values())
        uses: dict[str, tuple[Model, dict[str, ToolSpec]]] = {}
        for agent in agents:
            # Where each agent names its model, the built-in agent need not have one.
            if agent == default_agent() and len(agents) > 1 and not _has_default_model(engine):
                continue
            with self.step(f"agent {agent.id}"):
                setup = await roster.setup(Caller(), agent.id)
                # An agent of another kind may well call no model of ours.
                calls_model = agent.kind == "model" or agent.model
                for model in engine.catalog.chain(agent.model) if calls_model else ():
                    uses.setdefault(model.id, (model, {}))[1].update(setup.tools)
                self.say(
                    "ok", f"agent {agent.id}: its tools are {', '.join(setup.tools) or 'none'}"
                )
                for warning in setup.terms.warnings:
                    remedy = "; give its file to --tools" if "not available" in warning else ""
                    self.say("warn", warning + remedy)
        return dict(uses.values())


def _has_default_model(engine: Engine) -> bool:
    try:
        engine.catalog.chain(None)
    except BadConfig as fault:
        return not str(fault).startswith("no model is set")
    return True


async def _try(model: Model, tools: list[ToolSpec]) -> None:
    """Ask the model itself, as a run would hide its failure behind a fallback."""
    prompt = Prompt("", [Message("user", "Say OK.")], tools)
    try:
        await asyncio.wait_for(calling.ask(model, prompt, SilentListener()), ANSWER_SECONDS)
    except TimeoutError:
        raise Fault(f"no answer in {ANSWER_SECONDS} s; check its address and its load") from None
