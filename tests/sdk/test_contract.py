"""The whole SDK: each test runs on every engine, through both clients."""

import asyncio
import base64
import threading
from dataclasses import dataclass
from datetime import date
from functools import cache

import pytest

from llamphouse import LampsonError, ToolError, tool
from llamphouse.testing import call, fail, say
from tests.sdk.rig import PNG, Awaited, hanging, meanwhile, of_kind, refused, said, texts
from tests.stage import CLUSTER_MODES, MODES, eventually

refunds = []
AGENTS = [{"id": "poet", "description": "Rhymes.", "instructions": "Rhyme.", "tools": ["*"]}]


@tool
def stock(product: str) -> int:
    """Units in stock."""
    if product != "bread":
        raise ToolError("We only sell bread.")
    return 3


@tool
async def whoami(ctx: dict) -> dict:
    """The caller."""
    return ctx


@tool(approval=True)
def refund(amount: int) -> str:
    """Pay back."""
    refunds.append(amount)
    return f"refunded {amount}"


@dataclass
class Order:
    count: int
    day: date


ORDER, ORDER_JSON = Order(2, date(2026, 1, 2)), '{"count": 2, "day": "2026-01-02"}'


@pytest.fixture(scope="module", params=MODES + CLUSTER_MODES)
def engine(request):
    return request.param


@pytest.fixture(scope="module", params=["sync", "async"])
def connect(request, shared):
    made = []

    def connect(**options):
        if request.param == "sync":
            return shared.client(**options)
        made.append(Awaited(shared, **options))
        return made[-1]

    yield connect
    for client in made:
        client.end()


@pytest.fixture(scope="module")
def usual(connect):
    return cache(lambda: connect(tools=[stock, whoami, refund], agents=AGENTS))


@pytest.fixture
def lampson(usual, script):
    refunds.clear()
    return usual()


def busy(lampson, script, thread):
    """The open stream of a run whose model has stalled, and that run's id."""
    script(hanging())
    events = lampson.stream("first", thread=thread)
    return events, next(event["run"] for event in events if event["kind"] == "delta")


def test_ask_answers_from_a_tools_result(lampson, script, thread):
    script(call("stock", product="bread"), "We have 3.")
    result = lampson.ask(" Bread? {x} é🙂\n", thread=thread)
    usage, session, run = result.pop("usage"), result.pop("session"), result.pop("run")
    assert result == {
        "agent": "default",
        "thread": thread,
        "text": "We have 3.",
        "steps": 2,
        "stopped": "done",
    }
    assert usage["input"] > 0 and usage["output"] > 0 and usage["cached"] == 0
    assert session and run.startswith("run_")
    assert script.requests[0].prompt == " Bread? {x} é🙂\n"
    assert script.requests[1].results == ["3"]


def test_a_stream_tells_each_step_in_order(lampson, script, thread):
    script([say(["Wait."]), call("stock", product="milk")], say(["No ", "milk."]))
    events = list(lampson.stream("Milk?", thread=thread))
    result = events[-1]["data"]
    assert [event["kind"] for event in events if event["kind"] != "delta"] == [
        *("session", "assistant", "tool_call", "tool_result", "assistant", "done")
    ]
    assert "".join(of_kind(events, "delta")) == "Wait.No milk."
    assert of_kind(events, "assistant") == ["Wait.", "No milk."]
    assert events[0]["data"] == {"agent": "default", "thread": thread, "session": result["session"]}
    [asked] = of_kind(events, "tool_call")
    assert asked == {"id": asked["id"], "name": "stock", "args": {"product": "milk"}}
    assert of_kind(events, "tool_result") == [
        {"call": asked, "output": "ERROR: We only sell bread.", "failed": True}
    ]
    numbers = [event["seq"] for event in events]
    assert numbers == sorted(set(numbers))
    for event in events:
        assert event.keys() == {"kind", "data", "agent", "thread", "run", "seq"}
        assert (event["agent"], event["thread"], event["run"]) == ("default", thread, result["run"])


def test_each_agent_has_its_instructions_and_its_threads(lampson, script, thread):
    assert {"id": "poet", "description": "Rhymes."} in lampson.agents()
    assert {agent["id"] for agent in lampson.agents()} == {"poet", "default"}
    lampson.ask("one", thread=thread)
    assert lampson.ask("two", thread=thread, agent="poet")["agent"] == "poet"
    assert (script.requests[1].system, said(script.requests[1])) == ("Rhyme.", ["two"])
    assert texts(lampson.history(thread, agent="poet")) == ["two", "ok"]


def test_a_thread_goes_on_by_name_or_by_session(lampson, script, thread):
    lampson.ask("one", thread=thread)
    lampson.ask("two", thread=thread)
    session = lampson.ask("three", agent="poet")["session"]
    assert lampson.ask("four", session=session)["agent"] == "poet"
    lampson.ask("five")
    assert list(map(said, script.requests)) == [
        *(["one"], ["one", "ok", "two"], ["three"], ["three", "ok", "four"], ["five"])
    ]
    assert texts(lampson.history(session=session)) == ["three", "ok", "four", "ok"]


def test_history_holds_calls_and_results(lampson, script, thread):
    assert lampson.history(thread) == []
    script(call("stock", product="bread"), "Three.")
    run = lampson.ask("Bread?", thread=thread, from_={"id": "c-1"})["run"]
    user, calling, result, answer = messages = lampson.history(thread)
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant"]
    assert (user["text"], user["person"], answer["text"]) == ("Bread?", "c-1", "Three.")
    assert calling["tool_calls"] == [
        {"id": result["call_id"], "name": "stock", "args": {"product": "bread"}}
    ]
    assert {message["run"] for message in messages} == {run}


def test_threads_are_listed_by_person_and_deleted(lampson, script, thread):
    older, newer = f"{thread}/a b&c=é+%2F", f"{thread}?#"
    for name in (older, newer):
        lampson.ask("hello", thread=name, from_={"id": thread})
    lampson.ask("hello", thread=thread, from_={"id": "another"})
    assert [each["thread"] for each in lampson.threads(from_={"id": thread})] == [newer, older]
    assert [each["thread"] for each in lampson.threads()[:3]] == [thread, newer, older]
    assert refused(lampson.threads, from_={"name": "no id"}).status == 400
    assert [lampson.delete(older), lampson.delete(older)] == [True, False]
    assert [each["thread"] for each in lampson.threads(from_=thread)] == [newer]
    lampson.ask("anew", thread=older)
    assert said(script.requests[-1]) == ["anew"]


def test_sender_and_meta_reach_tools_and_not_the_model(lampson, script, thread):
    script(call("whoami"), "You.")
    sender, meta = {"id": 42, "name": "Ada"}, {"day": date(2026, 1, 2)}
    events = list(lampson.stream("Who?", thread=thread, from_=sender, meta=meta))
    [result] = of_kind(events, "tool_result")
    assert '"from":{"id":"42","name":"Ada","kind":"human"}' in result["output"]
    assert '"meta":{"day":"2026-01-02"}' in result["output"]
    assert f'"thread":"{thread}"' in result["output"]
    assert "Ada" not in str(script.requests[0].body)


def test_images_go_as_bytes_paths_or_dicts(lampson, script, thread, tmp_path):
    (tmp_path / "a.jpg").write_bytes(PNG)
    image = {"media_type": "image/png", "data": base64.b64encode(PNG).decode()}
    lampson.ask("See?", thread=thread, images=[PNG, tmp_path / "a.jpg", image])
    parts = script.requests[0].messages[-1]["content"]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    assert urls == [f"data:image/png;base64,{image['data']}"] * 3
    assert lampson.history(thread)[0]["images"] == [image] * 3


def test_a_person_may_be_given_by_id_but_an_approval_only_so(connect, script, thread):
    lampson = connect()
    lampson.ask("Hi", thread=thread, from_="c-42")
    assert lampson.history(thread)[0]["person"] == "c-42"
    with pytest.raises(TypeError, match=r"approval\['id'\]"):
        lampson.approve({"id": "approval_1"})


def test_threads_come_in_pages(lampson, script, thread):
    for name in "abc":
        lampson.ask("Hi", thread=thread + name, from_=thread)
    first = lampson.threads(thread, limit=2)
    rest = lampson.threads(thread, limit=2, before=first[-1]["updated_at"])
    assert [[each["thread"][-1] for each in page] for page in (first, rest)] == [["c", "b"], ["a"]]
    with pytest.raises(LampsonError, match="'limit' must be from 1"):
        lampson.threads(limit=0)


def test_a_clients_own_options(connect, script, thread):
    heard, questions = [], []
    lampson = connect(
        agent="clerk",
        agents=[{"id": "clerk", "tools": ["late", "absent"]}],
        on_warning=heard.append,
        on_approval=lambda approval: questions.append(approval["tool"]) or True,
    )
    assert lampson.ask("one", thread=thread)["agent"] == "clerk"
    lampson.ask("two", thread=thread)
    assert heard == lampson.warnings and len(heard) == 2
    assert "'late'" in heard[0] and "'absent'" in heard[1]

    @lampson.tool(name="late", approval=True)
    def double(number: int) -> int:
        """Twice a number."""
        return number * 2

    script(call("late", number=4), "Eight.")
    assert lampson.ask("three", thread=thread)["text"] == "Eight."
    assert (double(1), script.requests[-1].results, questions) == (2, ["8"], ["late"])
    assert len(lampson.history(thread)) == 8 and len(heard) == 2

    script(hanging())
    waiting = meanwhile(lampson.ask, "four", thread=thread)
    script.wait(5)
    lampson.close()
    lampson.close()
    assert waiting.exception(20).code == "closed"
    assert refused(lampson.ask, "five").code == refused(lampson.agents).code == "closed"


def test_output_is_converted_after_the_model_has_corrected_it(lampson, script, thread):
    script('{"count": "some"}', f"```json\n{ORDER_JSON}\n```")
    assert lampson.ask("Order", thread=thread, output=Order)["output"] == ORDER
    assert "count" in script.requests[1].text and "day" in script.requests[1].text
    assert [message["role"] for message in lampson.history(thread)] == ["user", "assistant"]
    script("[1, 2]")
    assert list(lampson.stream("List", output=list[int]))[-1]["data"]["output"] == [1, 2]


def test_output_that_never_fits_is_an_error(lampson, script, thread):
    script("no", "no", "no")
    error = refused(lampson.ask, "Order", thread=thread, output=Order)
    assert (error.status, error.code, error.result["steps"]) == (502, "output", 3)
    assert "output" not in lampson.ask("Never mind", thread=thread)


def test_cancel_ends_a_run_and_job_reports_it(lampson, script, thread):
    events, run = busy(lampson, script, thread)
    assert lampson.job(run) == {"job": run, "status": "running", "result": None, "delivered": False}
    result = lampson.cancel(run)
    assert result["stopped"] == "cancelled"
    assert list(events)[-1]["data"] == result == lampson.cancel(run) == lampson.job(run)["result"]
    assert script.requests[0].hung_up.wait(20)
    after = lampson.ask("next", thread=thread)
    assert lampson.cancel(after["run"]) == after
    assert lampson.job(after["run"])["status"] == "done"


def test_resume_gives_what_follows_any_event(lampson, script):
    script(call("stock", product="bread"), say(["Three."]))
    events = list(lampson.stream("Bread?"))
    run = events[0]["run"]
    assert list(lampson.resume(run)) == events
    for index, event in enumerate(events):
        assert list(lampson.resume(run, after=event["seq"])) == events[index + 1 :]


def test_approve_continues_the_run_with_its_output_type(lampson, script, thread):
    script(call("refund", amount=5), ORDER_JSON)
    stopped = lampson.ask("Refund", thread=thread, output=Order)
    [approval] = stopped["approvals"]
    assert (stopped["stopped"], refunds) == ("approval", [])
    assert (approval["tool"], approval["args"]) == ("refund", {"amount": 5})
    assert approval in lampson.approvals()
    result = lampson.approve(approval["id"], {"amount": 4})
    assert (result["run"], result["output"], refunds) == (stopped["run"], ORDER, [4])
    assert approval not in lampson.approvals()
    error = refused(lampson.deny, approval["id"])
    assert (error.status, error.code) == (409, "already_approved")


def test_deny_tells_the_model_why(lampson, script):
    script(call("refund", amount=5), "Sorry.")
    [approval] = lampson.ask("Refund")["approvals"]
    assert lampson.deny(approval["id"], "too late")["text"] == "Sorry."
    assert "too late" in script.requests[1].results[0] and refunds == []


def test_on_approval_decides_each_call_inline(lampson, script):
    async def decide(approval):
        return {1: True, 2: "no way", 3: {"amount": 30}, 4: None}[approval["args"]["amount"]]

    script([call("refund", amount=amount) for amount in (1, 2, 3, 4)], "Settled.")
    events = list(lampson.stream("Refund", on_approval=decide))
    assert [result["text"] for result in of_kind(events, "done")] == ["Settled."]
    assert len(of_kind(events, "approval")) == len(of_kind(events, "tool_result")) == 4
    assert refunds == [1, 30] and "no way" in script.requests[1].results[1]


def test_on_approval_yields_to_a_quicker_decision(lampson, script):
    async def too_slow(approval):
        denying.append(await asyncio.to_thread(lampson.deny, approval["id"]))
        return True

    denying = []
    script(call("refund", amount=5), "Denied.")
    assert [lampson.ask("Refund", on_approval=too_slow)] == denying
    assert refunds == []


def test_an_approval_given_after_the_timeout_runs_nothing(lampson, script, thread):
    async def late(approval):
        return await asyncio.sleep(0.3, True)

    script.default = lambda request: call("refund", amount=5) if request.text == "Refund" else "ok"
    error = refused(lampson.ask, "Refund", thread=thread, timeout=0.3, on_approval=late)
    assert (error.status, error.code) == (408, "timeout")
    assert lampson.ask("next", thread=thread)["stopped"] == "done"
    assert refunds == [] and "outcome_unknown" not in str(lampson.history(thread))


def test_a_receipt_shows_what_the_run_had(lampson, script):
    script(call("stock", product="bread"), "Three.")
    receipt = lampson.receipt(lampson.ask("Bread?", agent="poet")["run"])
    assert (receipt["agent"], receipt["prompt"]) == ("poet", "Rhyme.")
    assert [spec["name"] for spec in receipt["tools"]] == ["stock", "whoami", "refund"]
    assert "options" not in receipt["tools"][0]  # Those of a host's tool name its paths.
    assert [step["kind"] for step in receipt["steps"]] == ["model", "tool", "model"]


def test_an_idempotency_key_gives_one_run(lampson, script, thread):
    first = lampson.ask("Pay", thread=thread, idempotency_key=thread)
    assert lampson.ask("Pay", thread=thread, idempotency_key=thread) == first
    error = refused(lampson.ask, "Pay more", thread=thread, idempotency_key=thread)
    assert (error.status, error.code, len(script.requests)) == (409, "idempotency_conflict", 1)


def test_a_busy_thread_rejects_or_is_interrupted(lampson, script, thread):
    events, _ = busy(lampson, script, thread)
    error = refused(lampson.ask, "rejected", thread=thread, on_busy="reject")
    assert (error.status, error.code) == (409, "busy")
    assert lampson.ask("urgent", thread=thread, on_busy="interrupt")["text"] == "ok"
    assert list(events)[-1]["data"]["stopped"] == "cancelled"
    assert "rejected" not in texts(lampson.history(thread))


@pytest.mark.parametrize(("on_busy", "runs"), [(None, 2), ("steer", 1)])
def test_a_busy_thread_queues_or_is_steered(lampson, script, thread, on_busy, runs):
    go = threading.Event()
    script(lambda _: go.wait(20) and call("stock", product="bread"))
    first = meanwhile(lampson.ask, "first", thread=thread)
    script.wait(1)
    second = lampson.stream("second", thread=thread, on_busy=on_busy)
    next(second)
    go.set()
    results = [first.result(20), list(second)[-1]["data"]]
    assert len({result["run"] for result in results}) == runs
    assert said(script.requests[-1])[2:] == ["3", *["ok"] * (runs - 1), "second"]


def test_a_timeout_cancels_the_run(lampson, script, thread):
    script.default = lambda request: hanging() if request.text == "slow" else "ok"
    error = refused(lampson.ask, "slow", thread=thread, timeout=0.1)
    assert (error.status, error.code) == (408, "timeout")
    assert eventually(lambda: lampson.job(error.result["run"])["status"] == "cancelled")
    assert lampson.ask("next", thread=thread, on_busy="reject")["text"] == "ok"


def test_a_failed_run_raises_with_what_it_had_done(lampson, script, thread):
    script(call("stock", product="bread"), fail(401, "Revoked."), fail(401, "Revoked."))
    error = refused(lampson.ask, "Bread?", thread=thread)
    assert (error.status, error.result["steps"]) == (502, 1)
    assert "Revoked." in str(error) and error.result["stopped"] == f"error: {error}"
    kinds = []
    with pytest.raises(LampsonError, match="Revoked") as caught:
        kinds.extend(event["kind"] for event in lampson.stream("Again?", thread=thread))
    assert (kinds, caught.value.code) == (["session", "error", "done"], error.code)
    assert lampson.ask("Now?", thread=thread)["text"] == "ok"


@pytest.mark.parametrize("id", ["nothing", "a/b?c#d é"])
def test_what_does_not_exist_is_not_found(lampson, id):
    errors = [
        *(refused(method, id) for method in (lampson.job, lampson.cancel, lampson.receipt)),
        *(refused(method, id) for method in (lampson.approve, lampson.deny)),
        refused(list, lampson.resume(id)),
        refused(lampson.ask, "hello", agent=id),
        refused(lampson.ask, "hello", session=id),
        refused(lampson.history, session=id),
    ]
    for error in errors:
        assert (error.status, error.code, error.result) == (404, "not_found", None)
        assert id in str(error)


def test_bad_values_are_refused_by_name(lampson, script):
    for name, value in [
        *[("thread", name) for name in ("", 7, "a\0b", "a\udc97b", "x" * 513)],
        *[("timeout", seconds) for seconds in (0, -1)],
        ("on_busy", "wait"),
        ("meta", [1]),
        ("from_", 7),
        ("images", [{"data": "AA=="}]),
    ]:
        error = refused(lampson.ask, "hello", **{name: value})
        assert (error.status, error.code) == (400, "invalid")
        assert name.rstrip("_") in str(error)
    assert "blank" in str(refused(lampson.ask, " \n"))
    for method in (lampson.history, lampson.delete):
        assert refused(method).status == refused(method, "a\udc97b").status == 400
    assert script.requests == []


def test_misuse_is_a_type_error_that_names_the_argument(lampson):
    for name, value in [
        *[("text", None), ("thraed", "t"), ("images", PNG), ("images", [7])],
        *[("timeout", seconds) for seconds in ("5", float("nan"), float("inf"))],
        ("on_approval", True),
    ]:
        with pytest.raises(TypeError, match=name.rstrip("s")):
            lampson.ask(**{"text": "hello", name: value})
