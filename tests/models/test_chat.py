import json

import pytest

from llamphouse.testing import call, raw, say
from llamphouse_server.domain.messages import Call, Message, Usage
from tests.models.harness import PARAMETERS, STRICT, TOOLS, Caller, stored, turn, user

BREAD, MILK = '{"product":"bread"}', '{"product":"milk"}'


@pytest.fixture
def caller(server):
    return Caller(server, retries=0)


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def piece(id=None, name=None, arguments=None, **more):
    fragment = {"id": id, "function": {"name": name, "arguments": arguments}} | more
    return chunk(tool_calls=[fragment])


@pytest.mark.parametrize("at", [{"index": 0}, {}])
@pytest.mark.parametrize(
    ("pieces", "calls"),
    [
        ([("a", "stock", BREAD), ("b", "stock", MILK)], [("a", BREAD), ("b", MILK)]),
        ([("a", "stock", BREAD), ("a", "stock", MILK)], [("a", BREAD), ("a", MILK)]),
        ([(None, "stock", BREAD), (None, "stock", MILK)], [("", BREAD), ("", MILK)]),
        ([("a", "stock", BREAD[n : n + 7]) for n in (0, 7, 14, 21)], [("a", BREAD)]),
        ([("a", "", ""), (None, "stock", BREAD)], [("a", BREAD)]),
        ([("a", "sto", ""), (None, "ck", BREAD)], [("a", BREAD)]),
        ([("a", "stock", BREAD[:5]), ("b", None, BREAD[5:])], [("a", BREAD)]),
        ([("a", "stock", "{}"), (None, None, BREAD)], [("a", BREAD)]),
        ([("a", "stock", BREAD), (None, "stock", "")], [("a", BREAD)]),
        ([("a", "stock", BREAD)] * 2, [("a", BREAD)]),
        (
            [(None, "stock", ""), (None, None, BREAD), (None, "stock", ""), (None, None, MILK)],
            [("", BREAD), ("", MILK)],
        ),
        ([("a", "stock", {"product": "bread"})], [("a", BREAD)]),
        ([("a", "stock", ""), ("b", "stock", None)], [("a", "{}"), ("b", "{}")]),
        ([("a", "stock", BREAD[:9])], [("a", BREAD[:9])]),
        ([("a", "stock", '{"x":"\ud83d'), (None, None, '\ude42"}')], [("a", '{"x":"🙂"}')]),
        (
            [("a", "stock", "{"), ("b", "stock", MILK), ("a", None, BREAD[1:])],
            [("a", BREAD), ("b", MILK)],
        ),
    ],
)
def test_fragments_add_up_to_the_calls_that_were_meant(caller, at, pieces, calls):
    reply = caller.ask(raw(*(piece(*each, **at) for each in pieces), chunk("stop")))
    assert reply.calls == tuple(Call(id, "stock", arguments) for id, arguments in calls)


def test_a_call_with_no_arguments_is_not_joined_to_the_next(caller):
    reply = caller.ask(raw(piece("a", "now"), piece("a", "stock", BREAD), chunk("stop")))
    assert reply.calls == (Call("a", "now", "{}"), Call("a", "stock", BREAD))


def test_interleaved_calls_are_told_apart_by_index(caller):
    openings = [piece("same", "stock", "{", index=n) for n in (0, 1)]
    rests = [piece(arguments=text[1:], index=n) for n, text in enumerate([BREAD, MILK])]
    reply = caller.ask(raw(*openings, *rests, b"data: [DONE]\n\n"))
    assert [call.arguments for call in reply.calls] == [BREAD, MILK]


def test_odd_frames_around_an_answer_leave_the_text_alone(caller):
    parts = [{"type": "thinking", "thinking": [{"text": "Hmm"}]}, {"type": "text", "text": "Yes"}]
    usage = {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}
    frames = {"choices": []}, {"choices": [{}]}, chunk(content=None), chunk("", content=parts)
    reply = caller.ask(raw(*frames, chunk("stop"), usage))
    assert (reply.text, reply.usage, reply.echo, caller.seen) == ("Yes", Usage(5, 2), None, ["Yes"])


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("\n<think>a </b> c</think>\n\nYes <think>", "Yes <think>"),
        ("<think>never closed", ""),
        ("<thin", "<thin"),
        ("  <b>bold", "  <b>bold"),
    ],
)
def test_a_leading_thought_is_never_shown_however_it_is_cut(caller, written, shown):
    for size in (1, 2, 5, 99):
        reply = caller.ask(say([written[n : n + size] for n in range(0, len(written), size)]))
        assert reply.text == "".join(caller.seen) == shown


@pytest.mark.parametrize(
    ("frames", "text", "finish"),
    [
        ([chunk("content_filter")], "", "refusal"),
        ([chunk(content=None, refusal="I cannot"), chunk("stop")], "I cannot", "refusal"),
        ([chunk("length", content="Once")], "Once", "length"),
    ],
)
def test_a_refusal_and_a_cut_are_told_from_an_answer(caller, frames, text, finish):
    reply = caller.ask(raw(*frames))
    assert (reply.text, reply.finish) == (text, finish)


def test_the_body_is_read_as_what_it_is_not_as_what_it_is_labelled(caller):
    text = "é中🙂" * 250_000
    assert (
        caller.ask(raw(chunk("stop", content=text), content_type="application/json")).text == text
    )
    calls = [{"function": {"name": "stock", "arguments": "{}"}}] * 2
    whole = {"choices": [{"message": {"content": "é", "tool_calls": calls}}]}
    reply = caller.ask(raw(b"\n \n", json.dumps(whole, indent=1).encode()))
    assert (reply.text, len(reply.calls), caller.seen) == ("é", 2, ["é"])


@pytest.mark.parametrize(
    "body", [b"<html>Sign in</html>", b'{"status": "ok"}', b"{}", b"data: {oops\n\n", b""]
)
def test_what_is_no_completion_is_no_answer(caller, body):
    assert caller.fault(raw(body)).kind == "passing"


def test_signatures_stay_with_their_position_when_calls_are_mended(caller):
    signed = [{"google": {"thought_signature": letter}} for letter in "AB"]
    thoughts = [{"type": "reasoning.text", "index": 0, "text": text} for text in ("H", "m", "")]
    thoughts[-1]["signature"] = "S"
    reply = caller.ask(
        raw(
            *(chunk(reasoning_content=t["text"], reasoning_details=[t]) for t in thoughts),
            *(piece("x", "stok", "{", index=n, extra_content=signed[n]) for n in (0, 1)),
            chunk("tool_calls"),
        )
    )
    mended = stored(reply, calls=(Call("new", "stock", "{}"),))
    caller.ask("Done", messages=[user(), *turn(mended)])
    function = {"name": "stock", "arguments": "{}"}
    assert caller.sent["messages"][1] == {
        "role": "assistant",
        "content": None,
        "reasoning_content": "Hm",
        "reasoning_details": [thoughts[-1] | {"text": "Hm"}],
        "tool_calls": [
            {"id": "new", "type": "function", "function": function, "extra_content": signed[0]}
        ],
    }


def test_a_plain_request_holds_nothing_more(caller):
    caller.ask("Hi", tools=TOOLS, may_call=False)
    assert caller.sent == {
        "model": "m",
        "stream": True,
        "stream_options": {"include_usage": True},
        "messages": [{"role": "user", "content": "Hello"}],
    }


def test_a_failed_result_says_so(server, caller):
    message = stored(caller.ask([call("stock"), call("stock"), call("stock")]))
    results = [
        Message("tool", text, call_id=made.id, failed=bool(text))
        for made, text in zip(message.calls, ["no bread", "ERROR: no milk", ""], strict=True)
    ]
    caller.ask("Sorry", messages=[user(), message, *results])
    assert server.requests[-1].results == ["Error: no bread", "ERROR: no milk", "(empty)"]


def test_an_agents_settings_beat_the_catalogs(server):
    request = {"temperature": 1, "seed": 7, "stream_options": None}
    caller = Caller(server, entry={"maxOutputTokens": 50, "reasoning": "low", "request": request})
    caller.ask("Hi", settings={"temperature": 0, "top_p": 0.5, "max_tokens": None})
    assert {key: caller.sent[key] for key in caller.sent.keys() - {"model", "messages"}} == {
        "stream": True,
        "seed": 7,
        "temperature": 0,
        "top_p": 0.5,
        "max_tokens": 50,
        "reasoning_effort": "low",
    }


def test_only_a_closed_schema_is_strict(caller):
    for schema, strict in (STRICT, True), (PARAMETERS, False):
        caller.ask("{}", output=schema, tools=TOOLS, may_call=False)
        assert caller.sent["response_format"]["json_schema"]["strict"] is strict


def test_azure_has_its_own_path_header_and_cap(server):
    caller = Caller(server, "azure", baseUrl=server.url.removesuffix("v1"), apiVersion="2025-01-01")
    caller.ask("Hi", settings={"max_tokens": 9})
    [request] = server.requests
    assert request.path == "/openai/deployments/m/chat/completions?api-version=2025-01-01"
    assert "api-key" in request.headers and "authorization" not in request.headers
    assert request.body["max_completion_tokens"] == 9 and "max_tokens" not in request.body
