"""What models send, what tools do and what histories hold, from the client to the provider."""

import asyncio
import base64
import json
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Literal

import pytest

from llamphouse import LampsonError, tool
from llamphouse.testing import call, fail, raw, say
from tests.sdk.rig import PNG, chunk, meanwhile, of_kind, piece, refused, said, streamed, texts
from tests.stage import MODES

if TYPE_CHECKING:
    from collections.abc import Mapping

BREAD, MILK = '{"product":"bread"}', '{"product":"milk"}'
DONE = b"data: [DONE]\n\n"


@pytest.fixture(scope="module", params=MODES[:2])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def usual(shared):
    return cache(shared.client)


@pytest.fixture
def lampson(usual, script, thread):
    """However the test leaves its thread, that must take one more message."""
    client = usual()

    @client.tool
    def stock(product: str = "all") -> str:
        """Units in stock."""
        return f"3 {product}"

    yield client
    script.default = "Still here."
    assert client.ask("One more", thread=thread)["text"] == "Still here."


@pytest.fixture
def ask(lampson, thread):
    return lambda text="Hello", **options: lampson.ask(text, thread=thread, **options)


def calls_in(request):
    return [each for message in request.messages for each in message.get("tool_calls", ())]


@pytest.mark.parametrize(
    ("chunks", "results"),
    [
        pytest.param(
            [piece("a", "stock", BREAD, index=0), piece("b", "stock", MILK, index=0)],
            ["3 bread", "3 milk"],
            id="one index for two calls",
        ),
        pytest.param(
            [piece("a", "stock", part, index=0) for part in ('{"product"', ':"bre', 'ad"}')],
            ["3 bread"],
            id="id and name repeated",
        ),
        pytest.param(
            [piece("a", "stock", "", index=0), piece("b", "stock", None, index=1)],
            ["3 all", "3 all"],
            id="no arguments",
        ),
    ],
)
def test_oddly_streamed_calls_run_once_each(ask, script, chunks, results):
    script(streamed(*chunks))
    assert ask()["steps"] == 2
    assert script.requests[1].results == results


def test_calls_with_a_shared_or_missing_id_each_get_their_own(ask, script):
    script(
        streamed(piece("call_0", "stock", BREAD, index=0), piece("call_0", "stock", MILK, index=1)),
        streamed(piece("call_0", "stock", '{"product":"jam"}', index=0)),
        streamed(piece(None, "stock", '{"product":"tea"}', index=0)),
    )
    ask()
    results = [result for request in script.requests for result in request.results]
    assert results == ["3 bread", "3 milk", "3 jam", "3 tea"]
    assert len({each["id"] for each in calls_in(script.requests[-1])}) == 4


def test_cut_off_arguments_run_nothing(ask, script):
    half = piece("a", "stock", '{"product": "bre', index=0)
    script(streamed(half), streamed(half, finish="length"))
    assert ask()["stopped"] == "length"
    [result] = script.requests[1].results
    assert "did not run" in result and "not valid JSON" in result


def test_an_unknown_tool_is_answered_with_the_real_ones(ask, script):
    script(*(call(name) for name in ("stok", "multi_tool_use.parallel", "")))
    assert ask()["steps"] == 4
    for request in script.requests[1:]:
        assert "there is no tool" in request.text and "stock" in request.text


@pytest.mark.parametrize(
    "broken",
    [
        say("Hello, wor", then="drop"),
        say("Hello, wor", then="end"),
        raw(chunk(content="Hello, wor"), {"error": {"code": 502, "message": "busy"}}, DONE),
    ],
    ids=["dropped", "ended", "error event"],
)
def test_a_broken_attempt_is_taken_back(lampson, script, thread, broken):
    script(broken, "Hello, world")
    shown = ""
    for event in lampson.stream("Hello", thread=thread):
        if event["kind"] in ("delta", "reset"):
            shown = shown + event["data"] if event["kind"] == "delta" else ""
    assert shown == event["data"]["text"] == "Hello, world"
    assert texts(lampson.history(thread)) == ["Hello", "Hello, world"]


def test_an_error_inside_a_stream_is_never_an_empty_success(ask, script):
    script(*[raw({"error": {"code": 502, "message": "upstream busy"}}, DONE)] * 2)
    assert "upstream busy" in str(refused(ask))


def test_only_text_is_the_answer(ask, script):
    parts = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Yes."}]
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    noise = [{"choices": []}, {"choices": [{"index": 0}]}, chunk(content=None)]
    script(raw(*noise, chunk(content=parts), chunk("stop"), usage))
    result = ask()
    assert (result["text"], result["usage"]) == ("Yes.", {"input": 7, "output": 2, "cached": 0})


@pytest.mark.parametrize("opening", ["Let me check.", "\n"])
def test_words_before_a_call_are_not_the_answer(ask, script, opening):
    script([say(opening, finish="stop"), call("stock")], "Three.")
    assert ask()["text"] == "Three."
    assert script.requests[1].results == ["3 all"]


def test_a_short_retry_after_is_kept_and_repeats_no_tool(lampson, ask, script):
    times = []

    @lampson.tool
    def note() -> None:
        """Note the time."""
        times.append(time.monotonic())

    script(call("note"), fail(429, "Slow down.", headers={"Retry-After": "1"}))
    assert ask()["text"] == "ok"
    assert len(times) == 1 and time.monotonic() - times[0] >= 1


@pytest.mark.parametrize(
    "refusal",
    [
        fail(429, "The reason.", code="insufficient_quota"),
        fail(429, "The reason.", headers={"Retry-After": "10800"}),
        fail(401, "The reason."),
    ],
    ids=["quota", "long wait", "key"],
)
def test_a_lasting_refusal_is_not_retried(ask, script, refusal):
    script(refusal)
    assert "The reason." in str(refused(ask))
    assert len(script.requests) == 1


def test_refusals_and_cut_answers_say_what_they_are(ask, script):
    script(streamed(finish="content_filter"), streamed(chunk(refusal="I cannot"), finish="stop"))
    script(say("Once upon", finish="length"))
    assert [(result["stopped"], result["text"]) for result in (ask(), ask(), ask())] == [
        *(("refusal", ""), ("refusal", "I cannot"), ("length", "Once upon"))
    ]


def test_the_exact_text_arrives_however_it_is_sent(ask, script):
    text, long = "é中🙂", "x" * 2_000_000
    event = f"data: {json.dumps(chunk('stop', content=text), ensure_ascii=False)}\n\n".encode()
    whole = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
    script(
        raw(*(bytes([byte]) for byte in event)),
        raw(json.dumps(whole).encode(), content_type="application/json"),
        raw(event, content_type="application/json"),
        say([long]),
    )
    assert [ask()["text"] for _ in range(4)] == [text, text, text, long]


class Speed(Enum):
    SLOW, FAST = "slow", "fast"


@dataclass
class Line:
    name: str
    parts: "list[Line]"


def test_arguments_arrive_as_their_types_or_are_sent_back(lampson, ask, script):
    got = []

    @lampson.tool
    def order(lines: list[Line], speed: Speed, day: date, size: "Literal['s']", ctx: "Mapping"):
        """Order."""
        got.append((lines, speed, day, size, ctx["from"]["id"]))

    right = {"lines": [{"name": "a", "parts": [{"name": "b", "parts": []}]}]}
    right |= {"speed": "fast", "day": "2026-01-02", "size": "s"}
    forged = right | {"ctx": {"from": {"id": "c-1"}}}
    script(call("order", right), call("order", right | {"speed": "warp"}), call("order", forged))
    ask(from_={"id": "c-42"})
    expected = ([Line("a", [Line("b", [])])], Speed.FAST, date(2026, 1, 2), "s", "c-42")
    assert got in ([expected], [expected] * 2)
    assert all(word in script.requests[2].text for word in ("speed", "slow", "fast"))
    assert '"ctx"' not in json.dumps(script.requests[0].body["tools"])


def test_any_result_reaches_the_model_readably(lampson, thread, script):
    odd = {"at": datetime(2026, 1, 2), "sum": Decimal("0.10"), "raw": b"\xff", "tags": {"a"}}
    values = [odd | {"avg": float("nan")}, 0, False, [], "", None]

    @lampson.tool
    def value(index: int):
        """A value."""
        return values[index]

    script([call("value", index=index) for index in range(len(values))])
    events = list(lampson.stream("Values", thread=thread))
    first, *rest = script.requests[1].results
    assert json.loads(first, parse_constant=pytest.fail)["sum"] == "0.10"
    assert rest == ["0", "false", "[]", "(no output)", "(no output)"]
    assert [result["failed"] for result in of_kind(events, "tool_result")] == [False] * 6


def test_a_huge_result_is_cut_for_the_model_and_stored_whole(lampson, ask, script, thread):
    lampson.tool(lambda: "x" * 5_000_000, name="dump", description="All.")
    script(call("dump"))
    ask()
    assert len(script.requests[1].text) <= 32_000 and "Truncated" in script.requests[1].text
    assert len(lampson.history(thread)[2]["text"]) == 5_000_000


def test_parallel_calls_run_together_and_hinder_no_other_thread(lampson, ask, script):
    together, go = threading.Barrier(5, timeout=20), threading.Event()

    @lampson.tool
    def meet(number: int) -> int:
        """Wait for the others."""
        together.wait()
        go.wait(20)
        time.sleep((4 - number) / 100)
        return number

    script([call("meet", number=number) for number in range(4)])
    asking = meanwhile(ask)
    together.wait()
    assert lampson.ask("Meanwhile")["text"] == "ok"
    go.set()
    asking.result(20)
    assert script.requests[-1].results == ["0", "1", "2", "3"]


def test_a_slow_call_times_out_and_close_does_not_wait_for_it(shared, lampson, script, thread):
    go, ended = threading.Event(), threading.Event()

    @tool(timeout=0.1)
    def slow() -> None:
        """Take long."""
        go.wait(60)
        ended.set()

    script(call("slow"))
    with shared.client(tools=[slow]) as own:
        own.ask("Go", thread=thread)
    assert not ended.is_set()
    go.set()
    assert "timed out" in script.requests[1].text and "outcome_unknown" in script.requests[1].text


def test_each_tool_sees_its_own_callers_context(lampson, script):
    tenant, together = ContextVar("tenant"), threading.Barrier(2, timeout=20)

    @lampson.tool
    def plain() -> str:
        """The tenant."""
        together.wait()
        return tenant.get()

    @lampson.tool
    async def awaited() -> str:
        """The tenant."""
        return tenant.get()

    def ask_as(name):
        tenant.set(name)
        return lampson.ask("Who?")["text"]

    script.default = lambda request: " ".join(request.results) or [call("plain"), call("awaited")]
    callers = [meanwhile(ask_as, name) for name in "ab"]
    assert [caller.result(20) for caller in callers] == ["a a", "b b"]


def test_ask_works_in_a_running_loop_and_in_a_tool(lampson, ask, script, thread):
    @lampson.tool
    def consult(where: str) -> str:
        """Ask on a thread."""
        try:
            return lampson.ask("Inner", thread=where)["text"]
        except LampsonError as error:
            return error.code

    async def notebook():
        return ask()

    script(call("consult", where=f"{thread}-2"), "Advice.", call("consult", where=thread))
    assert asyncio.run(notebook())["text"] == "ok"
    assert [request.text for request in script.requests[2:]] == ["Advice.", "deadlock"]


def test_an_async_tool_may_use_the_sync_client_that_runs_it(lampson, ask, script):
    @lampson.tool(timeout=5)
    async def consult() -> str:
        """Ask elsewhere."""
        return lampson.ask("Inner", timeout=1)["text"]

    script(call("consult"), "Advice.")
    ask()
    assert script.requests[-1].results == ["Advice."]


def test_a_raising_tool_fails_alone_and_logs_its_traceback(lampson, ask, script, caplog):
    @lampson.tool
    def parse(text: str) -> int:
        """A number."""
        return int(text)

    script([call("parse", text=text) for text in "1x3"])
    ask()
    first, second, third = script.requests[1].results
    assert (first, third) == ("1", "3")
    assert second.startswith("ERROR: ValueError") and "Traceback" not in second
    assert "return int(text)" in caplog.text


def test_a_model_that_never_stops_calling_is_stopped(ask, script):
    script.default = lambda _: call("stock", product=str(len(script.requests)))
    result = ask()
    assert (result["stopped"], result["steps"]) == ("max_steps", len(script.requests))
    assert 50 <= result["steps"] <= 51 and result["usage"]["input"] > 0


def test_an_empty_reply_is_never_sent_back(ask, script):
    for empty in (chunk(), chunk(reasoning_content="Hmm."), chunk(content="  ")):
        script.default = streamed(empty, finish="stop")
        try:
            assert ask()["text"] == ""
        except LampsonError as error:
            assert "empty" in str(error)
    script(call("stock"), "Three.")
    ask()
    [reply] = [each for each in script.requests[-1].messages if each["role"] == "assistant"]
    assert "content" in reply


@pytest.mark.parametrize(("odd", "kept"), [("a\0b", "a\0b"), ("a\udc97b", "a?b")], ids=ascii)
def test_nothing_after_an_odd_character_is_lost(lampson, ask, script, thread, odd, kept):
    @lampson.tool
    def echo(ctx: dict) -> str:
        """The note."""
        return odd + ctx["meta"]["note"]

    script(call("echo"), streamed(chunk(content=odd), finish="stop"))
    assert ask(odd, meta={"note": odd})["text"] == kept
    assert texts(lampson.history(thread)) == [kept, "", kept * 2, kept]


def test_an_image_that_the_model_refuses_does_not_poison_the_thread(ask, script):
    poison = base64.b64encode(PNG).decode()
    script.default = lambda request: (
        fail(400, "Bad image.") if poison in str(request.body) else "ok"
    )
    assert "Bad image." in str(refused(ask, images=[PNG]))
    assert ask("Plain")["text"] == "ok"


def test_thread_names_are_kept_exactly(lampson, script):
    names = ["shop:a_b", "shop:a:b", "Shop:a:b", "shop:a:b ", "x" * 199 + "1", "x" * 199 + "2"]
    assert [lampson.ask(name, thread=name)["thread"] for name in names] == names
    assert [texts(lampson.history(name)) for name in names] == [[name, "ok"] for name in names]


def test_a_stream_left_early_finishes_its_run(lampson, ask, script, thread):
    script(call("stock"), "Three.")
    for _ in lampson.stream("First", thread=thread):
        break
    ask("Second")
    assert said(script.requests[-1]) == ["First", None, "3 all", "Three.", "Second"]


def test_readers_who_join_late_get_each_event_once(lampson, script, thread):
    script(say([f"{number} " for number in range(20)], pace=0.005))
    stream = lampson.stream("Count", thread=thread)
    events = [next(stream) for _ in range(5)]
    run = events[0]["run"]
    late = meanwhile(list, lampson.resume(run, after=events[-1]["seq"]))
    whole = meanwhile(list, lampson.resume(run))
    events += stream
    assert whole.result(20) == events and late.result(20) == events[5:]
