import json

import pytest

from llamphouse.testing import raw
from llamphouse_server.domain.messages import Message
from tests.models.harness import KEY, PARAMETERS, STRICT, TOOLS, Caller, stored, turn, user
from tests.models.wires import anthropic_events, check_anthropic, tool_use

BLOCKS = [
    {"type": "thinking", "thinking": "", "signature": "first"},
    {"type": "redacted_thinking", "data": "hidden"},
    {"type": "text", "text": "Let me see."},
    tool_use("a", product="bread"),
    {"type": "thinking", "thinking": "And the rest.", "signature": "second"},
    {"type": "text", "text": " Also:"},
    tool_use("b"),
]
DONE = raw(*anthropic_events({"type": "text", "text": "Done"}))


@pytest.fixture
def caller(server):
    return Caller(server, "anthropic", retries=0)


def test_every_block_goes_back_as_it_came(server, caller):
    history = [user(), *turn(stored(caller.ask(raw(*anthropic_events(*BLOCKS))))), user("Well?")]
    history[2] = Message("tool", "no bread", call_id="a", failed=True)
    caller.ask(DONE, messages=history, tools=TOOLS, may_call=False)
    check_anthropic(caller.sent)
    _, said, answered = caller.sent["messages"]
    assert said["content"] == BLOCKS
    assert [block.get("is_error") for block in answered["content"]] == [True, False, None]
    assert caller.sent["tool_choice"] == {"type": "none"} and "system" not in caller.sent
    request = server.requests[-1]
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert request.headers["anthropic-version"] == "2023-06-01"


def test_a_reply_that_was_not_streamed_is_the_same(caller):
    streamed = caller.ask(raw(*anthropic_events(*BLOCKS)))
    whole = caller.ask(raw(json.dumps({"type": "message", "content": BLOCKS}).encode()))
    assert (whole.text, whole.echo) == (streamed.text, streamed.echo)
    assert [json.loads(call.arguments) for call in whole.calls] == [{"product": "bread"}, {}]


def test_stop_reasons(caller):
    def stopped(reason):
        return raw(*anthropic_events(*BLOCKS, stop=reason))

    assert caller.ask(stopped("max_tokens")).finish == "length"
    assert caller.ask(stopped("refusal")).finish == "refusal"
    assert caller.fault(stopped("model_context_window_exceeded")).kind == "overflow"
    assert caller.fault(stopped("schema_enforcement_failed")).kind == "passing"


def test_settings_and_schemas(caller):
    caller.ask(DONE, settings={"reasoning": "minimal"}, output=STRICT)
    assert caller.sent["thinking"] == {"type": "adaptive"}
    assert caller.sent["output_config"] == {
        "effort": "low",
        "format": {"type": "json_schema", "schema": STRICT},
    }
    caller.ask(DONE, settings={"reasoning": "none", "temperature": 0}, output=PARAMETERS)
    assert (caller.sent["thinking"], caller.sent["temperature"]) == ({"type": "disabled"}, 0)
    assert "output_config" not in caller.sent
