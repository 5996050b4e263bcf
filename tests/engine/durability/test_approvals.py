import time

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call, raw
from tests.engine.durability.till import goes_on, refusal, result, texts, told
from tests.stage import eventually


def test_approvals_survive_a_restart_and_each_call_gets_its_own_result(rig, model, till):
    model.script([call("email"), call("refund", amount=5), call("erase", table="users")], "Done.")
    lampson = rig.client(tools=till.tools)
    asked = lampson.ask("go", thread="t")
    rig.crash()
    assert asked["stopped"] == "approval" and lampson.approvals() == asked["approvals"]
    refund, erase = asked["approvals"]
    assert lampson.approve(refund["id"])["approvals"] == [erase]
    assert lampson.deny(erase["id"], "we need them")["text"] == "Done."
    assert till.effects == [("email",), ("refund", 5)]
    sent, refunded, denied = told(model.requests[1])
    assert (sent, refunded) == ("sent", "refunded 5") and "we need them" in denied


def test_a_predicate_picks_the_calls_and_edited_arguments_are_what_runs(rig, model, till):
    model.script([call("erase", table="scratch"), call("erase", table="users")], "Done.")
    lampson = rig.client(tools=till.tools)
    [approval] = lampson.ask("go")["approvals"]
    assert approval["args"] == {"table": "users"}
    assert lampson.approve(approval["id"], {"table": "logs"})["text"] == "Done."
    assert till.effects == [("erase", "scratch"), ("erase", "logs")]
    assert "logs" in told(model.requests[1])[1]


@pytest.mark.parametrize("rival", ["approve", "deny"])
def test_of_two_deciders_one_wins_and_the_other_is_told(rig, model, till, later, rival):
    model.respond = lambda request: "Done." if request.results else call("refund", amount=5)
    first, second = rig.client(tools=till.tools), rig.elsewhere(tools=till.tools)
    for _ in range(5):
        till.effects.clear()
        id = first.ask("go")["approvals"][0]["id"]
        decisions = [later(first.approve, id), later(getattr(second, rival), id)]
        [loser] = filter(None, [each.exception(30) for each in decisions])
        assert isinstance(loser, LampsonError) and loser.status == 409
        assert (
            till.effects == {"already_approved": [("refund", 5)], "already_denied": []}[loser.code]
        )


def test_a_new_message_ends_the_wait_and_a_late_approval_is_refused(rig, model, till):
    model.script(call("refund", amount=5))
    lampson = rig.client(tools=till.tools)
    [approval] = lampson.ask("go", thread="t")["approvals"]
    assert "not approved" in told(goes_on(lampson, model))[0]
    assert refusal(lampson.approve, approval["id"]).code == "already_withdrawn"
    assert lampson.approvals() == till.effects == []


def test_an_approval_expires(rig, model, till):
    rig.limit(approval_seconds=0.2)
    model.script(call("refund", amount=5), "Nobody answered.")
    lampson = rig.client(tools=till.tools)
    asked = lampson.ask("go")
    eventually(lambda: not lampson.approvals())
    assert refusal(lampson.approve, asked["approvals"][0]["id"]).code == "already_expired"
    assert result(lampson.resume(asked["run"]))["text"] == "Nobody answered."
    assert "in time" in told(model.requests[1])[0] and not till.effects


def test_an_inline_decision_lost_in_a_crash_is_not_asked_for_again(rig, model, till, later):
    questions = []

    def decide(approval):
        questions.append(approval)
        if len(questions) == 1:
            rig.arm(1, "before")
        return True

    model.script(call("refund", amount=5), "Done.")
    asked = later(rig.client(tools=till.tools).ask, "go", on_approval=decide)
    eventually(lambda: rig.revive() or asked.done())
    assert asked.result()["text"] == "Done." and till.effects == [("refund", 5)]
    assert rig.blown and len(questions) == 1


def test_time_spent_waiting_for_a_person_is_not_the_runs(rig, model, till):
    rig.write("agents/default.agent.json", {"tools": ["*"], "budget_seconds": 1})
    model.script([call("refund", amount=1), call("refund", amount=2)], "Done.")
    lampson = rig.client(tools=till.tools)
    first, second = lampson.ask("go")["approvals"]
    time.sleep(1)
    lampson.deny(first["id"])
    assert lampson.approve(second["id"])["stopped"] == "done"


def test_parallel_calls_spend_the_runs_time_once(rig, model, till):
    rig.write("agents/default.agent.json", {"tools": ["*"], "budget_seconds": 2})
    model.script([call("charge", amount=n) for n in range(8)], call("refund", amount=1), "Done.")
    lampson = rig.client(tools=till.tools, on_approval=lambda _: True)
    events = lampson.stream("go")
    next(events)
    eventually(lambda: len(till.effects) == 8)
    time.sleep(0.3)
    till.release.set()
    assert result(events)["stopped"] == "done"


def test_reasoning_goes_back_unchanged_after_an_approval_and_a_restart(rig, model, till):
    signature = {"google": {"thought_signature": "c2ln"}}
    function = {"name": "refund", "arguments": '{"amount": 5}'}
    calls = [{"index": 0, "id": "c1", "function": function, "extra_content": signature}]
    delta = {"reasoning_content": "Musing.", "tool_calls": calls}
    model.script(raw({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]}), "Done.")
    lampson = rig.client(tools=till.tools)
    [approval] = lampson.ask("go", thread="t")["approvals"]
    rig.crash()
    lampson.approve(approval["id"])
    message = model.requests[1].messages[-2]
    assert message["reasoning_content"] == "Musing."
    assert message["tool_calls"][0]["extra_content"] == signature
    assert texts(lampson, "assistant") == ["", "Done."]
