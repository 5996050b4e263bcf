"""Our client against a server with every bad habit."""

import json
import os
import random
import re
import shlex
import subprocess
import sys

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call
from llamphouse_server.tools.mcp import names
from tests.stage import eventually
from tests.tools.mcp.odd_server import NAMES, PIXEL, text
from tests.tools.mcp.rig import Rig, odd
from tests.tools.rig import is_alive

SECRET = "tok-9f8e7d6c5b4a"


def test_every_page_is_read_once_and_names_are_legal_distinct_and_stable(local):
    servers = {"one": odd("one"), "Two ways": odd("two", "endless")}
    rig = Rig(local, servers)
    offered, warnings = rig.offer()
    assert (len(set(offered)), len(offered), warnings) == (2 * len(NAMES), 2 * len(NAMES), [])
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in offered)
    assert [rig.call(name) for name in offered[:3]] == [f"one {name} {{}}" for name in NAMES[:3]]
    assert rig.call("mcp__Two_ways__files_read") == "two files_read {}"
    assert Rig(local, servers).offer()[0] == offered


def test_no_two_names_meet():
    draw = random.Random(7)
    words = {"".join(draw.choices("a_._é", k=draw.choice([1, 2, 3, 40, 80]))) for _ in range(300)}
    prefixes = set(map(names.prefix_of, words))
    made = [names.tool_name(prefix, word) for prefix in prefixes for word in words]
    assert len(set(made)) == len(made)
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in made)


def test_noise_before_a_long_answer(local):
    rig = Rig(local, {"odd": odd()})
    rig.call("mcp__odd__noisy")
    session = rig.lampson.threads()[0]["session"]
    pong, long = rig.lampson.history(session=session)[2]["text"].split("\n")
    assert (json.loads(pong)["result"], long) == ({}, "y" * 200_000)


@pytest.mark.parametrize("habit", ["aloof", "touchy"])
def test_a_server_that_minds_the_probe_is_still_used(local, habit):
    rig = Rig(local, {"odd": odd(habit, startSeconds=6)})
    assert rig.call("mcp__odd__files_read") == f"{habit} files_read {{}}"


def test_servers_that_are_down_are_warnings_and_are_not_started_for_each_run(local):
    servers = {"wrong": {"command": "no-such-program"}, "mute": odd("mute", startSeconds=1)}
    rig = Rig(local, servers | {"odd": odd(), "off": odd(disabled=True)})
    offered, (wrong, mute) = rig.offer()
    assert len(offered) == len(NAMES)
    assert "'wrong' is not available" in wrong and "check its 'command'" in wrong
    assert "'mute' is not available" in mute and "within 1 s" in mute
    for _ in range(10):
        assert rig.offer() == (offered, [wrong, mute])
    assert len(rig.noted("pid")) < 6


def test_a_server_that_was_down_comes_back(local):
    entry = odd()
    script = f"test -e ready && exec {shlex.join([entry['command'], *entry['args']])}"
    rig = Rig(local, {"odd": odd(command="sh", args=["-c", script])})
    assert "exited with status 1" in rig.offer()[1][0]
    (local.folder / "ready").touch()
    assert eventually(lambda: rig.offer()[0])


def test_a_call_that_the_server_dies_in_is_not_repeated(local):
    rig = Rig(local, {"odd": odd(env={"API_TOKEN": SECRET})})
    local.model.script(call("mcp__odd__exit"), call("mcp__odd__exit"))
    rig.lampson.ask("Go.")
    first, second = (request.results[0] for request in local.model.requests[1:])
    assert "outcome_unknown" in first and "giving up, with [redacted]" in first
    assert "did not run" in second
    assert rig.call("mcp__odd__files_read") == "odd files_read {}"
    assert rig.noted("call") == ["exit", "files_read"]


def test_a_time_out_cancels_the_call_and_a_stuck_server_is_replaced(local):
    rig = Rig(local, {"odd": odd(timeoutSeconds=0.5, startSeconds=2)})
    assert "outcome_unknown: the call timed out" in rig.call("mcp__odd__hang")
    assert eventually(lambda: rig.noted("cancelled"))
    assert "outcome_unknown" in rig.call("mcp__odd__freeze")
    rig.offer()
    eventually(lambda: len(rig.noted("pid")) == 2)
    assert rig.call("mcp__odd__files_read") == "odd files_read {}"


def test_results_of_every_kind(local):
    rig, data = Rig(local, {"odd": odd()}), {"structuredContent": {"n": 1, "m": 2}}
    sound = {"type": "audio", "mimeType": "audio/wav", "data": PIXEL}
    file = {"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}}
    hidden = sound | {"data": "(base64, not shown)"}
    for given, told in [
        (text("a", "b"), "a\nb"),
        (data, '{"n":1,"m":2}'),
        (text('{"m": 2, "n": 1}') | data, '{"m": 2, "n": 1}'),
        (text("no") | data | {"isError": True}, 'ERROR: no\n{"n":1,"m":2}'),
        ({"content": [sound, file]}, "(audio, not shown: audio/wav)\nfile:///a:\ninside"),
        ({"content": 7}, "(no output)"),
        ({"structuredContent": sound}, json.dumps(hidden, separators=(",", ":"))),
    ]:
        assert rig.call("mcp__odd__give", **given) == told
    image = {"type": "image", "mimeType": "image/png", "data": PIXEL}
    assert PIXEL not in rig.call("mcp__odd__give", content=[image])
    assert f"data:image/png;base64,{PIXEL}" in str(local.model.requests[-1].messages[-1])


def test_arguments_are_checked_first(local):
    rig = Rig(local, {"odd": odd()})
    told = rig.call("mcp__odd__typed", unit="lb", more=1)
    assert all(part in told for part in ("'n' is missing", '["kg","g"]', "'more' is not one of"))
    assert "'n' must be a whole number" in rig.call("mcp__odd__typed", n=True)
    assert rig.noted("call") == []
    assert rig.call("mcp__odd__typed", n=2, unit=None) == 'odd typed {"n": 2}'


def test_a_pattern_is_checked_or_else_left_to_the_server(local):
    rig = Rig(local, {"odd": odd()})
    assert "'lot' must match" in rig.call("mcp__odd__typed", n=1, lot="a")
    assert rig.call("mcp__odd__typed", n=1, lot="A", twins="aa").startswith("odd typed")


def test_a_changed_list_reaches_the_next_run(local):
    rig = Rig(local, {"odd": odd()})
    rig.call("mcp__odd__grow")
    assert eventually(lambda: "mcp__odd__grown" in rig.offer()[0])


def test_a_child_has_its_own_environment_and_no_secret_comes_back(local):
    local.env |= {"THEIRS": "shell-style-secret", "OURS": "our-style-secret"}
    local.write("token.txt", "from-a-file-1\n")
    env = {"A": "${THEIRS}", "B": "{env:OURS}", "C": "{path:token.txt}", "API_TOKEN": SECRET}
    plain = {"PORT": 8080, "MODE": "${UNSET:-production}", "DOCS": "${HOME}/docs"}
    rig = Rig(local, {"odd": odd(env=env | plain)})
    seen = json.loads(rig.call("mcp__odd__env"))
    assert {seen[name] for name in env} == {"[redacted]"}
    assert [seen[name] for name in plain] == ["8080", "production", f"{os.environ['HOME']}/docs"]
    assert not seen.keys() & {"THEIRS", "OURS", "OPENAI_API_KEY", "PYTHONPATH"}
    assert rig.call("mcp__odd__refuse") == "ERROR: bad [redacted]"


def test_only_the_operator_waives_approval(local):
    rig = Rig(local, {"odd": odd(trusted=False, readOnly=["files_*"])})
    assert rig.call("mcp__odd__files_read") == "odd files_read {}"
    local.model.script(call("mcp__odd__typed", n=1))
    (asked,) = rig.lampson.ask("Go.")["approvals"]
    rig.lampson.close()
    assert rig.noted("call") == ["files_read"]
    local.client().approve(asked["id"])
    assert local.model.requests[-1].results == ['odd typed {"n": 1}']


def test_allowlists_and_a_server_that_nobody_lists(local):
    servers = {"odd": odd(tools=["give", "env"]), "idle": odd()}
    rig = Rig(local, servers, tools=["*", "mcp__odd__give", "mcp__odd__exit"])
    offered, (warning,) = rig.offer()
    assert offered == ["mcp__odd__give"] and "offers 'mcp__odd__exit'" in warning
    assert len(rig.noted("pid")) == 1


@pytest.mark.parametrize(
    ("servers", "complaint"),
    [
        ({"a": {}}, "'mcpServers.a.command' is missing"),
        ({"a": {"command": "x", "timeout": 5}}, "did you mean 'timeoutSeconds'"),
        ({"a": {"url": "ftp://x"}}, "must have the form http"),
        ({"a": {"command": "x", "env": {"K": "${UNSET}"}}}, "needs the environment variable UNSET"),
        ({"a b": {"command": "x"}, "a_b": {"command": "x"}}, "rename one"),
    ],
)
def test_a_mistake_in_the_config_is_named(local, servers, complaint):
    with pytest.raises(LampsonError, match=complaint):
        Rig(local, servers).offer()


def wrapped():
    entry = odd("odd", "parent", "stubborn")
    script = f"{shlex.join([entry['command'], *entry['args']])}; exit"
    return {"odd": odd(command="sh", args=["-c", script])}


def test_no_process_is_left_after_reconnections_and_close(local):
    rig = Rig(local, wrapped())
    for _ in range(20):
        rig.call("mcp__odd__exit")
    rig.call("mcp__odd__give")
    pids = rig.noted("pid")
    assert len(pids) == 42 and all(map(is_alive, pids[-2:]))
    rig.lampson.close()
    eventually(lambda: not any(map(is_alive, pids)))


def test_no_process_is_left_after_the_app_is_killed(local):
    rig = Rig(local, wrapped())
    code = (
        "import llamphouse; c = llamphouse.Lampson(local={'workspace': '.'}); c.ask('Hi'); input()"
    )
    options = {"cwd": local.folder, "env": os.environ | local.env, "stdin": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **options) as app:
        eventually(lambda: local.model.requests)
        assert [is_alive(pid) for pid in rig.noted("pid")] == [True, True]
        app.kill()
    eventually(lambda: not any(map(is_alive, rig.noted("pid"))))
