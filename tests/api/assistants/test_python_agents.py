import json
from contextlib import closing
from pathlib import Path

import openai
import pytest

from llamphouse.testing import ScriptedModel, call
from tests.api.assistants.client import (
    Recorder,
    answer,
    ask,
    hosted_no_more,
    required,
    submission,
    texts,
)
from tests.stage import Stage

pytestmark = hosted_no_more


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python") / "workspace"
    with ScriptedModel() as model, closing(Stage("builtin", folder, model)) as stage:
        stage.serve(str(Path(__file__).with_name("app.py")))
        yield stage


def test_every_message_is_streamed_as_text(beta):
    assert [each.id for each in beta.assistants.list()] == ["writer", "forecaster", "asker", "till"]
    seen = Recorder().ask(beta, assistant="writer", extra_body={"config_values": {"size": 3}})
    assert seen.text == "Whole.Begun and ended.ThinkingOther."
    statuses = [message.status for message in seen.messages]
    assert statuses == ["completed", "completed", "incomplete", "completed"]
    _, *listed = beta.threads.messages.list(seen.current_run.thread_id, order="asc")
    streamed = [message for message in seen.messages if message.status == "completed"]
    assert [(m.id, m.content) for m in listed] == [(m.id, m.content) for m in streamed]
    assert listed[0].metadata == {"size": "3"}
    with pytest.raises(openai.BadRequestError, match="size"):
        ask(beta, assistant="writer", extra_body={"config_values": {"size": "big"}})


def test_pending_calls_require_action(beta):
    run = Recorder().ask(beta, assistant="forecaster").current_run
    assert [(each.id, each.function.name) for each in required(run)] == [("c1", "weather")]
    seen = Recorder().stream(beta.threads.runs.submit_tool_outputs_stream, **submission(run, "wet"))
    assert (seen.names[0], seen.names[-1]) == ("run.step.completed", "run.completed")
    assert seen.text == "It is wet."


def test_a_question_is_a_function_to_answer(beta):
    run = ask(beta, assistant="asker")
    function = required(run)[0].function
    assert (function.name, function.arguments) == ("llamphouse_question", '{"text":"Who?"}')
    assert answer(beta, run, "Ann").status == "completed"
    assert texts(beta, run.thread_id) == ["Hi", "Who?", "Ann", "Hello, Ann."]


def test_only_the_one_word_approves(beta, llm):
    llm.script([call("refund", order=1), call("refund", order=2)], "One is done.")
    run = Recorder().ask(beta, assistant="till").current_run
    assert {each.function.name for each in required(run)} == {"llamphouse_approval"}
    assert [json.loads(each.function.arguments) for each in required(run)] == [
        {"tool": "refund", "args": {"order": order}} for order in (1, 2)
    ]
    submit = beta.threads.runs.submit_tool_outputs_stream
    seen = Recorder().stream(submit, **submission(run, "approve", "unknown function"))
    assert (seen.text, seen.current_run.status) == ("One is done.", "completed")
    done, denied = llm.requests[1].results
    assert done == "refunded 1" and "denied" in denied
