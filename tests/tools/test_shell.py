import os
import signal

import pytest

from llamphouse import LampsonError
from tests.stage import eventually
from tests.tools.rig import Rig, is_alive, shared_stage

AGENTS = {
    "free": [{"name": "bash", "approve": "auto"}],
    "plain": ["bash"],
    "fenced": [{"name": "bash", "paths": ["src"]}],
}
FAMILY = "trap '' TERM HUP; (sleep 100 & echo $PPID $! > pids.tmp; mv pids.tmp pids); "


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with shared_stage(tmp_path_factory.mktemp("shell")) as stage:
        stage.env["SHOP_TOKEN"] = "tok-123456789"
        stage.env["SHOP_DATABASE_URL"] = "postgresql://shop:open%2Bse/same@localhost/shop"
        yield Rig(stage, AGENTS)


def family(rig):
    """The engine, and a grandchild of the command."""
    path = rig.folder / "pids"
    eventually(path.exists)
    pids = [int(word) for word in path.read_text().split()]
    path.unlink()
    return pids


def test_it_needs_approval_and_takes_no_paths(rig):
    assert rig("bash", "plain", command="touch made") == "asked"
    assert not (rig.folder / "made").exists()
    with pytest.raises(LampsonError, match="'paths' cannot confine 'bash'"):
        rig.client.ask("go", agent="fenced")


def test_each_call_is_fresh_and_has_no_secret(rig):
    rig.put("$HOME/here", "tok-123456789")
    assert rig("bash", command="export A=1; echo $B >&2; exit 3", env={"B": "$A"}) == (
        "$A\n[Exit code 3.]"
    )
    assert rig("bash", command="cat; echo $A$B$SHOP_TOKEN$OPENAI_API_KEY.") == ".\n"
    assert rig("bash", command="cat here", cwd="$HOME") == "[redacted]"
    assert rig("bash", command="echo open%2Bse/same open+se/same") == "[redacted] [redacted]\n"
    assert "not a folder" in rig("bash", command="pwd", cwd="~")
    assert "only adds" in rig("bash", command="pwd", env={"PATH": "."})
    assert "did not start" in rig("bash", command="\0")


def test_long_output_keeps_both_ends(rig):
    said = rig("bash", command="seq 1000000")
    assert said.startswith("1\n2\n") and said.endswith("\n1000000\n")
    assert "6,860,896 bytes are left out" in said


@pytest.mark.parametrize("how", ["return", "timeout", "cancel", "kill"])
def test_no_process_is_left(rig, local, how):
    if how == "return":
        assert rig("bash", command=FAMILY + "echo bye") == "bye\n"
    elif how == "timeout":
        assert "outcome_unknown" in rig("bash", command=FAMILY + "yes", timeout=2)
    else:
        rig = Rig(local, AGENTS) if how == "kill" else rig
        events = rig.start("bash", command=FAMILY + "sleep 100")
        run = next(events)["run"]
    engine, grandchild = family(rig)
    if how == "cancel":
        assert is_alive(grandchild)
        rig.client.cancel(run)
    elif how == "kill":
        os.kill(engine, signal.SIGKILL)
    eventually(lambda: not is_alive(grandchild))
