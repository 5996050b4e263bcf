"""Our client against the official SDK's servers, and two published ones."""

import base64
import json
import os
import shutil
import sys
from urllib.request import urlopen

import pytest

from llamphouse.testing import call
from tests.stage import eventually
from tests.tools.mcp.odd_server import PIXEL
from tests.tools.mcp.rig import SDK_STDIO, Rig, sdk_http

MODERN, LEGACY = "2026-07-28", "2025-11-25"
# Where `npm install --prefix` with this Python's prefix puts its commands.
NODE_BIN = os.path.join(sys.prefix, "node_modules", ".bin")


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    server = sdk_http(tmp_path_factory.mktemp("sdk"))
    yield server
    server.kill()


def happened(remote):
    with urlopen(f"{remote.url}/log") as reply:
        return json.load(reply)


def test_stdio(local):
    rig = Rig(local, {"shop": SDK_STDIO | {"trusted": True}})
    assert rig.call("mcp__shop__add", a=2, b=3) == "5"
    assert rig.call("mcp__shop__version", region="é") == f"{MODERN} é"
    rig.call("mcp__shop__grow", name="later")
    assert eventually(lambda: "mcp__shop__later" in rig.offer()[0])


@pytest.mark.parametrize(
    ("path", "kind", "version"),
    [
        ("/mcp", "http", MODERN),
        ("/mcp/", None, MODERN),
        ("/legacy", None, LEGACY),
        ("/sse", "sse", LEGACY),
        ("/sse", None, LEGACY),
    ],
)
def test_calls_and_cancellation_over_http(local, remote, path, kind, version):
    rig = Rig(local, {"shop": {"url": remote.url + path, "type": kind, "trusted": True}})
    assert rig.call("mcp__shop__version", region=" é") == f"{version}  é"
    name = f"{path} {kind}"
    local.model.script(call("mcp__shop__wait", name=name))
    events = rig.lampson.stream("Go.")
    run = next(events)["run"]
    eventually(lambda: f"began {name}" in happened(remote))
    rig.lampson.cancel(run)
    eventually(lambda: f"cancelled {name}" in happened(remote))
    assert rig.call("mcp__shop__add", a=2, b=3) == "5"


def test_a_changed_list_over_http(local, remote):
    rig = Rig(local, {"shop": {"url": f"{remote.url}/mcp", "trusted": True}})
    rig.call("mcp__shop__grow", name="later")
    assert eventually(lambda: "mcp__shop__later" in rig.offer()[0])


def test_a_gateways_error_leaves_the_outcome_unknown(local, remote):
    rig = Rig(local, {"shop": {"url": f"{remote.url}/gateway", "trusted": True}})
    assert "outcome_unknown" in rig.call("mcp__shop__add", a=2, b=3)
    assert happened(remote).count("gateway") == 1


def test_refused_credentials_are_not_quoted(local, remote):
    entry = {"url": f"{remote.url}/locked", "headers": {"Authorization": "Bearer abc123def456"}}
    _, (warning,) = Rig(local, {"shop": entry}).offer()
    assert "HTTP 401 (bad [redacted]); check the credentials" in warning


def test_a_restarted_server_is_initialized_again(local, tmp_path):
    server = sdk_http(tmp_path)
    try:
        paths = {"streamable": "/legacy", "older": "/sse"}
        rig = Rig(local, {k: {"url": server.url + v, "trusted": True} for k, v in paths.items()})
        assert rig.call("mcp__streamable__add", a=1, b=1) == "2"
        server.kill()
        server = sdk_http(tmp_path, server.port)
        assert [rig.call(f"mcp__{name}__add", a=2, b=2) for name in paths] == ["4", "4"]
    finally:
        server.kill()
    assert "did not run" in rig.call("mcp__streamable__add", a=1, b=1)


def test_the_published_time_server(local):
    pytest.importorskip("mcp_server_time")
    entry = {"command": sys.executable, "args": ["-m", "mcp_server_time"], "readOnly": ["*"]}
    rig = Rig(local, {"time": entry})
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert "T21:00:00+09:00" in rig.call("mcp__time__convert_time", time="12:00", **zones)
    assert rig.call("mcp__time__get_current_time", timezone="Mars").startswith("ERROR")


def test_the_published_filesystem_server(local):
    if not (command := shutil.which("mcp-server-filesystem", path=NODE_BIN)):
        pytest.skip(f"npm install --prefix {sys.prefix} @modelcontextprotocol/server-filesystem")
    rig = Rig(local, {"files": {"command": command, "args": ["."], "trusted": True}})
    note, picture = local.folder / "note.txt", local.folder / "dot.png"
    rig.call("mcp__files__write_file", path=str(note), content="héllo")
    assert rig.call("mcp__files__read_text_file", path=str(note), head=None) == "héllo"
    picture.write_bytes(base64.b64decode(PIXEL))
    assert PIXEL not in rig.call("mcp__files__read_media_file", path=str(picture))
    assert PIXEL in str(local.model.requests[-1].messages)
