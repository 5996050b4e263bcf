import asyncio
import contextvars
import functools
import gc
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from llamphouse import Lampson
from llamphouse.errors import ToolError
from llamphouse.tools.definition import tool
from llamphouse.tools.shapes import Shape
from llamphouse.tools.toolbox import Toolbox, current_run
from tests.sdk.tools.calling import outcome, output, started

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["plain", "async"])
def flavour(request):
    """Makes a plain function into a tool of either kind."""

    def as_async(function):
        @functools.wraps(function)
        async def wrapper(*args, **kwargs):
            await asyncio.sleep(0)
            return function(*args, **kwargs)

        return wrapper

    return as_async if request.param == "async" else lambda function: function


def assert_silent(replies):
    with pytest.raises(queue.Empty):
        replies.get(timeout=0.1)


def test_declarations_are_a_new_list_only_after_a_change():
    toolbox = Toolbox([tool(name="a")(lambda: 1)])
    before = toolbox.declarations
    assert toolbox.declarations is before
    toolbox.add(tool(name="a", description="new")(lambda: 2))
    assert [each["description"] for each in before + toolbox.declarations] == ["", "new"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(toolbox.add, (tool(name=f"t{n}")(lambda: 1) for n in range(100))))
    assert len(toolbox.declarations) == 101
    with pytest.raises(ValueError, match="two tools are named 'a'"):
        Toolbox(tool(name="a")(lambda: 1) for _ in range(2))


@pytest.mark.parametrize("name", ["missing", None, ["a"]])
def test_an_unknown_name_is_an_error(name):
    replies = queue.SimpleQueue()
    Toolbox().start({"name": name}, replies.put)
    assert "no tool named" in replies.get(timeout=5)["error"]


def test_a_bad_call_does_not_run_and_says_what_to_correct(flavour):
    ran = []

    @flavour
    def add(a: int):
        ran.append(a)

    assert outcome(add, {"a": True})["error"].endswith("again:\na: expected an integer, got true")
    assert "expected an object" in outcome(add, [1])["error"]
    assert not ran


@pytest.mark.parametrize("args", [{"ctx": {"from": "c-1"}}, '{"ctx": {"from": "c-1"}}'])
def test_the_model_cannot_write_ctx(flavour, args):
    whose = flavour(tool(name="whose")(lambda ctx: ctx["from"]))
    assert output(whose, args, ctx={"from": "c-42"}) == "c-42"
    assert output(flavour(tool(name="none")(lambda **more: more)), args) == {}


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ValueError("no bread"), "ValueError: no bread"),
        (SystemExit(3), "SystemExit: 3"),
        (KeyboardInterrupt(), "KeyboardInterrupt"),
        (TimeoutError("slow"), "TimeoutError: slow"),
        (asyncio.CancelledError(), "CancelledError"),
        (Unprintable(), "Unprintable"),
    ],
)
def test_a_failure_gives_its_text_to_the_model_and_its_traceback_to_the_log(
    flavour, caplog, error, text
):
    @flavour
    def fail():
        raise error

    assert outcome(fail) == {"error": text}
    [record] = caplog.records
    assert (record.name, record.exc_info[1]) == ("llamphouse", error)


def test_a_tool_error_is_passed_on_as_it_is(flavour, caplog):
    @flavour
    def fail():
        raise ToolError("Ask for the order number.")

    assert outcome(fail) == {"error": "Ask for the order number."}
    assert not caplog.records


def test_a_failure_after_the_tool_ran_never_says_that_it_did_not(flavour):
    cycle = []
    cycle.append(cycle)
    assert "ran, but" in outcome(flavour(tool(name="a")(lambda: cycle)))["error"]
    mismatching = flavour(tool(name="a")(lambda: Shape(int).convert("x")))
    assert outcome(mismatching)["error"].startswith("Mismatch: ")


def test_generators_and_awaitables_are_run_to_their_end():
    def numbers():
        yield current_run.get()

    async def async_numbers():
        await asyncio.sleep(0)
        yield current_run.get()

    async def later():
        return [current_run.get()]

    def deferring():
        return later()

    for function in (numbers, async_numbers, deferring):
        assert output(function, ctx={"run": "r1"}) == ["r1"]


def test_each_call_has_a_copy_of_its_callers_context(flavour):
    user = contextvars.ContextVar("user")

    @flavour
    def who():
        found = user.get()
        user.set("changed")
        return [found, current_run.get()]

    for name in ("ann", "bob"):
        context = contextvars.Context()
        context.run(user.set, name)
        assert output(who, context=context, ctx={"run": "r1"}) == [name, "r1"]
        assert context.run(output, who) == [name, None]
        assert dict(context) == {user: name}


def test_plain_calls_run_in_parallel():
    barrier = threading.Barrier(50, timeout=10)
    meet = tool(name="meet")(lambda: barrier.wait())
    calls = [started(meet)[0] for _ in range(50)]
    assert sorted(replies.get(timeout=20)["output"] for replies in calls) == list(range(50))


def test_an_async_tool_runs_on_the_given_loop():
    async def where():
        return id(asyncio.get_running_loop())

    async def main():
        loop = asyncio.get_running_loop()
        assert await asyncio.to_thread(output, where, loop=loop) == id(loop)
        return loop

    assert outcome(where, loop=asyncio.run(main())) == {
        "error": "RuntimeError: Event loop is closed"
    }


@pytest.mark.parametrize("timeout", [0.3, 60])
def test_a_plain_call_that_timed_out_or_was_cancelled_replies_nothing(timeout):
    running, release = threading.Event(), threading.Event()
    slow = tool(name="slow", timeout=timeout)(lambda: (running.set(), release.wait(20)))
    replies, cancel = started(slow)
    assert running.wait(5)
    cancel() if timeout == 60 else release.wait(timeout)
    release.set()
    assert_silent(replies)


@pytest.mark.parametrize("swallow", [False, True])
@pytest.mark.parametrize("timeout", [0.3, 60])
def test_an_async_call_is_cancelled_and_replies_nothing(timeout, swallow, caplog):
    running, stopped = threading.Event(), threading.Event()

    @tool(timeout=timeout)
    async def slow():
        running.set()
        try:
            await asyncio.get_running_loop().create_future()
        except asyncio.CancelledError:
            stopped.set()
            if not swallow:
                raise

    replies, cancel = started(slow)
    assert running.wait(5)
    if timeout == 60:
        gc.collect()
        cancel()
    assert stopped.wait(5)
    assert_silent(replies)
    assert not caplog.records


@pytest.mark.parametrize("turns", [0, 1])
def test_a_call_cancelled_before_it_begins_never_runs(turns):
    ran = []

    async def mark():
        ran.append(1)

    async def main():
        replies, cancel = started(mark, loop=asyncio.get_running_loop())
        for _ in range(turns):
            await asyncio.sleep(0)
        cancel()
        await asyncio.sleep(0.01)
        return replies

    assert_silent(asyncio.run(main()))
    gc.collect()
    assert not ran


async def async_predicate(amount):
    return amount > 100


@pytest.mark.parametrize(
    "predicate",
    [
        lambda amount: amount > 100,
        async_predicate,
        lambda amount: async_predicate(amount),
        lambda ctx, amount: amount > ctx["limit"],
        lambda args: args["amount"] > 100 and set(args) == {"amount", "currency"},
        lambda args, ctx: args["amount"] > ctx["limit"],
        lambda amount, currency, limit=100: amount > limit and currency == "EUR",
        lambda **args: args.get("amount", 0) > 100,
        lambda amount: "yes" if amount > 100 else "",
    ],
)
def test_only_the_predicate_runs_and_on_converted_arguments(predicate, caplog):
    ran = []

    @tool(approval=predicate)
    def pay(amount: int, ctx, currency: str = "EUR"):
        ran.append(amount)

    asking = {"purpose": "approval", "ctx": {"limit": 100}}
    assert output(pay, {"amount": "101"}, **asking) is True
    assert output(pay, {"amount": "100"}, **asking) is False
    assert "amount: expected an integer" in outcome(pay, {"amount": "x"}, **asking)["error"]
    assert not ran
    assert not caplog.records


def test_a_predicate_sees_what_is_bound():
    class Bank:
        limit = 5

        @tool(approval=lambda self, amount: amount > self.limit)
        def pay(self, amount: int): ...

    assert [output(Bank().pay, {"amount": n}, purpose="approval") for n in (5, 6)] == [False, True]


def test_a_predicate_that_raises_asks(flavour, caplog):
    pay = tool(name="pay", approval=flavour(lambda: 1 / 0))(lambda: None)
    assert output(pay, purpose="approval") is True
    assert caplog.records[0].exc_info[0] is ZeroDivisionError


def stock(product: str) -> int: ...


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"tools": stock}, r"write tools=\[function\]"),
        ({"tools": ["stock"]}, "not 'stock'; give the function itself"),
        ({"tools": [{"type": "function"}]}, "give the function itself"),
        ({"agents": [{"id": "a", "tools": [stock]}]}, "agent 'a' must list its tools by name"),
        ({"agents": [object()]}, "a Python agent goes in a file"),
    ],
)
def test_a_tool_or_an_agent_in_the_wrong_place_is_told_where_it_goes(options, remedy):
    with pytest.raises(TypeError, match=remedy):
        Lampson(local={}, **options)
