import base64
import os
import random
import re
import threading

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call
from tests.tools.rig import Rig, shared_stage

SIX = ["read", "ls", "find", "grep", "edit", "write"]
PROTECTED = [
    *(".env", "a/b/.ENV", "a/.env.local", "a/prod.env", ".git/config", "a/.Git/config"),
    *(".ssh/id_ed25519", "a/.npmrc", ".mcp.json"),
    *(".lampson/tools/_mine.py", "a/.LAMPSON/x", "home/state/x", "own/_tool.py", "kept/a"),
]


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with shared_stage(tmp_path_factory.mktemp("files")) as stage:
        stage.env |= {"LAMPSON_HOME": str(stage.folder / "home"), "LAMPSON_TOOLS_DIR": "own"}
        paths = ["open", "docs/**/*.md"]
        rig = Rig(
            stage,
            {
                "free": {"tools": SIX, "permission": "yolo"},
                "plain": SIX,
                "fenced": [{"name": name, "paths": paths} for name in SIX],
                "auto": [{"name": "write", "paths": paths, "approve": "auto"}],
                "astray": [{"name": "read", "paths": ["../x"]}],
            },
        )
        for name in (*PROTECTED, "../outside/x"):
            rig.put(name, "classified")
        (rig.folder / ".lampson/agents/linked").symlink_to("../../kept/a")
        (rig.folder / "out").symlink_to("../outside")
        (rig.folder / "soft").symlink_to(".env")
        (rig.folder / "dot").symlink_to(".lampson")
        (rig.folder / "hard").hardlink_to(rig.folder / "a/b/.ENV")
        yield rig


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("", "1\ta\n2\tb\n3\tc\n4\té"),
        (":2-3", "2\tb\n3\tc"),
        (":2+1", "2\tb"),
        (":3-", "3\tc\n4\té"),
        (":raw:2-3", "b\nc"),
        (":9", "ERROR: the file ends before line 9"),
    ],
)
def test_lines_are_the_same_however_the_file_was_saved(rig, selector, expected):
    for ending, encoding in (("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")):
        rig.put("lines.txt", ending.join("abcé").encode(encoding))
        assert rig("read", path=f"lines.txt{selector}") == expected


def test_any_range_of_a_long_file(rig):
    chance = random.Random(1)
    lines = [f"{n}" + "é" * chance.randrange(200) for n in range(9000)]
    rig.put("long.txt", "\r\n".join(lines))
    for first in chance.sample(range(1, 9000), 15):
        wanted = "\n".join(lines[first - 1 : first + 49])
        assert rig("read", path="long.txt:raw", offset=first, limit=50) == wanted
    *seen, notice = rig("read", path="long.txt").splitlines()
    assert f"offset {len(seen) + 1}" in notice


def test_other_things_to_read(rig):
    rig.put("things/log:1", "literal")
    rig.put("things/sub/data.bin", b"\0\1")
    picture = rig.put("things/p.png", b"\x89PNG\r\n\x1a\n" + bytes(20)).read_bytes()
    os.mkfifo(rig.folder / "things/pipe")
    assert rig("read", path="things/log:1") == "1\tliteral"
    assert rig("read", path="things") == "- log:1\n- p.png\n- sub/\n  - data.bin"
    assert rig("ls", path="things") == "sub/\nlog:1\np.png"
    assert rig("find", pattern="*.bin") == "things/sub/data.bin"
    assert rig("grep", pattern="LITER.L", ignore_case=True) == "things/log:1:1:literal"
    assert "binary" in rig("read", path="things/sub/data.bin")
    assert "not_regular_file" in rig("read", path="things/pipe")
    assert "not_found" in rig("read", path="things/none")
    assert rig("read", path="kb://space/a.md").startswith("ERROR")
    assert "not a valid regular expression" in rig("grep", pattern="(")
    rig.put(os.fsdecode(b"odd/caf\xe9"), "old")
    assert rig("ls", path="odd").startswith("caf")
    rig("read", path="things/p.png")
    assert f"base64,{base64.b64encode(picture).decode()}" in str(rig.model.requests[-1].messages)


@pytest.mark.parametrize(
    "path", [*PROTECTED, "../outside/x", "out/x", "soft", "hard", "dot/tools/_mine.py", "a/../.env"]
)
def test_what_is_protected_is_out_of_reach(rig, path):
    for said in (
        rig("read", path=path),
        rig("read", path=f"{path}:raw"),
        rig("ls", path=path),
        rig("grep", pattern=".", path=path),
        rig("edit", path=path, oldText="classified", newText="x"),
        rig("write", path=path, content="x"),
    ):
        assert re.match("ERROR: .*(protected|outside|file_exists|not a folder)", said)
        assert str(rig.folder.parent) not in said
    assert (rig.folder / path).read_text() == "classified"


def test_nothing_protected_is_listed_or_made(rig):
    assert rig("grep", pattern="classified") == "(No line matches.)"
    assert not re.search(r"(?i)env|git|lampson|state|own|hard", rig("find", pattern="*"))
    for path in ("new/.git/hook", ".env. ", "home/state/approved_tools/x", "own/x.py", "out/y"):
        assert rig("write", path=path, content="x").startswith("ERROR")
        assert not (rig.folder / path).exists()


def test_a_folder_swapped_for_a_link_leads_nowhere(rig):
    real, link, door = (rig.folder / "race" / name for name in ("real", "link", "door"))
    rig.put("race/real/x", "harmless")
    link.symlink_to("../../outside")
    stop = threading.Event()

    def swap():
        while not stop.is_set():
            for each in (real, link):
                each.rename(door)
                door.rename(each)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        rig.model.script([call("read", path="race/door/x", limit=n) for n in range(1, 300)])
        rig.client.ask("go", agent="free")
    finally:
        stop.set()
        swapper.join()
    results = rig.model.requests[-1].results
    assert len(results) == 299
    assert "classified" not in "".join(results)


def test_paths_confine_reading(rig):
    for name in ("open/a", "opener/a", "docs/x/a.md", "docs/x/a.txt"):
        rig.put(name, "needle")
    (rig.folder / "open/way").symlink_to("../opener/a")
    assert rig("grep", "fenced", pattern="needle") == "docs/x/a.md:1:needle\nopen/a:1:needle"
    assert rig("ls", "fenced") == "docs/\nopen/"
    for path in ("opener/a", "open/way", "docs/x/a.txt"):
        assert "outside the paths" in rig("read", "fenced", path=path)
        assert "outside the paths" in rig("ls", "fenced", path=path)
    with pytest.raises(LampsonError, match="inside the workspace"):
        rig.client.ask("go", agent="astray")


def test_writes_need_approval_outside_paths(rig):
    assert (
        rig("write", "fenced", path="open/w/new", content="é") == "Created 'open/w/new' (2 bytes)."
    )
    (rig.folder / "open/up").symlink_to("..")
    assert "is a link" in rig("write", "fenced", path="open/up/made", content="x")
    assert "outside the paths" in rig("write", "auto", path="made", content="x")
    assert "protected" in rig("write", "plain", path=".env", content="x")
    assert rig("edit", "plain", path="open/w/new", oldText="é", newText="") == "asked"
    assert rig("write", "fenced", path="open/../made", content="x") == "asked"
    assert not (rig.folder / "made").exists()
    rig.client.approve(rig.reply["approvals"][0]["id"])
    assert "file_exists" in rig("write", path="made", content="y")
    assert (rig.folder / "made").read_text() == "x"
    assert not list(rig.folder.glob(".llamphouse-*"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\nc", b"a\nx\ny\nz"),
        (b"\xef\xbb\xbfa\r\nb\r\nc\r\n", b"\xef\xbb\xbfa\r\nx\r\ny\r\nz\r\n"),
        (b"\xe9\r\nb\nc\r\n", b"\xe9\r\nx\ny\nz\r\n"),
        ("b\r\nc".encode("utf-16"), "x\r\ny\r\nz".encode("utf-16")),
    ],
)
def test_an_edit_keeps_endings_mark_and_mode(rig, before, after):
    path = rig.put("edited", before)
    path.chmod(0o751)
    assert rig("edit", path="edited", oldText="b\nc", newText="x\ny\nz").startswith("Edited")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (after, 0o751)


def test_an_edit_is_exact_and_none_is_lost(rig):
    path = rig.put("many", "aaa " + "".join(f"<{n}>" for n in range(20)))
    for old, why in (("aa", "more than once"), ("b", "not in the file"), ("", "empty")):
        assert why in rig("edit", path="many", oldText=old, newText="!")
    rig.model.script([call("edit", path="many", oldText=f"<{n}>", newText="") for n in range(20)])
    rig.client.ask("go", agent="free")
    assert path.read_text() == "aaa "


def test_an_endless_pattern_holds_nothing_up(rig):
    rig.put("slow/a", "a" * 80 + "!")
    events = rig.start("grep", pattern="(a+)+$", path="slow")
    run = next(event["run"] for event in events if event["kind"] == "tool_call")
    assert rig("grep", pattern="!", path="slow").startswith("slow/a:1:")
    rig.client.cancel(run)
    assert list(events)[-1]["data"]["stopped"] == "cancelled"


CRASH = """
import os
replace = os.replace
def replace_and_die(*args, **options):
    replace(*args, **options)
    if args[1] == "count":
        os._exit(9)
os.replace = replace_and_die
"""


def test_recovery_does_not_apply_an_edit_twice(served, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CRASH)
    served.env["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"
    rig = Rig(served, {"a": [{"name": "edit", "paths": ["count"]}]})
    path = rig.put("count", "x")
    events = rig.start("edit", path="count", oldText="x", newText="x+")
    next(events)
    assert served.server.process.wait(30) == 9
    served.restart()
    assert rig.model.wait(2, 30).results[0].startswith("ERROR: outcome_unknown")
    assert path.read_text() == "x+"


def test_built_ins_can_be_removed(local):
    where = {"workspace": local.folder, "env": local.env, "lampson_tools": False}
    rig = Rig(local, {"a": [*SIX, "bash", "fetch", "web_search"]}, local=where)
    assert "you have none" in rig("ls")
