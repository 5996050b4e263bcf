"""What holds whichever provider serves the model."""

import copy
import json
import random

import pytest

from llamphouse.testing import fail, raw
from llamphouse_server.domain.messages import Call, Message, Usage
from llamphouse_server.models import reading
from llamphouse_server.models.calling import dialect_of
from llamphouse_server.models.interface import ModelFault, Prompt
from tests.models.harness import PICTURE, STRICT, TOOLS, Caller, stored, turn, user
from tests.models.wires import CHECKS, EXAMPLES, SEAL


@pytest.fixture(params=CHECKS)
def kind(request):
    return request.param


@pytest.fixture
def caller(server, kind):
    return Caller(server, kind, retries=0)


@pytest.fixture
def example(kind):
    return raw(*EXAMPLES[kind])


def test_a_reply_gives_its_words_calls_and_usage(caller, example):
    reply = caller.ask(example)
    assert caller.seen == ["Le", "t me see."]
    assert (reply.text, reply.finish, reply.usage) == ("Let me see.", "stop", Usage(30, 7, 20))
    assert [(c.id, c.name, json.loads(c.arguments)) for c in reply.calls] == [
        ("a", "stock", {"product": "bread"})
    ]


def test_text_is_exact_a_byte_at_a_time_with_a_character_split_between_deltas(caller, kind):
    stream = b"".join(raw(*EXAMPLES[kind]).parts)
    stream = stream.replace(b'"Le"', '"é中\\ud83d"'.encode()).replace(b'"t me', b'"\\ude42')
    dialect = dialect_of(caller.model)
    reader = dialect.reader(dialect.author)
    for byte in b"\xef\xbb\xbf" + stream.replace(b"\n", b"\r\n"):
        reader.feed(bytes([byte]))
    assert reader.reply().text == "é中🙂 see."
    assert reader.fresh == ["é中", "🙂 see."]


def test_a_stream_that_ends_early_is_never_an_answer(caller, kind):
    frames = EXAMPLES[kind]
    closing = {"openai-chat": 2, "anthropic": 2}.get(kind, 1)
    for count in range(len(frames) - closing + 1):
        assert caller.fault(raw(*frames[:count])).kind == "passing"
        assert caller.seen[-1:] in ([], [None])


def test_reasoning_goes_back_to_its_own_model_alone(server, caller, kind, example):
    history = [user(), *turn(stored(caller.ask(example)))]
    caller.ask(example, messages=history, tools=TOOLS)
    assert json.dumps(caller.sent).count(SEAL) == 1
    others = [(Caller(server, other), other) for other in CHECKS if other != kind]
    others.append((Caller(server, kind, {"providerModelId": "other"}), kind))
    for other, its_kind in others:
        other.ask(raw(*EXAMPLES[its_kind]), messages=history, tools=TOOLS)
        assert SEAL not in json.dumps(other.sent) and "Let me see." in json.dumps(other.sent)
        CHECKS[its_kind](other.sent)


def test_reasoning_that_has_gone_stale_is_left_out_from_then_on(server, caller, example):
    history = [user(), *turn(stored(caller.ask(example)))]
    caller.ask(fail(400, "Invalid `signature` in `thinking` block"), example, messages=history)
    caller.ask(example, messages=[*history, user()])
    assert [SEAL in json.dumps(r.body) for r in server.requests[1:]] == [True, False, False]


def test_reasoning_is_kept_when_leaving_it_out_did_not_help(caller, example):
    history = [user(), *turn(stored(caller.ask(example)))]
    caller.fault(*[fail(400, "Unsupported value: 'reasoning_effort'")] * 2, messages=history)
    caller.ask(example, messages=history)
    assert SEAL in json.dumps(caller.sent)


def test_any_valid_history_is_a_valid_request(server, caller, kind, example):
    rng, replies = random.Random(1), [Caller(server, k).ask(raw(*EXAMPLES[k])) for k in CHECKS]
    for _ in range(60):
        history = []
        for n in range(rng.randint(1, 6)):
            if rng.random() < 0.4:
                text = rng.choice(["", " ", 'a"\x00\udc97b'])
                history.append(user(text, *[PICTURE] * rng.randint(0, 2)))
                continue
            ids = [f"functions.stock:{n}", f"{'x' * 70}{n}", f"call_{n}"][: rng.randint(0, 3)]
            calls = tuple(Call(id, "stock", "{}") for id in ids)
            text = rng.choice(["Let me see.", "Changed.", *(["", "\n"] if calls else [])])
            history.append(stored(rng.choice(replies), text=text, calls=calls))
            for id in ids:
                text, failed = rng.choice(["", "3"]), rng.random() < 0.5
                history.append(Message("tool", text, call_id=id, tool="stock", failed=failed))
        caller.ask(
            example,
            messages=history,
            system=rng.choice(["", "Be brief."]),
            tools=rng.choice([(), TOOLS]),
            may_call=rng.random() < 0.5,
            output=rng.choice([None, STRICT]),
            settings=rng.choice([None, {"max_tokens": 99, "reasoning": "low"}]),
        )
        sent = json.dumps(caller.sent)
        for text in ("Let me see.", "Changed."):
            assert sent.count(text) == sum(message.text == text for message in history)
        assert sent.count(PICTURE.data) == sum(len(message.images) for message in history)
        if kind == "openai-chat":
            for message in caller.sent["messages"]:
                message.pop("reasoning_content", None)  # An extension that OpenAI's types lack.
        CHECKS[kind](caller.sent)


def test_the_type_checks_refuse_an_unknown_key(caller, kind, example):
    caller.ask(example)
    [first] = next(
        caller.sent[key] for key in ("messages", "input", "contents") if key in caller.sent
    )
    CHECKS[kind](caller.sent)
    first["colour"] = "red"
    with pytest.raises((AssertionError, ValueError)):
        CHECKS[kind](caller.sent)


@pytest.mark.parametrize(
    ("options", "native"),
    [
        ({"output": STRICT}, True),
        ({"output": STRICT, "tools": TOOLS}, False),
        ({"output": {"type": "array", "items": STRICT}}, False),
    ],
)
def test_a_schema_is_sent_only_where_it_can_be_taken(caller, example, options, native):
    caller.ask(example, **options)
    assert (json.dumps(STRICT) in json.dumps(caller.sent)) is native


def test_a_schema_that_is_refused_costs_one_request_once(server, caller, example):
    caller.ask(fail(400, "This type is unavailable now"), example, output=STRICT)
    caller.ask(example, output=STRICT)
    assert ["product" in json.dumps(r.body) for r in server.requests] == [True, False, False]


def test_history_and_tools_are_encoded_once(caller):
    dialect, history, tools = dialect_of(caller.model), [user("first")], list(TOOLS)
    before = dialect.body(Prompt("", history, tools))
    history[0].text, tools[0] = "altered", tools[0]._replace(name="altered")
    assert dialect.body(Prompt("", history, tools)) == before
    assert dialect.body(Prompt("", [user("altered")], list(tools))).count(b"altered") == 2


def test_a_reply_is_bounded(caller, example, monkeypatch):
    for limit in ("MOST_CHARACTERS", "MOST_BYTES", "MOST_PARTS"):
        with monkeypatch.context() as patch:
            patch.setattr(reading, limit, 2 if caller.model.provider.api == "chat" else 1)
            fault = caller.fault(example)
        assert fault.kind == "fatal" and "above the limit" in str(fault)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_a_field_of_any_wrong_type_gives_a_fault_or_a_well_typed_reply(caller, kind):
    dialect, frames, faults = dialect_of(caller.model), copy.deepcopy(EXAMPLES[kind]), 0
    for holder, key in list(places(frames)):
        right = holder[key]
        for holder[key] in (None, True, -1, 1e300, "x", [], [1], [{}], {}, {"x": []}):
            reader = dialect.reader(dialect.author)
            try:
                reader.feed("".join(f"data: {json.dumps(f)}\n\n" for f in frames).encode())
                reply = reader.reply()
            except ModelFault:
                faults += 1
                continue
            assert {type(text) for call in reply.calls for text in call} <= {str}
            assert reply.text == "".join(reader.fresh)
            assert all(type(count) is int and 0 <= count < 2**31 for count in reply.usage)
            assert json.loads(dialect.body(Prompt("", [user(), stored(reply, calls=())])))
        holder[key] = right
    assert faults


CHOICES = {
    "openai-chat": ("auto", None, "required", {"type": "function", "function": {"name": "stock"}}),
    "openai-responses": ("auto", "none", "required", {"type": "function", "name": "stock"}),
    "anthropic": (
        *({"type": mode} for mode in ("auto", "none", "any")),
        {"type": "tool", "name": "stock"},
    ),
    "gemini": (
        *({"functionCallingConfig": {"mode": mode}} for mode in ("AUTO", "NONE", "ANY")),
        {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["stock"]}},
    ),
}


def test_the_choice_of_tool_is_sent_only_beside_tools(caller, kind, example):
    field = "toolConfig" if kind == "gemini" else "tool_choice"
    choices = ("auto", "none", "required", {"name": "stock"})
    for choice, sent in zip(choices, CHOICES[kind], strict=True):
        caller.ask(example, tools=TOOLS, settings={"tool_choice": choice})
        CHECKS[kind](caller.sent)
        assert caller.sent.get(field) == sent
        assert ("tools" in caller.sent) == (sent is not None)
        caller.ask(example, settings={"tool_choice": choice, "parallel_tool_calls": False})
        assert not caller.sent.keys() & {field, "parallel_tool_calls"}


def test_parallel_calls_can_be_forbidden(caller, kind, example):
    caller.ask(example, tools=TOOLS, settings={"parallel_tool_calls": False})
    CHECKS[kind](caller.sent)
    if kind == "anthropic":
        assert caller.sent["tool_choice"] == {"type": "auto", "disable_parallel_tool_use": True}
    else:
        assert caller.sent.get("parallel_tool_calls") is (None if kind == "gemini" else False)


def test_a_results_image_is_sent_once_and_parts_no_results(caller, kind, example):
    calls = (Call("a", "stock", "{}"), Call("b", "stock", "{}"))
    history = [user(), *turn(Message("assistant", calls=calls))]
    history[2].images = (PICTURE,)
    caller.ask(example, messages=history, tools=TOOLS)
    CHECKS[kind](caller.sent)
    sent = json.dumps(caller.sent)
    assert sent.count(PICTURE.data) == 1
    assert ("From the result of stock" in sent) == (kind in ("openai-chat", "gemini"))
    assert not caller.server.violations


def test_strict_and_detail_go_to_the_providers_that_have_them(caller, kind, example):
    tools = [TOOLS[0]._replace(parameters=STRICT, strict=True)]
    caller.ask(example, messages=[user("Look", PICTURE._replace(detail="low"))], tools=tools)
    CHECKS[kind](caller.sent)
    assert ('"strict": true' in json.dumps(caller.sent)) == (kind != "gemini")
    assert ('"detail": "low"' in json.dumps(caller.sent)) == (kind not in ("gemini", "anthropic"))


def test_a_provider_that_refuses_strict_is_asked_without_it(caller, example):
    tools = [TOOLS[0]._replace(parameters=STRICT, strict=True)]
    reply = caller.ask(fail(400, "tools.0.strict: not permitted"), example, tools=tools)
    assert reply.calls and '"strict": true' not in json.dumps(caller.sent)
