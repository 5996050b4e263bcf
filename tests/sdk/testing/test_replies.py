import http.client
import json
import time

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llamphouse.testing import ScriptedModel, call, fail, raw, say
from tests.sdk.testing.clients import HI, ask, connect, official, send

ASK = {"model": "scripted", "messages": [HI]}


def whole(client):
    return client.chat.completions.create(**ASK)


def streamed(client):
    with client.chat.completions.stream(**ASK, stream_options={"include_usage": True}) as stream:
        return stream.get_final_completion()


@pytest.mark.parametrize("complete", [whole, streamed])
def test_the_official_client_reads_text_calls_and_usage(complete):
    calls = [call("stock", {"a": "é"}, name=1), call("now"), call("cut", '{"a": "b')]
    replies = "We have 3.", ["Wait.", *calls], [say("", finish="stop"), *calls]
    with ScriptedModel(*replies) as model, official(model) as client:
        completions = [complete(client) for _ in replies]
    text, mixed, again = choices = [completion.choices[0] for completion in completions]
    assert [choice.finish_reason for choice in choices] == ["stop", "tool_calls", "stop"]
    assert (text.message.content, mixed.message.content) == ("We have 3.", "Wait.")
    assert [(it.function.name, it.function.arguments) for it in mixed.message.tool_calls] == [
        ("stock", '{"a": "é", "name": 1}'),
        ("now", "{}"),
        ("cut", '{"a": "b'),
    ]
    assert len({it.id for it in mixed.message.tool_calls + again.message.tool_calls}) == 6
    usage = completions[0].usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (1, 3, 4)
    assert model.requests[0].headers["authorization"] == f"Bearer {model.env['OPENAI_API_KEY']}"


def test_text_streams_by_word_or_by_piece_and_loses_nothing():
    with ScriptedModel() as model, official(model) as client:

        def pieces(reply):
            model.script(reply)
            chunks = client.chat.completions.create(**ASK, stream=True)
            return [text for chunk in chunks if (text := chunk.choices[0].delta.content)]

        @settings(derandomize=True, database=None, deadline=None, max_examples=40)
        @given(st.text(" \n\r\u2028aé🙂"))
        def loses_nothing(text):
            assert "".join(pieces(text)) == text

        assert pieces("We have 3.") == ["We", " have", " 3."]
        assert pieces(say(["a b", "c"])) == ["a b", "c"]
        loses_nothing()


@pytest.mark.parametrize("stream", [False, True])
def test_pauses_are_kept_on_a_connection_that_stays_usable(stream):
    with ScriptedModel(say("a b c", delay=0.05, pace=0.05), "next") as model, connect(model) as to:
        start = time.monotonic()
        send(to, stream=stream).read()
        assert time.monotonic() - start > 0.14
        first_socket = to.sock
        assert b"next" in send(to).read()
        assert to.sock is first_socket
    assert not model.requests[0].hung_up.is_set()


def test_fail_is_an_error_that_the_official_client_understands():
    reply = fail(429, "Slow down.", code="rate_limit", headers={"Retry-After": "2"})
    with (
        ScriptedModel(reply) as model,
        official(model) as client,
        pytest.raises(openai.RateLimitError, match="Slow down") as failure,
    ):
        whole(client)
    assert failure.value.code == "rate_limit"
    assert failure.value.response.headers["retry-after"] == "2"


def test_raw_answers_any_path_unchecked():
    reply = raw({"a": 1}, 0.01, b"", b"\xff", status=201, headers={"Content-Type": "x/y"})
    with ScriptedModel(reply) as model, connect(model) as to:
        response = send(to, b"NaN", path="/v1/messages?beta=true")
        assert (response.status, response.headers["content-type"]) == (201, "x/y")
        assert response.read() == b'data: {"a": 1}\n\n\xff'
    assert (model.requests[0].path, model.requests[0].body) == ("/v1/messages?beta=true", None)


@pytest.mark.parametrize("stream", [False, True])
def test_drop_cuts_the_connection(stream):
    with ScriptedModel(say("a", then="drop")) as model, connect(model) as to:
        response = send(to, stream=stream)
        with pytest.raises(http.client.IncompleteRead):
            response.read()


def test_end_stops_cleanly_with_no_finish_reason():
    with ScriptedModel(say("a", then="end")) as model, connect(model) as to:
        last = json.loads(send(to, stream=True).read().rpartition(b"data: ")[2])
    assert last["choices"] == [{"index": 0, "delta": {"content": "a"}, "finish_reason": None}]


@pytest.mark.parametrize("reply", [say("a", then="hang"), say("a", delay=600), raw(600)])
def test_a_client_that_leaves_is_noticed(reply):
    with ScriptedModel(reply) as model:
        with connect(model) as to:
            send(to, stream=True)
            assert not model.wait(1).hung_up.wait(0.02)
        assert model.wait(1).hung_up.wait(10)


def test_close_cuts_hung_replies():
    with ScriptedModel(raw(then="hang")) as model, connect(model) as to:
        response = send(to)
        model.close()
        with pytest.raises(http.client.IncompleteRead):
            response.read()
    assert not model.requests[0].hung_up.is_set()


def test_half_a_request_is_not_a_request():
    with ScriptedModel("whole") as model:
        with connect(model) as to:
            to.request("POST", "/v1/chat/completions", b"{", {"Content-Length": "100"})
        assert ask(model) == "whole"
    assert len(model.requests) == 1


def test_a_mistake_in_a_reply_is_refused_where_it_is_written():
    with pytest.raises(ValueError, match="not 'close'"):
        say("a", then="close")
    with pytest.raises(TypeError, match="not both"):
        call("stock", "{}", product="bread")
    with pytest.raises(TypeError, match="dict, bytes or a number"):
        raw("data: text")
