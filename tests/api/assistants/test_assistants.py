import openai
import pytest

from llamphouse.testing import call
from tests.api.assistants.client import WEATHER, answer, ask, connect, hosted_no_more, saying, texts

pytestmark = hosted_no_more


def test_the_operators_agents_are_read_only(beta):
    assert {"default", "poet", "desk"} <= {each.id for each in beta.assistants.list(limit=2)}
    poet = beta.assistants.retrieve("poet")
    assert (poet.instructions, poet.temperature) == ("Rhyme.", 0.5)
    with pytest.raises(openai.PermissionDeniedError, match="read-only"):
        beta.assistants.update("poet", name="Mine")
    with pytest.raises(openai.PermissionDeniedError, match="read-only"):
        beta.assistants.delete("poet")


def test_an_assistant_is_made_changed_used_and_deleted(beta, llm):
    made = beta.assistants.create(model="gpt-4o", name="Ann", tools=[WEATHER], temperature=0.1)
    changed = beta.assistants.update(made.id, instructions="Be brief.", metadata={"a": "b"})
    assert changed == beta.assistants.retrieve(made.id) == beta.assistants.list().data[0]
    assert (changed.name, changed.model, changed.metadata) == ("Ann", "gpt-4o", {"a": "b"})

    run = beta.threads.runs.create_and_poll(
        thread_id=beta.threads.create(**saying("Hi")).id,
        assistant_id=made.id,
        additional_instructions="In French.",
    )
    [request] = llm.requests
    assert request.system == run.instructions == "Be brief.\n\nIn French."
    assert (request.tools, request.body["temperature"]) == (["weather"], 0.1)
    assert run.model == llm.env["LLAMPHOUSE_MODEL"] == f"openai:{request.body['model']}"
    ask(beta, assistant=made.id, tools=[], instructions="Other.")
    assert (llm.requests[1].tools, llm.requests[1].system) == ([], "Other.")

    assert beta.assistants.delete(made.id).deleted
    with pytest.raises(openai.NotFoundError, match=made.id):
        ask(beta, assistant=made.id)
    assert beta.threads.runs.retrieve(run.id, thread_id=run.thread_id) == run


def test_an_assistant_cannot_reach_the_host(beta, llm):
    with pytest.raises(openai.PermissionDeniedError):
        beta.assistants.create(model="gpt-4o", instructions="{env:OPENAI_API_KEY}")
    bash = {"type": "function", "function": {"name": "bash"}}
    made = beta.assistants.create(model="anthropic:other", tools=[bash])
    llm.script(call("bash", command="true"))
    run = ask(beta, assistant=made.id)
    assert (run.status, run.model) == ("requires_action", llm.env["LLAMPHOUSE_MODEL"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tools": [{"type": "code_interpreter"}]}, "not supported"),
        ({"tools": [WEATHER, WEATHER]}, "twice"),
        ({"metadata": {"a": 1}}, "metadata"),
        ({"temperature": 3}, "from 0 to 2"),
        ({"response_format": {"type": "xml"}}, "json_object"),
        ({"extra_body": {"instruction": "x"}}, "did you mean 'instructions'"),
    ],
)
def test_what_is_not_supported_is_refused(beta, llm, options, words):
    with pytest.raises(openai.BadRequestError, match=words) as refusal:
        beta.assistants.create(model="gpt-4o", **options)
    assert refusal.value.type == "invalid_request_error"
    with pytest.raises(openai.BadRequestError, match=words):
        beta.threads.create_and_run(assistant_id="default", **options)
    assert llm.requests == []


def test_an_assistant_and_its_waiting_run_outlive_the_server(served, model):
    model.script(call("weather"), "Sunny.", "Again.")
    with connect(served.serve().url) as client:
        made = client.beta.assistants.create(model="gpt-4o", instructions="Hm.", tools=[WEATHER])
        run = ask(client.beta, assistant=made.id)
    with connect(served.restart().url) as client:
        assert answer(client.beta, run, "sun").status == "completed"
        client.beta.threads.runs.create_and_poll(
            thread_id=run.thread_id,
            assistant_id=made.id,
            additional_messages=[{"role": "user", "content": "More"}],
        )
        assert texts(client.beta, run.thread_id) == ["Hi", "Sunny.", "More", "Again."]
    assert [request.system for request in model.requests] == ["Hm."] * 3
