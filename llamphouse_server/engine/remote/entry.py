"""A remote agent's entry, with its `{env:}` and `{path:}` values filled in."""

import os
from typing import TYPE_CHECKING

from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.runs import Run
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.models.sources import Sources

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class RemoteFailure(Fault):
    status, code = 502, "remote_agent"


class Declaration:
    def __init__(self, engine: "Engine", run: Run, kind: str, short_for: str) -> None:
        """An entry that is not an object is the value of the key `short_for`."""
        self._agent, self.secrets = run.agent, Secrets()
        agent = engine.roster.agents.get(run.agent)
        if not agent or kind not in agent.host:
            raise Fault(f"the {kind} agent '{run.agent}' is not part of this workspace any more")
        given = agent.host[kind]
        values = given if isinstance(given, dict) else {short_for: given}
        self._written = Fields(values, f"the agent '{run.agent}'", kind, BadConfig)
        files = engine.catalog.folder
        self.workspace = os.path.dirname(files)
        self._sources = Sources(files, os.environ, self.secrets)
        self.fields = self._sources.expand(self._written)
        # Whatever is brought in from elsewhere is a secret, as it is in a header.
        self._sources.expand(self._written.nested({"headers": values}, ""))

    def table(self, key: str) -> dict[str, str]:
        table = self.fields.child(key)
        return {name: table.require(name, str) for name in table.values}

    def failure(self, problem: str, code: str | None = None) -> RemoteFailure:
        text = f"the remote agent '{self._agent}' {self.secrets.redact(problem)[:2000]}"
        return RemoteFailure(text, code=code)

    def unknown(self, why: str) -> RemoteFailure:
        return self.failure(
            f"may or may not have acted on the message, which was not sent again: {why}",
            "outcome_unknown",
        )
