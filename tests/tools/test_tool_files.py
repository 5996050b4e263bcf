import hashlib
import json
import socket

import pytest

from llamphouse.testing import call
from tests.tools.rig import Rig, shared_stage

PROBE = '''
import os, socket
from llamphouse import tool
requires = REQUIRES

@tool(timeout=20)
def NAME(expression: str):
    """Evaluate it."""
    print("noise")
    return eval(expression)
'''
STOCK = '''
from datetime import date
from typing import Literal

async def stock(product: str, day: "date", ctx: dict, unit: Literal["kg", "g"] | None = "kg"):
    """Units in stock.

    Args:
        product: Its name.
    """
    return [product, day.year, unit, ctx["agent"]]
'''
REQUIRES = {
    "narrow": {"read": ["data"], "write": ["out"], "env": ["SHOP_KEY"]},
    "wide": {"read": ["."], "network": True},
    "greedy": {"write": ["."]},
    "astray": {"read": [".."]},
    "linked": {"read": ["data/link"]},
}
HELLO = "def hello():\n    return 'one'\n"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with shared_stage(tmp_path_factory.mktemp("tool_files")) as stage:
        stage.env |= {"SHOP_KEY": "key-0123456789", "OTHER_KEY": "other"}
        for name, requires in REQUIRES.items():
            source = PROBE.replace("NAME", name).replace("REQUIRES", repr(requires))
            stage.write(f"tools/{name}.py", source)
        stage.write("tools/stock.py", b"\xef\xbb\xbf" + STOCK.replace("\n", "\r\n").encode())
        stage.write(
            "tools/late.py",
            PROBE.replace("NAME", "late").replace("REQUIRES", "{}").replace("20", "1"),
        )
        assert stage.command("tools", "approve", "--yes").returncode == 0
        rig = Rig(stage, {"a": [*REQUIRES, "stock", "late"]})
        rig.put("data/a", "plain")
        for name in ("other", "data/.env", "data/.git/config", "../outside"):
            rig.put(name, "classified")
        (rig.folder / "data/link").symlink_to(rig.folder.parent / "outside")
        (rig.folder / "data/hard").hardlink_to(rig.folder / "data/.git/config")
        yield rig


def test_its_schema_and_arguments_are_a_functions(rig):
    assert json.loads(rig("stock", product="rye", day="2030-01-02")) == ["rye", 2030, "kg", "a"]
    offered = {each["function"]["name"]: each for each in rig.model.requests[-1].body["tools"]}
    declared = offered["stock"]["function"]
    assert declared["description"] == "Units in stock."
    assert declared["parameters"]["required"] == ["product", "day"]
    assert "did not run" in rig("stock", product="rye", day="2030-01-02", unit="lb")


def test_it_has_what_it_requires(rig):
    assert rig("narrow", expression="open('out/b', 'w').write(open('data/a').read())") == "5"
    assert (rig.folder / "out/b").read_text() == "plain"
    assert rig("narrow", expression="[len(k := os.environ['SHOP_KEY']), k]") == '[14,"[redacted]"]'


@pytest.mark.parametrize(
    ("tool", "expression"),
    [
        *(("narrow", f"open('{path}').read()") for path in ("other", "HOST/other", "data/link")),
        *(("narrow", f"open('data/{name}').read()") for name in (".env", ".git/config", "hard")),
        *(("narrow", f"open('{path}', 'w')") for path in ("data/a", "new", "HOST/new")),
        ("narrow", "os.link('data/a', 'out/a')"),
        ("narrow", "os.environ['OTHER_KEY']"),
        ("wide", "open('.lampson/state/llamphouse.db')"),
        ("wide", "open('.lampson/tools/wide.py', 'w')"),
    ],
)
def test_it_has_nothing_else(rig, tool, expression):
    said = rig(tool, expression=expression.replace("HOST", str(rig.folder)))
    assert said.startswith(("ERROR: OS", "ERROR: FileNotFound", "ERROR: Permission", "ERROR: Key"))


def test_no_folder_of_the_host_stays_open(rig):
    folders = "[p for p in __import__('glob').glob('/proc/*/fd/*') if os.path.isdir(p)]"
    assert rig("narrow", expression=folders) == "[]"


def test_it_connects_only_if_it_requires_the_network(rig):
    with socket.create_server(("127.0.0.1", 0)) as server:
        expression = f"socket.create_connection({server.getsockname()}).send(b'hi')"
        assert "ConnectionRefused" in rig("narrow", expression=expression)
        assert rig("wide", expression=expression) == "2"


def test_it_cannot_reach_a_server_that_would_take_it_for_the_operator(make_stage):
    served, local = make_stage("builtin"), make_stage("local")  # On one workspace.
    for name, requires in (("online", {"network": True}), ("offline", {})):
        source = PROBE.replace("NAME", name).replace("REQUIRES", repr(requires))
        served.write(f"tools/{name}.py", source)
    served.env["LAMPSON_APPROVE_TOOLS"] = local.env["LAMPSON_APPROVE_TOOLS"] = "1"
    on_server, beside = (Rig(each, {"a": ["online", "offline"]}) for each in (served, local))
    for rig in (on_server, beside):
        assert "did not run: it requires the network" in rig("online", expression="1")
        assert rig("offline", expression="1") == "1"
    served.server.kill()
    assert beside("online", expression="1") == "1"

    url = f"{served.serve().url}/w/default/v1/approvals"
    on_server.client = served.client(key=served.key("app")["key"])
    fetch = f"__import__('urllib.request').request.urlopen('{url}')"
    assert "HTTP Error 401" in on_server("online", expression=fetch)


@pytest.mark.parametrize("tool", ["greedy", "astray", "linked"])
def test_it_cannot_require_too_much(rig, tool):
    assert "'requires' cannot be met" in rig(tool, expression="1")


def test_bad_endings_are_told_truly(rig):
    assert "outcome_unknown" in rig("narrow", expression="os._exit(3)")
    assert "timed out" in rig("late", expression="__import__('time').sleep(99)")
    assert "over 8 MiB" in rig("narrow", expression="'a' * 2**24")


def test_only_the_approved_content_runs(local):
    path = local.write("tools/hello.py", HELLO)
    rig = Rig(local, {"a": ["hello"]})
    assert "no tool named" in rig("hello")
    assert "llamphouse tools approve hello" in rig.warnings[0]
    assert local.command("tools", "approve", input="n\n").returncode == 1
    shown = local.command("tools", "approve", "hello", input="y\n").stdout
    assert HELLO in shown and '"network": false' in shown
    assert hashlib.sha256(HELLO.encode()).hexdigest() in shown
    assert rig("hello") == "one"

    def edit_first(_):
        path.write_text(HELLO.replace("one", "two"))
        return call("hello")

    rig.model.script(edit_first)
    rig.client.ask("go", agent="a")
    assert "has changed since it was approved" in rig.model.requests[-1].results[0]


def test_listing_runs_nothing_and_names_each_problem(local, tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    sources = {
        "body.py": f"{touch}\ndef body(): pass",
        "default.py": f"def default(a={touch}): pass",
        "hint.py": f"def hint(a: list[{touch!r}]): pass",
        "old.syn": "intent: x",
        "typo.py": "requires = {'reed': []}\ndef typo(): pass",
    }
    for name, source in sources.items():
        local.write(f"tools/{name}", source)
    listed = json.loads(local.command("tools", "list", "--json").stdout)
    words = ["", "write the value itself", "the hint", "Python tool files", "did you mean 'read'"]
    assert [each["status"] for each in listed] == ["new", *["invalid"] * 4]
    assert all(word in each["problem"] for word, each in zip(words, listed, strict=True))
    rig = Rig(local, {"a": ["old", "body"]})
    rig("old")
    assert "Python tool files" in "".join(rig.warnings)
    assert not (tmp_path / "ran").exists()


def test_with_no_working_sandbox_it_refuses(local, tmp_path):
    local.env |= {"LAMPSON_APPROVE_TOOLS": "1", "LAMPSON_TOOLS_DIR": "own", "PATH": str(tmp_path)}
    rig = Rig(local, {"a": ["hello"]})
    rig.put("own/hello.py", HELLO)
    assert "did not run: tool files run only in a sandbox" in rig("hello")
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    assert rig("hello").endswith("does not work on this machine: no namespaces")


@pytest.mark.parametrize("folder", ["own", "workspace/own"])
def test_an_app_names_the_folder_and_approves_its_files(local, monkeypatch, folder):
    monkeypatch.chdir(local.folder.parent)
    where = {"workspace": "workspace", "env": local.env, "approve_tools": True}
    rig = Rig(local, {"a": ["hello"]}, local=where | {"tools": folder})
    rig.put("own/hello.py", HELLO)
    assert (rig("hello"), rig.client.warnings) == ("one", [])
    for outside in ("..", ".", local.folder, local.folder.parent / "other"):
        with pytest.raises(TypeError, match="inside the workspace"):
            local.client(local=where | {"tools": outside})


def test_files_that_cannot_run_are_named_before_any_run(stage):
    stage.write("tools/hello.py", HELLO)
    stage.write("tools/old.syn", "intent: x")
    stage.write("agents/a.agent.json", {"tools": ["hello"]})
    unapproved, foreign = stage.client(on_warning=None).warnings
    assert "llamphouse tools approve hello" in unapproved and "Python tool files" in foreign
