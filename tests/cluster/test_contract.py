"""The SDK's whole contract and each protocol, with the API node apart from its worker."""

import asyncio
from contextlib import closing

import mcp
import openai
import pytest

from llamphouse.testing import ScriptedModel, call, say
from tests.api.a2a.calling import Rest, state_of, text_of
from tests.cluster.rig import Cluster
from tests.sdk.conftest import script as script
from tests.sdk.conftest import thread as thread
from tests.sdk.test_contract import *  # noqa: F403
from tests.stage import CLUSTER_MODES

WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {}}}


@pytest.fixture(scope="module", params=CLUSTER_MODES)
def shared(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster") / "workspace"
    with ScriptedModel() as model, closing(Cluster(request.param, folder, model)) as cluster:
        cluster.env["LLAMPHOUSE_MODEL_RETRIES"] = "1"
        cluster.serve()
        yield cluster


@pytest.fixture(scope="module")
def connect(shared):
    return shared.client


@pytest.fixture
def client(shared, script):
    with openai.OpenAI(base_url=f"{shared.server.url}/v1", api_key="none", max_retries=0) as made:
        yield made


def test_chat_completions(client, script):
    script(say(["a", "b", "c"], pace=0.03))
    asked = [{"role": "user", "content": "Hi"}]
    chunks = client.chat.completions.create(model="default", messages=asked, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "abc"


def test_responses(client, script):
    script("one", "two")
    first = client.responses.create(model="default", input="Hi")
    with client.responses.stream(model="default", input="On", previous_response_id=first.id) as it:
        assert it.get_final_response().output_text == "two"
    assert [each["content"] for each in script.requests[1].messages][-3:] == ["Hi", "one", "On"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_assistants(client, script):
    script(call("weather"), lambda request: f"It is {request.text}")
    tools, threads = [{"type": "function", "function": WEATHER}], client.beta.threads
    model = "default"
    assistant = client.beta.assistants.create(model=model, tools=tools)
    asked = {"messages": [{"role": "user", "content": "Hi"}]}
    run = threads.create_and_run_poll(assistant_id=assistant.id, thread=asked, poll_interval_ms=20)
    [wanted] = run.required_action.submit_tool_outputs.tool_calls
    with threads.runs.submit_tool_outputs_stream(
        run_id=run.id,
        thread_id=run.thread_id,
        tool_outputs=[{"tool_call_id": wanted.id, "output": "wet"}],
    ) as stream:
        assert "".join(stream.text_deltas) == "It is wet"


def test_a2a(shared, script):
    script("Hello")
    task = Rest(shared.server.port).task("Hi")
    assert (state_of(task), text_of(task["artifacts"][0])) == ("COMPLETED", "Hello")


def test_mcp(shared, script):
    async def ask():
        async with mcp.Client(f"{shared.server.url}/mcp") as client:
            return await client.call_tool("default", {"message": "Hi"})

    script("Hello")
    assert asyncio.run(ask()).content[0].text == "Hello"
