"""Each way to end that an official SDK names, so that a new one is not taken for an answer."""

import json
from typing import get_args

import pytest
from anthropic.types.beta import BetaStopReason
from google.genai.types import FinishReason
from openai.types.chat.chat_completion_chunk import Choice
from openai.types.responses import ResponseError, ResponseStatus
from openai.types.responses.response import IncompleteDetails

from llamphouse.testing import fail, raw
from llamphouse_server.models.interface import ModelFault
from tests.models import wires
from tests.models.harness import STRICT, TOOLS, Caller


def words(model, field):
    hint = model.model_fields[field].annotation
    return get_args(get_args(hint)[0]) or get_args(hint)


def outcomes(server, type, reasons, reply):
    caller, found = Caller(server, type, retries=0), {}
    for reason in reasons:
        try:
            outcome = caller.ask(raw(*reply(reason))).finish
        except ModelFault as fault:
            outcome = fault.kind
        found.setdefault(outcome, set()).add(reason)
    return found


def chat(reason):
    return [{"choices": [{"delta": {"content": "Hi"}, "finish_reason": reason}]}]


def test_chat(server):
    assert outcomes(server, "openai-chat", words(Choice, "finish_reason"), chat) == {
        "stop": {"stop", "tool_calls", "function_call"},
        "length": {"length"},
        "refusal": {"content_filter"},
    }


def test_another_providers_reason_through_a_gateway(server):
    expected = {
        "stop": {"eos", "end_turn"},
        "length": {"MAX_TOKENS"},
        "refusal": {"refusal", "content_filter: PROHIBITED_CONTENT"},
        "overflow": {"model_context_window_exceeded"},
        "passing": {"function_call_filter: MALFORMED_FUNCTION_CALL"},
    }
    assert outcomes(server, "openai-chat", set().union(*expected.values()), chat) == expected
    assert Caller(server).ask(raw(*chat("length"), *chat("stop"))).finish == "length"


def test_anthropic(server):
    def reply(reason):
        return [{"type": "message_delta", "delta": {"stop_reason": reason}}]

    assert outcomes(server, "anthropic", get_args(BetaStopReason), reply) == {
        "stop": {"end_turn", "stop_sequence", "tool_use"},
        "length": {"max_tokens", "pause_turn", "compaction"},
        "refusal": {"refusal"},
        "overflow": {"model_context_window_exceeded"},
        "passing": {"server_timeout", "schema_enforcement_failed"},
    }


def test_gemini(server):
    reasons = [*(reason.value for reason in FinishReason), "NOT_YET_NAMED"]
    found = outcomes(server, "gemini", reasons, lambda r: [{"candidates": [{"finishReason": r}]}])
    assert (found["stop"], found["length"]) == ({"STOP"}, {"MAX_TOKENS", "CONTINUATION"})
    assert found["fatal"] == {"MISSING_THOUGHT_SIGNATURE", "PUP_LIMITED_DISABLED"}
    assert {"ESCALATION", "SAFETY", "IMAGE_RECITATION", "MODEL_ARMOR"} < found["refusal"]


def test_responses(server):
    def whole(status):
        return [json.dumps({"status": status, "output": []}).encode()]

    def cut(reason):
        return wires.responses_events(status="incomplete", incomplete_details={"reason": reason})

    def failed(code):
        return wires.responses_events(status="failed", error={"code": code, "message": "No."})

    assert outcomes(server, "openai-responses", get_args(ResponseStatus), whole) == {
        "stop": {"completed"},
        "length": {"incomplete"},
        "passing": {"failed", "cancelled"},
        "fatal": {"queued", "in_progress"},
    }
    found = outcomes(server, "openai-responses", words(IncompleteDetails, "reason"), cut)
    assert (set(found), found["refusal"]) == ({"length", "refusal"}, {"content_filter"})
    found = outcomes(server, "openai-responses", words(ResponseError, "code"), failed)
    assert found["passing"] == {"server_error", "rate_limit_exceeded", "vector_store_timeout"}


def test_a_call_in_the_older_form_is_one_call(server):
    pieces = {"name": "stock", "arguments": wires.BREAD[:5]}, {"arguments": wires.BREAD[5:]}
    old = [{"function_call": piece} for piece in pieces]
    both = [d | {"tool_calls": [{"index": 0, "function": d["function_call"]}]} for d in old]
    for deltas in old, both:
        reply = Caller(server).ask(raw(*wires.chat_events(*deltas, finish="function_call")))
        assert [(call.name, call.arguments) for call in reply.calls] == [("stock", wires.BREAD)]


def test_reasoning_that_is_only_in_the_total_is_output(server):
    usage = {"prompt_tokens": 32, "completion_tokens": 9, "total_tokens": 135}
    assert Caller(server).ask(raw(*chat("stop"), {"usage": usage})).usage == (32, 103, 0)


def test_a_second_candidate_is_no_part_of_the_answer(server):
    other = {"index": 1, "content": {"parts": [{"text": "Or"}]}, "finishReason": "SAFETY"}
    frames = *wires.gemini_events({"text": "Hi"}), {"candidates": [other]}
    assert Caller(server, "gemini").ask(raw(*frames))[:3] == ("Hi", (), "stop")


@pytest.mark.parametrize(
    "trouble",
    [
        fail(429, "Too many requests with a schema"),
        fail(500, "Restricted for now. For more information, see the status page."),
        raw(*chat("schema_enforcement_failed")),
    ],
)
def test_passing_trouble_does_not_cost_the_schema(server, trouble):
    caller = Caller(server)
    caller.ask(trouble, "{}", output=STRICT)
    assert caller.sent["response_format"]["json_schema"]["schema"] == STRICT
    caller.ask(trouble, "Hi", tools=[TOOLS[0]._replace(strict=True)])
    assert caller.sent["tools"][0]["function"]["strict"]


@pytest.mark.parametrize(
    "reason",
    [
        "adaptive thinking is not supported on this model",
        "Thinking level is not supported for this model.",
        "max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens",
    ],
)
def test_a_refused_setting_is_not_blamed_on_the_conversation(server, reason):
    assert Caller(server).fault(fail(400, reason)).kind == "fatal"
