"""A config or an agent's file is refused with BadConfig, or holds what can be stored."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import encode
from llamphouse_server.domain.agents import read_agent
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.limits import read_limits
from llamphouse_server.engine.retention.policy import read_policy
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.workspace import Workspace, files
from tests.fuzz.harness import fuzz

FOLDER = tempfile.TemporaryDirectory()
PROVIDER = {"id": "own", "type": "openai", "baseUrl": "https://model.test/v1", "key": "{env:KEY}"}
MODEL = {"id": "small", "provider": "own", "providerModelId": "s", "contextWindowTokens": 9000}
PRICED = {"pricingUsdPer1M": {"input": 1, "output": 2}, "request": {"a": 1}, "fallbacks": ["small"]}
CONFIG = {
    "limits": {"steps": 3, "lease_seconds": 1.5},
    "providers": [PROVIDER | {"headers": {"a": "b"}, "idleSeconds": 5}],
    "models": [MODEL | PRICED],
    "defaults": {"modelId": "small"},
}
AGENT = {
    "model": {"provider": "own", "model": "small"},
    "tools": ["a*", {"name": "edit", "approve": "ask", "paths": ["src/**"]}],
    "temperature": 1e-1,
    "done_sequences": ["T,A"],
    "handle_llm_no_tool": {"call": "a"},
}


def check(data):
    workspace = Workspace(FOLDER.name)
    Path(workspace.dot).mkdir(exist_ok=True)
    Path(workspace.dot, "config.json").write_bytes(data)
    try:
        fields = files.config(workspace.dot)
    except BadConfig:
        return
    encode(fields.values)
    with suppress(ValueError):  # Plain JSON means what it always does.
        assert json.loads(data) == fields.values
    with suppress(BadConfig):
        read_agent(fields, "agent")
    with suppress(BadConfig):
        read_limits(fields.child("limits"))
        Catalog(fields, workspace.dot, {"KEY": "key"}, HttpClient())
        read_policy(fields.child("retention"))


if __name__ == "__main__":
    seeds = [json.dumps(CONFIG).encode(), json.dumps(AGENT).encode(), b'{/* a */"b":[1,],// c\n}']
    words = (b"//", b"/*", b"*/", b'"', b'\\"', b",", b"e999", b"\xef\xbb\xbf", b"{env:", b"[")
    fuzz(check, seeds, words)
