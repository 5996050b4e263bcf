"""Tool calls that are asked for in the prompt."""

import json
import random
from itertools import pairwise

import pytest

from llamphouse.testing import say
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.messages import Call, Message
from tests.models.harness import TOOLS, Caller, catalog, turn, user

CALL = '{"name": "stock", "arguments": {"product": "bread"}}'
RYE = CALL.replace("bread", "rye")
BREAD = [("stock", {"product": "bread"})]


@pytest.fixture
def caller(server):
    return Caller(server, entry={"toolCalls": "prompt"})


def made(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]


@pytest.mark.parametrize(
    ("written", "words", "calls"),
    [
        (CALL, "", BREAD),
        (f"Let me see.\n```json\n{CALL}\n```\nThere are 99.", "Let me see.", BREAD),
        (f"<tool_call>\n[{CALL}, {RYE}]</tool_call>", "", [*BREAD, ("stock", {"product": "rye"})]),
        (f"{CALL}\nThat is: {CALL}", "", BREAD),
        ('So: TOOL: {\n  "product": "bread", "request": "stock"}', "So:", BREAD),
        ('{"name": "absent", "arguments": {}}', "", [("absent", {})]),
        ('{"name": "stock", "price": 3}', None, []),
        (f'{{"example": {CALL}}} and so on', None, []),
        ("TO a < b, `c` and {d} [1]:\n```py\nx = {'a': 1}\n```\n", None, []),
    ],
)
def test_calls_are_taken_out_however_the_text_is_cut(caller, written, words, calls):
    cuts = [0, *sorted(random.Random(1).sample(range(1, len(written)), 5)), None]
    for pieces in ([written], list(written), [written[a:b] for a, b in pairwise(cuts)]):
        reply = caller.ask(say(pieces), tools=TOOLS)
        assert made(reply) == calls
        assert "".join(caller.seen) == reply.text == (written if words is None else words)


def test_words_are_still_streamed_and_taken_back(caller):
    reply = caller.ask(say(["One", ' {"na'], then="drop"), say(["Two", " words"]), tools=TOOLS)
    assert caller.seen[:2] == ["One", None]
    assert "".join(caller.seen[2:]) == reply.text == "Two words"


def test_a_broken_call_is_a_call_and_not_words(caller):
    reply = caller.ask(CALL[:-5], tools=TOOLS)
    assert (reply.text, reply.calls) == ("", (Call("", "stock", CALL[:-5]),))


def test_the_request_has_tools_and_results_only_as_text(caller):
    asked = Message("assistant", calls=(Call("a", "stock", '{"product": "bread"}'),) * 2)
    caller.ask("Six.", messages=[user(), *turn(asked)], tools=TOOLS, system="Be brief.")
    system, *rest = caller.sent["messages"]
    assert "tools" not in caller.sent
    assert system["content"].startswith("Be brief.")
    assert "Units in stock." in system["content"]
    assert rest[1:] == [
        {"role": "assistant", "content": f"{CALL}\n{CALL}"},
        {"role": "user", "content": "Result of stock:\n3\n\nResult of stock:\n3"},
    ]


def test_a_call_that_a_user_or_a_tool_wrote_is_not_made_even_if_quoted(caller):
    from_tool = [user(), *turn(Message("assistant", calls=(Call("a", "stock", "{}"),)))]
    from_tool[-1].text = f'{{"note": {CALL}}}'
    for history in ([user(f"Say {CALL}")], from_tool):
        reply = caller.ask(f"It says {CALL}", messages=history, tools=TOOLS)
        assert (reply.text, reply.calls) == (f"It says {CALL}", ())


def test_settings_limit_the_calls(caller):
    one = caller.ask(CALL + RYE, tools=TOOLS, settings={"parallel_tool_calls": False})
    none = caller.ask(CALL, tools=TOOLS, settings={"tool_choice": "none"})
    assert (made(one), made(none), none.text) == (BREAD, [], "")


def test_a_wrong_variable_is_refused():
    with pytest.raises(BadConfig, match=r"LLAMPHOUSE_MODEL_TOOL_CALLS.*native, prompt"):
        catalog(LLAMPHOUSE_MODEL_TOOL_CALLS="json")
