import threading

from llamphouse.testing import call, say
from tests.engine.durability.till import goes_on, result, texts, until
from tests.stage import eventually


def send(lampson, text, **options):
    """The rest of its stream, once the message has been acknowledged."""
    events = lampson.stream(text, thread="t", **options)
    next(events)
    return events


def test_steering_joins_at_the_next_step_but_overtakes_no_queued_message(rig, model, till):
    model.script(call("charge", amount=5))
    model.respond = lambda request: f"re {request.prompt}"
    lampson = rig.client(tools=till.tools)
    streams = [send(lampson, "a")]
    eventually(lambda: till.effects)
    policies = {"b": "steer", "c": "steer", "d": "queue", "e": "steer"}
    streams += [send(lampson, text, on_busy=policy) for text, policy in policies.items()]
    till.release.set()
    assert [result(each)["text"] for each in streams] == ["re c"] * 3 + ["re d", "re e"]
    assert texts(lampson) == list("abcde")


def test_interrupt_ends_all_that_is_ahead_and_keeps_what_was_said(rig, model):
    model.script(say(["So far"], then="hang"))
    lampson = rig.client()
    running = send(lampson, "a")
    queued = send(lampson, "b")
    until(running, "delta")
    request = goes_on(lampson, model, on_busy="interrupt")
    assert result(running)["stopped"] == result(queued)["stopped"] == "cancelled"
    assert model.requests[0].hung_up.wait(10)
    assert [message["content"] for message in request.messages] == ["a", "So far", "b", "next"]


def test_callers_in_two_processes_take_turns_on_a_new_thread(rig, model, later):
    model.respond = lambda request: f"re {request.prompt}"
    clients = rig.client(), rig.elsewhere()
    asked = [later(clients[n % 2].ask, str(n), thread="t") for n in range(10)]
    assert [each.result(30)["text"] for each in asked] == [f"re {n}" for n in range(10)]
    assert [len(request.messages) for request in model.requests] == list(range(1, 20, 2))


def test_rejected_callers_leave_no_message(rig, model, later):
    answer = threading.Event()
    model.respond = lambda request: answer.wait(30) and request.prompt
    clients = rig.client(), rig.elsewhere()
    asked = [later(clients[n % 2].ask, str(n), thread="t", on_busy="reject") for n in range(10)]
    eventually(lambda: sum(each.done() for each in asked) == 9)
    answer.set()
    assert [each.exception().status for each in asked if each.exception(30)] == [409] * 9
    assert texts(clients[0]) == [each.result()["text"] for each in asked if not each.exception()]
