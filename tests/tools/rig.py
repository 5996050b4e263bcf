"""An agent whose model makes exactly the calls that a test asks for."""

from contextlib import contextmanager
from pathlib import Path

from llamphouse.testing import ScriptedModel, call
from tests.stage import Stage


class Rig:
    """`agents` maps an id to its tools, or to more of its entry. The first is the usual one."""

    def __init__(self, stage, agents, **options):
        self.stage, self.folder, self.model = stage, stage.folder, stage.model
        for id, entry in agents.items():
            entry = entry if isinstance(entry, dict) else {"tools": entry}
            stage.write(f"agents/{id}.agent.json", entry)
        self.agent, self.warnings = next(iter(agents)), []
        self.model.default = "ok"
        self.client = stage.client(on_warning=None, **options)

    def start(self, tool, /, agent=None, **args):
        self.model.script(call(tool, args))
        return self.client.stream("go", agent=agent or self.agent)

    def __call__(self, tool, /, agent=None, **args):
        """What the model is told, or "asked" if the call waits for approval."""
        events = list(self.start(tool, agent, **args))
        self.warnings = [str(event["data"]) for event in events if event["kind"] == "warning"]
        self.reply = events[-1]["data"]
        if self.reply["stopped"] == "approval":
            return "asked"
        return next(e["data"]["output"] for e in events if e["kind"] == "tool_result")

    def put(self, name, content=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


@contextmanager
def shared_stage(folder):
    with ScriptedModel() as model:
        stage = Stage("local", folder / "workspace", model)
        try:
            yield stage
        finally:
            stage.close()


def is_alive(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
