import json

import pytest

from llamphouse.testing import raw
from tests.models.harness import KEY, TOOLS, Caller, stored, turn, user
from tests.models.wires import BREAD, check_responses, output_call, output_message, responses_events

THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "whole"}
ITEMS = [
    THOUGHT,
    output_message("Let me see.", phase="commentary"),
    output_call("a", BREAD),
    THOUGHT | {"id": "rs_2"},
    output_call("b", "{}"),
]
DONE = raw(*responses_events(output_message("Done")))


@pytest.fixture
def caller(server):
    return Caller(server, "openai-responses", retries=0)


def test_every_item_goes_back_as_it_came(server, caller):
    reply = caller.ask(raw(*responses_events(*ITEMS)))
    caller.ask(DONE, messages=[user(), *turn(stored(reply))], tools=TOOLS, may_call=False)
    check_responses(caller.sent)
    assert caller.sent["input"][1:6] == ITEMS
    assert (caller.sent["store"], caller.sent["tool_choice"]) == (False, "none")
    assert caller.sent["tools"][0]["strict"] is False and "instructions" not in caller.sent
    assert server.requests[-1].path == "/v1/responses"
    assert server.requests[-1].headers["authorization"] == f"Bearer {KEY}"


def test_reasoning_goes_with_the_call_that_was_dropped(caller):
    reply = caller.ask(raw(*responses_events(*ITEMS)))
    caller.ask(DONE, messages=[user(), *turn(stored(reply, calls=reply.calls[:1]))])
    assert caller.sent["input"][1:-1] == ITEMS[:3]


def test_nothing_points_at_reasoning_that_was_not_stored(caller):
    unsealed = {"type": "reasoning", "id": "rs_1", "summary": []}
    reply = caller.ask(raw(*responses_events(unsealed, *ITEMS[1:3])))
    caller.ask(DONE, messages=[user(), *turn(stored(reply))])
    check_responses(caller.sent)
    assert not any("id" in item for item in caller.sent["input"])
    assert caller.sent["input"][1]["phase"] == "commentary"


def test_the_reply_is_the_same_however_little_the_server_streams(caller):
    frames = responses_events(*ITEMS)
    expected = caller.ask(raw(*frames))
    unnumbered = [{k: v for k, v in frame.items() if k != "output_index"} for frame in frames]
    unclosed = [frame for frame in frames if frame["type"] != "response.output_item.done"]
    for parts in unnumbered, unclosed, frames[-1:], [json.dumps(frames[-1]["response"]).encode()]:
        assert caller.ask(raw(*parts)) == expected
        assert "".join(caller.seen) == "Let me see."


def test_a_refusal_and_a_cut_are_told_from_an_answer(caller):
    for reason, finish in ("max_output_tokens", "length"), ("content_filter", "refusal"):
        details = {"status": "incomplete", "incomplete_details": {"reason": reason}}
        assert caller.ask(raw(*responses_events(ITEMS[1], **details))).finish == finish
    refusal = ITEMS[1] | {"content": [{"type": "refusal", "refusal": "No."}]}
    reply = caller.ask(raw(*responses_events(refusal)))
    assert (reply.text, reply.finish) == ("No.", "refusal")


@pytest.mark.parametrize(
    ("code", "kind"), [("server_error", "passing"), ("invalid_image", "rejected")]
)
def test_a_failure_after_200_is_that_failure(caller, code, kind):
    error = {"code": code, "message": "It broke"}
    for frames in responses_events(status="failed", error=error), [{"type": "error"} | error]:
        fault = caller.fault(raw(*frames))
        assert fault.kind == kind and str(fault).endswith(": It broke")
