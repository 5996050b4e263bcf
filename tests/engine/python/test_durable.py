"""Real deaths of a real server."""

import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from llamphouse import Lampson, LampsonError, tool
from llamphouse.testing import call
from tests.stage import Server

APP = Path(__file__).with_name("mortal.py")


class Rig:
    def __init__(self, stage):
        self.stage, self.server, self._lives = stage, None, 0
        stage.write("config.json", {"limits": {"recoveries": 100}})

    def start(self, **env):
        """In place of the server before, and at its address."""
        port = self.server.port if self.server else 0
        if self.server:
            self.server.kill()
        self._lives += 1
        log = self.stage.folder / f"{self._lives}.log"
        argv = [sys.executable, APP, str(port)]
        self.server = Server(argv, os.environ | self.stage.env | env, log)

    def live(self, **env):
        """The exit status of a server that is left to die."""
        argv, env = [sys.executable, APP, "0"], os.environ | self.stage.env | env
        return subprocess.run(argv, env=env, cwd=self.stage.folder, timeout=30).returncode

    def book(self, name):
        path = self.stage.folder / f"{name}.jsonl"
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []

    def through_a_death(self, agent):
        """The events of a run as a caller gets them, who stays while the server restarts."""
        self.start()
        with Lampson(url=self.server.url) as client, ThreadPoolExecutor() as pool:
            reading = pool.submit(list, client.stream("Hi", agent=agent, thread="t"))
            assert self.server.process.wait(20) == 9
            self.start()
            events = reading.result(30)
            return events, [each["text"] for each in client.history("t", agent=agent)]


@pytest.fixture
def rig(served):
    made = Rig(served)
    yield made
    made.server.kill()


def own(events, *kinds):
    return [e["data"] for e in events if e["kind"] in kinds and "child" not in e]


def test_killed_between_steps(rig):
    events, history = rig.through_a_death("between")
    assert history == ["Hi", "A", "one two B"]
    assert own(events, "delta", "reset") == ["one ", "two ", "B"]
    assert len(own(events, "custom")) == 1
    assert rig.book("effects") == ["a", "b"]
    assert rig.book("seen") == [["Hi"], ["Hi", "A"]] * 2


def test_killed_among_concurrent_steps(rig):
    _, history = rig.through_a_death("among")
    assert history == ["Hi", "['AGAIN', 'outcome_unknown', 'QUICK']"]
    assert Counter(rig.book("effects")) == {"quick": 1, "slow": 1, "again": 2}


def test_killed_during_a_child(rig):
    events, history = rig.through_a_death("parent")
    assert history == ["Hi", "CHILD done"]
    assert own(events, "delta", "reset") == ["CHILD", " done"]
    assert rig.book("effects") == ["child"]


def test_a_step_that_no_longer_matches_names_both(rig):
    with pytest.raises(LampsonError, match=r"the step 'charge' where .* the step 'refund'"):
        rig.through_a_death("changed")
    assert rig.book("effects") == ["c"]


def test_an_agent_that_is_not_durable_is_interrupted(rig):
    with pytest.raises(LampsonError) as raised:
        rig.through_a_death("frail")
    assert (raised.value.code, rig.book("effects")) == ("interrupted", ["frail"])


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("boss", ["boss", "durableboss"])
def test_an_approval_inside_a_child(rig, model, boss, restarts):
    paid = []

    @tool(approval=True)
    def pay() -> str:
        """Pay the bill."""
        paid.append(True)
        return "paid"

    model.script(call("pay"), "Paid.")
    rig.start()
    with Lampson(url=rig.server.url, tools=[pay]) as client:
        [approval] = client.ask("Hi", agent=boss)["approvals"]
        assert (approval["child"], paid) == ("clerk", [])
        if restarts:
            rig.start()
        if restarts and boss == "boss":
            with pytest.raises(LampsonError, match="interrupted"):
                client.approve(approval["id"])
            assert paid == []
        else:
            assert client.approve(approval["id"])["text"] == "Clerk: Paid."
            assert paid == [True]
    assert rig.book("effects") == ["before"]


def test_random_programs_end_the_same_however_often_they_are_killed(rig):
    def outcome(run, name):
        events = list(client.resume(run))
        history = [(m["role"], m["text"]) for m in client.history(name, agent="random")]
        shown, said = "", []
        for event in (event for event in events if "child" not in event):
            if event["kind"] == "assistant":
                assert event["data"].startswith(shown)
                said.append(event["data"])
            if event["kind"] in ("delta", "assistant", "reset"):
                shown = shown + event["data"] if event["kind"] == "delta" else ""
        children = [e["data"] for e in events if e["kind"] == "assistant" and "child" in e]
        return json.dumps([history, said, children, own(events, "custom")])

    def begin(kind):
        names = [f"{seed} {kind}" for seed in range(16)]
        streams = {name: client.stream(name, agent="random", thread=name) for name in names}
        return [(next(events)["run"], name, events) for name, events in streams.items()]

    rig.start()
    with Lampson(url=rig.server.url) as client:
        calm = [outcome(run, name) for run, name, _ in begin("calm")]
        (rig.stage.folder / "hold").touch()
        runs = begin("wild")
        rig.server.kill()
        (rig.stage.folder / "hold").unlink()
        for fate in range(6):
            assert rig.live(FATE=str(fate)) == 9
        rig.start()
        wild = [outcome(run, name).replace("wild", "calm") for run, name, _ in runs]

    assert wild == calm
    effects = Counter(name for name in rig.book("effects") if name.startswith("once"))
    assert max(effects.values()) == 1
    views = {(place, tuple(texts)) for place, texts in rig.book("views")}
    assert len(views) == len(dict(views))
