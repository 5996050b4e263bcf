import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from llamphouse.testing import ScriptedModel
from tests.sdk.testing.clients import ask, post


def test_replies_come_from_the_script_then_rules_then_respond_then_default():
    with ScriptedModel("first", rules={"ping": "pong"}) as model:
        model.script(lambda request: request.text.upper())
        model.rules[re.compile(r"\d+")] = "a number"
        model.respond = lambda request: {"ping": "shadowed", "quiet": ""}.get(request.text)
        model.default = "what?"
        assert model.pending == 2
        answers = [ask(model, text) for text in ["ping"] * 3 + ["a 42", "quiet", "ping!"]]
        assert answers == ["first", "PING", "pong", "a number", "", "what?"]
        assert model.pending == 0


@pytest.mark.parametrize(
    ("replies", "path", "problem"),
    [
        ([], "/v1/chat/completions", "the script ran out"),
        ([lambda request: pytest.fail("no bread")], "/v1/chat/completions", "no bread"),
        ([lambda request: None], "/v1/chat/completions", "None is not a reply"),
        (["hello"], "/v1/messages", "Only raw"),
    ],
)
def test_a_fault_of_the_script_is_a_violation(replies, path, problem):
    with pytest.raises(AssertionError, match=problem), ScriptedModel(*replies) as model:
        status, body = post(model, path=path)
    assert status == 400
    assert problem in body["error"]["message"]


def test_another_exception_leaves_the_block_with_the_violations_as_a_note():
    with pytest.raises(KeyError) as failure, ScriptedModel() as model:
        post(model)[1]["choices"]
    assert "the script ran out" in failure.value.__notes__[0]


def test_overflowing_the_window_uses_no_reply():
    with ScriptedModel("fits", window=5) as model:
        status, body = post(model, messages=[{"role": "user", "content": "é" * 6}])
        assert (status, body["error"]["code"]) == (400, "context_length_exceeded")
        assert ask(model, "é" * 5) == "fits"


def test_reply_functions_may_block_each_other():
    together = threading.Barrier(50, timeout=10)

    def echo(request):
        together.wait()
        return request.text

    texts = [str(number) for number in range(50)]
    with ScriptedModel(*[echo] * 50) as model, ThreadPoolExecutor(50) as pool:
        answers = pool.map(lambda text: ask(model, text), texts)
        assert model.wait(50) is model.requests[49]
        assert list(answers) == texts
        assert model.wait(1) is model.requests[0]
        with pytest.raises(TimeoutError, match="50 of 51"):
            model.wait(51, timeout=0.01)
