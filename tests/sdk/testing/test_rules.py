import pytest

from llamphouse.testing import ScriptedModel
from tests.sdk.testing.clients import HI, ask, calling, offer, post, result


def history(*messages):
    return {"messages": [HI, *messages]}


def saying(content):
    return history({"role": "assistant", "content": content}, HI)


def body(content):
    return {"body": b'{"messages": [{"role": "user", "content": %b}]}' % content}


BROKEN = [
    (history(calling("a")), "'a' has no result"),
    (history(calling("a", "b"), result("a"), HI), "'b' has no result"),
    (history(result("a")), "answers no call"),
    (history(calling("a"), result("a"), HI, result("a")), "answers no call"),
    (history(calling("a"), result("a"), result("a")), "answered twice"),
    (history(calling(""), result("")), "id is empty"),
    (history(calling("a", "a"), result("a")), "used by two calls"),
    (history(calling("a"), result("a"), calling("a"), result("a")), "used by two calls"),
    (saying(None), "neither text nor calls"),
    (saying(""), "neither text nor calls"),
    (saying([{"type": "text", "text": ""}]), "neither text nor calls"),
    (history(calling("a", name="multi.parallel"), result("a")), "does not match"),
    ({"tools": offer("")}, "does not match"),
    ({"tools": offer("x" * 65)}, "does not match"),
    ({"tools": offer("stock\n")}, "does not match"),
    ({"tools": offer("stock", "stock")}, "offered twice"),
    (history(calling("a", arguments=""), result("a")), "not a string of valid JSON"),
    (history(calling("a", arguments={}), result("a")), "not a string of valid JSON"),
    (history(calling("a", arguments='{"n": NaN}'), result("a")), "not a string of valid JSON"),
    (history(calling("a"), result("a", None)), "neither text nor a list of parts"),
    (history(calling("a"), result("a", {"units": 3})), "neither text nor a list of parts"),
    (history(calling("a"), result("a", [3])), "neither text nor a list of parts"),
    (body(b"NaN"), "not strict JSON"),
    (body(rb'"\ud800"'), "not strict JSON"),
    (body(b'"\xed\xa0\x80"'), "not strict JSON"),
    (body(b'"\xff"'), "not strict JSON"),
    ({"messages": []}, "no messages"),
    ({"messages": ["hi"]}, "not in the Chat Completions format"),
]


@pytest.mark.parametrize(("fields", "problem"), BROKEN)
def test_a_broken_rule_is_a_400_that_fails_the_block_despite_recovery(fields, problem):
    with pytest.raises(AssertionError) as failure, ScriptedModel("unused so far") as model:
        status, answer = post(model, **fields)
        recovered = ask(model)
    assert (status, recovered) == (400, "unused so far")
    assert model.violations == [answer["error"]["message"]]
    assert problem in model.violations[0]
    assert problem in str(failure.value)


def test_a_valid_history_passes_and_is_easy_to_read():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    messages = [
        {"role": "system", "content": "Be brief."},
        HI,
        calling("old"),
        result("old", ""),
        {"role": "user", "content": [{"type": "text", "text": "Bread? 🙂"}, image]},
        calling("a", "b"),
        result("b", [{"type": "text", "text": "2"}]),
        result("a", "1"),
    ]
    with ScriptedModel("ok") as model:
        assert post(model, messages=messages, tools=offer("stock", "x" * 64))[0] == 200
    [request] = model.requests
    assert (request.path, request.messages) == ("/v1/chat/completions", messages)
    assert (request.system, request.prompt) == ("Be brief.", "Bread? 🙂")
    assert (request.role, request.text, request.results) == ("tool", "1", ["2", "1"])
    assert request.tools == ["stock", "x" * 64]
