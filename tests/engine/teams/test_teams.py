"""Delegates and handovers, through the SDK."""

import threading
from collections import Counter
from dataclasses import dataclass
from wsgiref.simple_server import make_server

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call, fail, say
from tests.api.native.apps import serving
from tests.engine.teams.crew import ANSWER, OFFICE, OPENINGS, agent, ask, play, refunder, told
from tests.stage import eventually


def office(stage, ledger, **options):
    play(stage.model, **OPENINGS)
    options |= {"tools": [refunder(ledger)], "agents": OFFICE, "on_warning": None}
    return stage.client(agent="boss", **options)


def test_nested_and_parallel_approvals_outlive_the_engine(rig):
    client = office(rig, ledger := [])
    events = list(client.stream("Refund.", thread="t"))
    waiting = events[-1]["data"]
    assert {child for child, _ in told(events, "approval")} == {"clerk", "till"}
    assert {(a["agent"], a["run"]) for a in client.approvals()} == {("boss", waiting["run"])}
    for approval in waiting["approvals"]:
        rig.crash()
        result = client.approve(approval["id"])
    assert (result["text"], sorted(ledger)) == (ANSWER, [("clerk", 1), ("till", 2)])

    events = list(client.resume(result["run"]))
    assert {event["run"] for event in events} == {result["run"]}
    assert not any("handover" in event for event in events)
    assert Counter(child for child, _ in told(events, "assistant")) == {
        None: 1,
        "clerk": 1,
        "till": 1,
    }
    runs = {event.get("child_run", event["run"]) for event in events}
    steps = [step for run in runs for step in client.receipt(run)["steps"] if "usage" in step]
    assert len(steps) == len(rig.model.requests) == 7
    assert result["usage"]["input"] == sum(step["usage"]["input"] for step in steps)
    assert [thread["thread"] for thread in client.threads()] == ["t"]


def test_childrens_calls_are_signed_too(served):
    with serving(make_server("127.0.0.1", 0, None)) as host:
        key = served.key("app", "--callback", host.url)
        signed = {"key": key["key"], "tools_url": host.url, "tools_secret": key["secret"]}
        client, posts = office(served, [], **signed), []
        host.set_app(lambda *request: posts.append(1) or client.tools_wsgi()(*request))
        assert client.ask("Refund.", on_approval=lambda _: True)["text"] == ANSWER
    assert len(posts) == 2


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_crash_at_any_commit_repeats_no_child_and_no_event(rig, when):
    rig.limit(recoveries=50)
    client = office(rig, ledger := [], on_approval=lambda _: True)
    client.agents()
    ended = threading.Event()

    def revive():
        while not ended.wait(0.02):
            rig.revive()

    (reviver := threading.Thread(target=revive)).start()
    try:
        for commits in range(2 + (when == "after"), 20, 4):
            ledger.clear()
            rig.arm(commits, when)
            events = list(client.stream("Refund."))
            (rig.faults / "fuse").unlink(missing_ok=True)
            assert rig.blown or commits > 10
            assert events[-1]["data"]["stopped"] == "done"
            assert len(ledger) == len(set(ledger))
            assert len({event["child_run"] for event in events if "child" in event}) == 3
            for kind, count in {"tool_call": 5, "tool_result": 5, "approval": 2}.items():
                assert len(told(events, kind)) == count, (commits, kind)
            drafts = Counter()
            for event in events:
                who = event.get("child")
                if event["kind"] == "delta":
                    drafts[who] = (drafts[who] or "") + event["data"]
                elif event["kind"] in ("assistant", "reset"):
                    draft = drafts.pop(who, "")
                    assert event["kind"] == "reset" or draft == event["data"]
    finally:
        ended.set()
        reviver.join()


def test_a_waiting_child_goes_on_though_its_agent_is_gone(served):
    served.write("agents/boss.agent.json", agent("boss", delegates=["till"]))
    till = served.write("agents/till.agent.json", agent("till", tools=["refund"]))
    play(served.model, **OPENINGS | {"boss": ask("till")})
    client = served.client(tools=[refunder([])])
    [approval] = client.ask("Refund.", agent="boss")["approvals"]
    till.unlink()
    served.restart()
    assert client.approve(approval["id"])["text"] == "boss(till(paid 2))"


@pytest.mark.parametrize("how", ["cancel", "delete", "message"])
def test_ending_a_run_reaches_its_children(local, model, how):
    client = office(local, ledger := [])
    play(model, **OPENINGS | {"clerk": say("Hm", then="hang")})
    children = {}
    for event in client.stream("Refund.", thread="t"):
        if "child" in event:
            children[event["child"]] = event["child_run"]
        if len(children) == 3:
            break
    [approval] = eventually(client.approvals)
    hanging = next(request for request in model.requests if request.system == "clerk")
    play(model, boss="Next.")
    if how == "delete":
        assert client.delete("t")
        for run in children.values():
            with pytest.raises(LampsonError, match="there is no run"):
                client.job(run)
    else:
        if how == "cancel":
            client.cancel(event["run"])
        on_busy = "queue" if how == "cancel" else "interrupt"
        assert client.ask("And now?", thread="t", on_busy=on_busy)["text"] == "Next."
        assert {client.job(run)["status"] for run in children.values()} == {"cancelled"}
    assert hanging.hung_up.wait(20)
    with pytest.raises(LampsonError, match=approval["id"]):
        client.approve(approval["id"])
    assert ledger == []


@dataclass
class Refund:
    euros: int


def test_a_handover_answers_on_the_thread_and_only_the_first_counts(stage, model):
    agents = [agent("desk", handover=["a.b", "a_b"]), agent("a.b"), agent("a_b")]
    both = [call("handover_to_a_b"), call("handover_to_a_b_1")]
    play(model, desk=both, **{"a.b": '{"euros": 3}'})
    client = stage.client(agents=agents, agent="desk")
    events = list(client.stream("Refund.", thread="t", output=Refund))
    result = events[-1]["data"]
    assert (result["agent"], result["answered_by"], result["output"]) == ("desk", "a.b", Refund(3))
    assert all(event["handover"] for event in events if event["kind"] == "delta")
    assert "already settled" in model.requests[-1].results[1]
    assert model.requests[-1].prompt == "Refund."
    assert client.history("t")[-1]["agent"] == "a.b"


def test_cycles_depth_and_failures_are_told_to_the_model(local, model):
    local.write("config.json", {"limits": {"call_depth": 3}})
    names = ["a", "b", "c", "d"]
    client = local.client(agents=[agent(id, delegates=names, handover=names) for id in names])
    to = {id: call(f"handover_to_{id}") for id in names}
    for openings, truth in [
        ({"a": ask("b"), "b": ask("a")}, "cycle: a → b → a"),
        ({"a": to["b"], "b": to["a"]}, "'a' has already had this turn"),
        ({"a": ask("b"), "b": ask("c"), "c": ask("d")}, "call_depth"),
        ({"a": to["b"], "b": to["c"], "c": to["d"]}, "call_depth"),
        ({"a": ask("b"), "b": fail(401, "Revoked.")}, "the agent 'b' failed"),
        ({"a": call("ask_b", message=7)}, "the string 'message'"),
    ]:
        play(model, **openings)
        assert truth in client.ask("Go.", agent="a")["text"]
    play(model, a=to["b"], b=fail(401, "Revoked."))
    with pytest.raises(LampsonError, match=r"'b' failed.*Revoked"):
        client.ask("Go.", agent="a")


def test_chat_prints_only_the_answer_and_names_the_children(local, model, tmp_path):
    for each in OFFICE:
        local.write(f"agents/{each['id']}.agent.json", each)
    source = "from tests.engine.teams.crew import refunder\nrefund = refunder([])"
    (tools := tmp_path / "tools.py").write_text(source)
    play(model, **OPENINGS)
    done = local.command("chat", "--agent", "boss", "--tools", str(tools), input="Go.\ny\ny\n")
    assert done.stdout == f"{ANSWER}\n"
    for line in ("[till] call refund", '{"euros": 1} for clerk?', "[clerk] clerk(paid 1)"):
        assert line in done.stderr
