import openai
import pytest

from llamphouse.testing import call, fail, say
from tests.api.assistants.client import WEATHER, Recorder, hosted_no_more, saying, submission, texts

pytestmark = hosted_no_more

OPENING = ["created", "run.created", "run.queued", "run.in_progress"]
STEP = ["run.step.created", "run.step.in_progress"]
WRITING = [*STEP, "message.created", "message.in_progress", "message.delta"]
TEXT = [*WRITING, "message.completed", "run.step.completed"]


def gist(objects):
    return [
        {key: value for key, value in each.model_dump().items() if not key.endswith("_at")}
        for each in objects
    ]


def assert_listed_as_streamed(beta, *streams):
    run = streams[-1].current_run
    steps = {key: s for each in streams for key, s in each.steps.items()}
    listed = beta.threads.runs.steps.list(run.id, thread_id=run.thread_id, order="asc", limit=1)
    assert gist(listed) == gist(steps.values())
    said = beta.threads.messages.list(run.thread_id, run_id=run.id, order="asc")
    assert gist(said) == gist(message for each in streams for message in each.messages)
    assert gist([beta.threads.runs.retrieve(run.id, thread_id=run.thread_id)]) == gist([run])


def test_text(beta, llm):
    llm.script(say('Hello, "wide"\nworld é', pace=0.01))
    seen = Recorder().ask(beta)
    assert seen.names == [*OPENING, *TEXT, "run.completed"]
    assert seen.text == 'Hello, "wide"\nworld é'
    assert_listed_as_streamed(beta, seen)
    step = seen.last["run.step.completed"]
    got = beta.threads.runs.steps.retrieve(step.id, run_id=step.run_id, thread_id=step.thread_id)
    assert got.step_details.message_creation.message_id == seen.messages[0].id


def test_calls_and_their_outputs(beta, llm):
    llm.script(["Let me see.", call("weather", city="Oslo"), call("weather")], "Cold.")
    first = Recorder().ask(beta, tools=[WEATHER])
    assert first.names == [*OPENING, *TEXT, *STEP, "run.step.delta", "run.requires_action"]
    submit = beta.threads.runs.submit_tool_outputs_stream
    second = Recorder().stream(submit, **submission(first.current_run, "snow", "ice"))
    going_on = ["run.step.completed", "run.queued", "run.in_progress"]
    assert second.names == [*going_on, *TEXT, "run.completed"]
    calls = next(iter(second.steps.values())).step_details.tool_calls
    assert [each.function.output for each in calls] == ["snow", "ice"]
    assert_listed_as_streamed(beta, first, second)


def test_a_handover_speaks_for_the_run_and_a_delegate_does_not(beta, llm):
    def first_tool(request):
        return call(request.tools[0], message="Go")

    llm.script(first_tool, "Roses are red.", first_tool, "Aside.", "Done.")
    handed, delegated = (
        Recorder().ask(beta, assistant="desk"),
        Recorder().ask(beta, assistant="boss"),
    )
    assert (handed.text, handed.messages[0].assistant_id) == ("Roses are red.", "poet")
    assert delegated.text == "Done."
    assert_listed_as_streamed(beta, handed)
    assert_listed_as_streamed(beta, delegated)


def test_a_cancelled_stream_keeps_its_text(beta, llm):
    llm.script(say(["Half"], then="hang"))

    class Impatient(Recorder):
        def on_text_created(self, text):
            beta.threads.runs.cancel(self.current_run.id, thread_id=self.current_run.thread_id)

    seen = Impatient().ask(beta)
    assert seen.names[-3:] == ["message.incomplete", "run.step.cancelled", "run.cancelled"]
    assert_listed_as_streamed(beta, seen)


def test_an_answer_cut_at_its_limit(beta, llm):
    llm.script(say("Cut o", finish="length"))
    seen = Recorder().ask(beta)
    assert seen.names[-3:] == ["message.incomplete", "run.step.completed", "run.incomplete"]
    assert_listed_as_streamed(beta, seen)


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (say(['{"Hello, ', "wor"], then="drop"), {}),
        ('{"Hello, wor', {"response_format": {"type": "json_object"}}),
    ],
    ids=["dropped", "not JSON"],
)
def test_two_attempts_are_never_joined(beta, llm, first, options):
    llm.script(first, '{"a": 1}')
    seen = Recorder()
    with pytest.raises(openai.APIError, match="written again"):
        seen.ask(beta, **options)
    assert seen.text == '{"Hello, wor'
    assert seen.names[-2:] == ["message.incomplete", "run.step.failed"]
    run = seen.current_run
    assert beta.threads.runs.poll(run.id, thread_id=run.thread_id).status == "completed"
    assert texts(beta, run.thread_id) == ["Hi", '{"a": 1}']


def test_a_failure_after_some_text_raises(beta, llm):
    llm.script(say(["Hello, ", "wor"], then="drop"), fail(401, "Revoked."), fail(401, "Revoked."))
    seen = Recorder()
    with pytest.raises(openai.APIError, match="Revoked"):
        seen.ask(beta)
    assert seen.current_run.status == "failed"
    assert Recorder().ask(beta).names == [*OPENING, "run.failed"]
    with pytest.raises(openai.NotFoundError, match="nobody"):
        Recorder().ask(beta, assistant="nobody")


def test_the_frames_have_no_ids(beta):
    start = beta.threads.with_streaming_response.create_and_run
    with start(assistant_id="default", thread=saying("Hi"), stream=True) as response:
        lines = list(filter(None, response.iter_lines()))
    assert {line.partition(":")[0] for line in lines} == {"event", "data"}
    assert lines[-2:] == ["event: done", "data: [DONE]"]


def test_an_answer_in_a_format_loses_its_fence(beta, llm):
    schema = {"name": "n", "schema": {"type": "object", "required": ["n"]}}
    llm.script(*(say(f"Here:\n```json\n{text}\n```", pace=0.01) for text in ("{}", '{"n": 1}')))
    seen = Recorder().ask(beta, response_format={"type": "json_schema", "json_schema": schema})
    assert seen.text == seen.messages[-1].content[0].text.value == '{"n": 1}'
    assert texts(beta, seen.last["run.completed"].thread_id) == ["Hi", '{"n": 1}']
