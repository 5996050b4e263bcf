"""An agent with MCP servers, whose model makes the calls that a test names."""

import os
import sys
from pathlib import Path

from llamphouse.testing import call
from tests.stage import Server

HERE = Path(__file__).parent
SDK_STDIO = {"command": sys.executable, "args": [str(HERE / "sdk_server.py")]}


def odd(*habits, **entry):
    args = [str(HERE / "odd_server.py"), *(habits or ["odd"])]
    return {"command": sys.executable, "args": args, "trusted": True} | entry


def sdk_http(folder, port=0):
    argv = [sys.executable, *SDK_STDIO["args"], str(port)]
    return Server(argv, os.environ, folder / "sdk.log")


class Rig:
    def __init__(self, stage, servers, tools=("mcp__*",)):
        stage.write("config.json", {"mcpServers": servers})
        stage.write("agents/default.agent.json", {"tools": list(tools)})
        stage.model.default = "Done."
        self.stage, self.model, self.lampson = stage, stage.model, stage.client()

    def call(self, tool, /, **args):
        """What the model is told."""
        self.model.script(call(tool, args))
        assert self.lampson.ask("Go.")["stopped"] == "done"
        return self.model.requests[-1].results[0]

    def offer(self):
        """The names that the model is offered, and the run's warnings."""
        events = list(self.lampson.stream("Hello."))
        warnings = [event["data"] for event in events if event["kind"] == "warning"]
        return self.model.requests[-1].tools, warnings

    def noted(self, word):
        log = self.stage.folder / "odd.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [line.removeprefix(word).strip() for line in lines if line.startswith(word)]
