import json

import openai
import pytest

from llamphouse.testing import call, fail, say
from tests.api.assistants.client import (
    WEATHER,
    answer,
    ask,
    connect,
    hosted_no_more,
    required,
    saying,
    texts,
)
from tests.stage import eventually

pytestmark = hosted_no_more


def test_runs_are_polled_listed_and_labelled(beta):
    runs, thread = beta.threads.runs, beta.threads.create(**saying("Hi")).id
    made = [
        runs.create_and_poll(thread_id=thread, assistant_id="poet", metadata={"n": str(n)})
        for n in range(3)
    ]
    assert list(runs.list(thread, limit=2, order="asc")) == made
    run = made[2]
    assert (run.status, run.metadata, run.instructions) == ("completed", {"n": "2"}, "Rhyme.")
    assert run.completed_at >= run.created_at and run.usage.total_tokens > 0
    assert runs.update(run.id, thread_id=thread, metadata={"m": "x"}).metadata == {"m": "x"}
    raw = runs.with_raw_response.retrieve(run.id, thread_id=thread)
    assert raw.parse().metadata == {"m": "x"} and int(raw.headers["openai-poll-after-ms"]) >= 20
    with pytest.raises(openai.NotFoundError):
        runs.retrieve(run.id, thread_id=beta.threads.create().id)


def test_tool_outputs_come_all_at_once(beta, llm):
    llm.script([call("weather", city="Oslo"), call("weather", city="Rome")], "Mixed.")
    choice = {"type": "function", "function": {"name": "weather"}}
    run = ask(beta, tools=[WEATHER], tool_choice=choice)
    assert llm.requests[0].body["tool_choice"] == choice == run.tool_choice.model_dump()
    cities = [json.loads(each.function.arguments)["city"] for each in required(run)]
    assert cities == ["Oslo", "Rome"] and run.expires_at > run.created_at
    one = [{"tool_call_id": required(run)[0].id, "output": "x"}]
    with pytest.raises(openai.BadRequestError, match="Expected tool outputs"):
        beta.threads.runs.submit_tool_outputs(run.id, thread_id=run.thread_id, tool_outputs=one)
    assert answer(beta, run, "snow", "sun").status == "completed"
    assert llm.requests[1].results == ["snow", "sun"]
    assert texts(beta, run.thread_id) == ["Hi", "Mixed."]
    with pytest.raises(openai.BadRequestError, match="not waiting"):
        answer(beta, run, "snow", "sun")


def test_a_busy_thread_names_its_run_until_that_is_cancelled(beta, llm):
    llm.script(call("weather"))
    run = ask(beta, tools=[WEATHER], parallel_tool_calls=False)
    assert llm.requests[0].body["parallel_tool_calls"] is run.parallel_tool_calls is False
    runs, thread = beta.threads.runs, run.thread_id
    with pytest.raises(openai.BadRequestError) as refusal:
        beta.threads.messages.create(thread, role="user", content="More")
    words = f"Can't add messages to {thread} while a run {run.id} is active."
    assert refusal.value.body["message"] == words
    with pytest.raises(openai.BadRequestError, match=f"already has an active run {run.id}"):
        runs.create(thread, assistant_id="default")
    assert runs.cancel(run.id, thread_id=thread).status == "cancelled"
    assert [step.status for step in runs.steps.list(run.id, thread_id=thread)] == ["cancelled"]
    with pytest.raises(openai.BadRequestError, match="Cannot cancel run with status 'cancelled'"):
        runs.cancel(run.id, thread_id=thread)
    assert runs.create_and_poll(thread_id=thread, assistant_id="default").status == "completed"


def test_a_run_expires(served, model):
    served.write("config.json", {"limits": {"result_seconds": 0.5}})
    model.script(call("weather"))
    with connect(served.serve().url) as client:
        runs, run = client.beta.threads.runs, ask(client.beta, tools=[WEATHER])
        eventually(lambda: runs.retrieve(run.id, thread_id=run.thread_id).status == "expired")
        assert runs.steps.list(run.id, thread_id=run.thread_id).data[0].status == "expired"


def test_a_failed_run_says_why(beta, llm):
    llm.script(fail(401, "The key was revoked."))
    run = ask(beta)
    assert (run.status, run.last_error.code) == ("failed", "server_error")
    assert "revoked" in run.last_error.message and run.failed_at


def test_token_limits_make_a_run_incomplete(beta, llm):
    llm.script(say("Cut o", finish="length"), "Fine.", call("weather"))
    run = ask(beta, max_completion_tokens=300)
    assert (run.status, run.incomplete_details.reason) == ("incomplete", "max_completion_tokens")
    assert 300 in llm.requests[0].body.values()
    message = beta.threads.messages.list(run.thread_id).data[0]
    assert (message.status, message.incomplete_details.reason) == ("incomplete", "max_tokens")

    run = ask(beta, "word " * 400, max_prompt_tokens=256)
    assert (run.status, run.incomplete_details.reason) == ("incomplete", "max_prompt_tokens")
    run = answer(beta, ask(beta, "word " * 400, max_prompt_tokens=256, tools=[WEATHER]), "sun")
    assert (run.incomplete_details.reason, len(llm.requests)) == ("max_prompt_tokens", 3)


def test_truncation_and_response_format(beta, llm):
    llm.script('{"n": 1}')
    schema = {"name": "n", "schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
    run = beta.threads.create_and_run_poll(
        assistant_id="default",
        thread=saying("dropped", "b", "c"),
        truncation_strategy={"type": "last_messages", "last_messages": 2},
        response_format={"type": "json_schema", "json_schema": schema},
    )
    assert (run.truncation_strategy.last_messages, run.response_format.type) == (2, "json_schema")
    assert "dropped" not in str(llm.requests[0].messages) and '"integer"' in llm.requests[0].system
    assert texts(beta, run.thread_id) == ["dropped", "b", "c", '{"n": 1}']


@pytest.mark.parametrize(
    "options",
    [
        {"tool_choice": "required"},
        {"truncation_strategy": {"type": "last_messages"}},
        {"max_prompt_tokens": 0},
        {"extra_body": {"config_values": {"tone": "dry"}}},
    ],
)
def test_a_bad_run_is_refused(beta, options):
    with pytest.raises(openai.BadRequestError):
        ask(beta, **options)


def test_token_limits_hold_for_the_whole_run(beta, llm):
    llm.script([say("word " * 50), call("weather")], "Sunny.")
    run = answer(beta, ask(beta, max_completion_tokens=300, tools=[WEATHER]), "sun")
    first, second = (request.body["max_tokens"] for request in llm.requests)
    assert (run.status, first) == ("completed", 300) and 200 < second < 260

    thread = saying("oldest " * 300, "recent", "Now?")
    run = beta.threads.create_and_run_poll(
        assistant_id="default", thread=thread, max_prompt_tokens=300
    )
    sent = str(llm.requests[-1].messages)
    assert run.status == "completed" and "recent" in sent and "oldest" not in sent
    assert len(texts(beta, run.thread_id)) == 4
