import json
import random

from llamphouse import tool
from llamphouse.testing import call, say
from tests.engine.durability.till import goes_on, refusal, texts

RULES = "Be brief."


@tool
def page(size: int) -> str:
    """Read a page."""
    return "x" * size


def is_summary(request):
    return request.system.startswith("You keep notes")


def reader(chance):
    def respond(request):
        if is_summary(request):
            return "Notes. " * chance.randint(1, 60)
        if request.results and chance.random() < 0.7:
            return "Read."
        return [call("page", size=chance.randint(1, 400)) for _ in range(3)]

    return respond


def windows(rig, sizes):
    """An agent for each window, named by its size in tokens."""
    models = [{"id": f"m{n}", "provider": "openai", "contextWindowTokens": n} for n in sizes]
    rig.write("config.json", {"models": models})
    for n in sizes:
        agent = {"model": f"m{n}", "instructions": RULES, "tools": ["*"]}
        rig.write(f"agents/{n}.agent.json", agent)


def converse(lampson, model, thread, **options):
    """Six turns, of which the model sees what it must and the store keeps all."""
    said, calls = [f"Question {n} of {thread}" for n in range(6)], 0
    for text in said:
        model.requests.clear()
        done = lampson.ask(text, thread=thread, **options)
        assert done["text"] == "Read."
        calls += 3 * (done["steps"] - 1)
        for request in model.requests:
            assert is_summary(request) or (request.system, request.prompt) == (RULES, text)
    stored = lampson.history(thread, **options)
    assert [message["text"] for message in stored if message["role"] == "user"] == said
    sizes = {c["id"]: c["args"]["size"] for m in stored for c in m.get("tool_calls", ())}
    assert len(sizes) == calls
    assert {m["call_id"]: len(m["text"]) for m in stored if m["role"] == "tool"} == sizes


def test_every_declared_window_gives_valid_requests_and_loses_nothing(make_rig, model):
    rig, sizes = make_rig("local"), range(50, 2000, 100)
    windows(rig, sizes)
    model.respond = reader(random.Random(1))
    lampson = rig.client(tools=[page])
    for size in sizes:
        converse(lampson, model, str(size), agent=str(size))


def test_every_window_found_by_overflow_gives_valid_requests_and_loses_nothing(make_rig, model):
    rig = make_rig("local")
    rig.write("agents/default.agent.json", {"instructions": RULES, "tools": ["*"]})
    model.respond = reader(random.Random(2))
    lampson = rig.client(tools=[page])
    for model.window in range(1400, 6000, 200):
        converse(lampson, model, str(model.window))


def test_a_declared_window_is_never_overrun_and_its_summary_is_stored(rig, model):
    windows(rig, [1000])
    model.respond = lambda request: "The gist." if is_summary(request) else "Noted."
    lampson = rig.client(agent="1000")
    for number in range(20):
        lampson.ask(f"{number} {'word ' * 80}", thread="t")
    assert max(request.size for request in model.requests) < 4000
    rig.crash()
    assert "The gist." in goes_on(lampson, model).messages[1]["content"]
    assert len(texts(lampson)) == 21


def test_results_that_overflow_within_one_run_are_shortened(rig, model):
    model.window = 20_000
    turns = iter([*(call("page", size=9000 + n) for n in range(3)), "Read."])
    model.respond = lambda request: "The gist." if is_summary(request) else next(turns)
    lampson = rig.client(tools=[page])
    assert lampson.ask("read", thread="t")["text"] == "Read."
    assert list(map(len, texts(lampson, "tool"))) == [9000, 9001, 9002]
    goes_on(lampson, model)


def test_a_message_that_can_never_fit_fails_alone(rig, model):
    model.window, model.default = 2000, "Noted."
    lampson = rig.client()
    lampson.ask("I am Ada.", thread="t")
    assert "context window" in str(refusal(lampson.ask, "word " * 1000, thread="t"))
    assert len(model.requests) < 10
    assert "Ada" in str(goes_on(lampson, model).messages)


def test_each_budget_ends_a_run_and_the_thread_goes_on(rig, model):
    budgets = {"steps": 2, "budget_tokens": 1, "budget_seconds": 0.5}
    for name, value in budgets.items():
        rig.write(f"agents/{name}.agent.json", {"tools": ["*"], name: value})
    lampson = rig.client(tools=[page])
    model.script(call("page", size=1), call("page", size=2), "What I have.")
    done = lampson.ask("go", thread="t", agent="steps")
    assert (done["stopped"], done["text"]) == ("max_steps", "What I have.")
    assert not model.requests[2].tools or model.requests[2].body["tool_choice"] == "none"
    model.script(call("page", size=1))
    assert lampson.ask("go", thread="t", agent="budget_tokens")["stopped"] == "budget"
    model.script(say(["So far"], then="hang"))
    done = lampson.ask("go", thread="t", agent="budget_seconds")
    assert (done["stopped"], done["text"]) == ("budget", "So far")
    for name in budgets:
        goes_on(lampson, model, agent=name)


def test_a_model_that_repeats_one_call_is_stopped(rig, model):
    rig.limit(repeated_calls=3)
    model.respond = lambda _: call("page", size=1)
    lampson = rig.client(tools=[page])
    assert lampson.ask("go", thread="t")["stopped"] == "max_steps"
    assert len(texts(lampson, "tool")) == 3
    goes_on(lampson, model)


def test_a_receipt_outlasts_its_agent_and_holds_no_secret_or_path(rig, model):
    rig.env["OPENAI_API_KEY"] = "sk-very-secret-0123456789"
    rig.write("agents/default.agent.json", {"instructions": RULES, "tools": ["page"]})
    model.script(call("page", size=1), "Read.")
    lampson = rig.client(tools=[page])
    run = lampson.ask("go")["run"]
    receipt = lampson.receipt(run)
    rig.write("agents/default.agent.json", {"instructions": "Ramble.", "tools": ["*"]})
    rig.crash()
    assert goes_on(lampson, model).system == "Ramble."
    assert lampson.receipt(run) == receipt
    assert (receipt["prompt"], receipt["tools"][0]["name"]) == (RULES, "page")
    assert [step["kind"] for step in receipt["steps"]] == ["model", "tool", "model"]
    for private in (rig.env["OPENAI_API_KEY"], str(rig.folder), model.url):
        assert private not in json.dumps(receipt)
