"""Streams of the official SDKs, and the built-in loop."""

import json
from dataclasses import dataclass

import anthropic
import openai
import pytest
from google import genai

from llamphouse.core import Agent, TextDelta, get_adapter
from llamphouse.testing import call, fail, raw, say
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Overrides
from tests.engine.python.making import agent, data_of
from tests.models import wires

HI = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "function", "function": {"name": "ring", "parameters": {"type": "object"}}}


def chat(url, sync):
    client = (openai.OpenAI if sync else openai.AsyncOpenAI)(base_url=url, api_key="x")
    return client, lambda: client.chat.completions.create(model="m", messages=HI, stream=True)


def responses(url, sync):
    client, _ = chat(url, sync)
    return client, lambda: client.responses.create(model="m", input="Hi", stream=True)


def messages(url, sync):
    client = (anthropic.Anthropic if sync else anthropic.AsyncAnthropic)(base_url=url, api_key="x")
    return client, lambda: client.messages.create(model="m", messages=HI, max_tokens=9, stream=True)


def gemini(url, sync):
    client = genai.Client(api_key="x", http_options={"base_url": url})
    models = client.models if sync else client.aio.models
    return client, lambda: models.generate_content_stream(model="m", contents="Hi")


def named(frames):
    return [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in frames]


BREAD = '{"product": "bread"}'
STOCK = {"index": 0, "id": "c", "function": {"name": "stock", "arguments": BREAD[:5]}}
SDKS = {
    chat: wires.chat_events(
        {"content": "He"},
        {"content": "llo"},
        {"tool_calls": [STOCK]},
        {"tool_calls": [{"index": 0, "function": {"arguments": BREAD[5:]}}]},
    ),
    responses: wires.responses_events(wires.output_message("Hello"), wires.output_call("c", BREAD)),
    messages: named(
        wires.anthropic_events(
            {"type": "text", "text": "Hello"}, wires.tool_use("c", product="bread")
        )
    ),
    gemini: wires.gemini_events(
        {"text": "Hm", "thought": True},
        {"text": "He"},
        {"text": "llo"},
        wires.function_call(product="bread"),
    ),
}


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("sdk", SDKS)
def test_an_sdks_stream(house, model, sdk, sync):
    _client, opening = sdk(model.url, sync)
    adapter = get_adapter({messages: "anthropic", gemini: "gemini"}.get(sdk, "openai"))
    events = []

    async def relay(context):
        assert await context.process_stream(await opening(), adapter, events.append) == "Hello"

    def relay_sync(context):
        assert context.handle_completion_stream(opening(), adapter, events.append) == "Hello"

    model.script(raw(*SDKS[sdk]))
    result = house(agent(relay_sync if sync else relay)).ask()
    assert [(c["name"], c["args"]) for c in result["calls"]] == [("stock", {"product": "bread"})]
    assert (data_of(result, "delta"), data_of(result, "warning")) == (["He", "llo"], [])
    assert result["usage"] == {"input": 30, "output": 7, "cached": 20}
    assert [each.text for each in events if isinstance(each, TextDelta)] == ["He", "llo"]
    ends = [type(each).__name__ for each in (events[0], events[-1])]
    assert ends == ["StreamStarted", "StreamFinished"]


@pytest.mark.parametrize(
    ("sdk", "frames", "stopped"),
    [
        (
            chat,
            wires.chat_events({"content": "Ha", "tool_calls": [STOCK]}, finish="length"),
            "length",
        ),
        (responses, wires.responses_events(status="incomplete"), "length"),
        (messages, named(wires.anthropic_events(stop="refusal")), "refusal"),
        (gemini, wires.gemini_events({"text": "Ha"}, finish="MAX_TOKENS"), "length"),
    ],
)
def test_a_stream_that_was_cut_is_no_whole_answer(house, model, sdk, frames, stopped):
    _client, opening = sdk(model.url, sync=False)
    adapter = get_adapter({messages: "anthropic", gemini: "gemini"}.get(sdk, "openai"))

    @agent
    async def relay(context):
        text = await context.process_stream(await opening(), adapter)
        await context.reply(text if context.messages[-1].text == "Hi" else "In my own words.")

    model.script(raw(*frames), raw(*frames))
    result = house(relay).ask()
    assert (result["stopped"], result.get("calls")) == (stopped, None)
    assert house.ask("Mend it")["stopped"] == "done"


@pytest.mark.parametrize("source", ["stream", "ask_model"])
def test_a_replay_knows_that_the_text_was_cut(house, model, source):
    _client, opening = chat(model.url, sync=False)

    @agent(durable=True)
    async def relay(context):
        asking = context.process_stream(opening) if source == "stream" else context.ask_model("?")
        text = await asking
        await context.ask_user("Send it?")
        await context.reply(f"It says: {text}")

    model.script(say("Half", finish="length"))
    asked = house(relay).ask()
    result = house.result(house.call("reply", asked["run"], Message("user", "Yes")))
    assert (result["text"], result["stopped"]) == ("It says: Half", "length")


def test_a_reply_that_the_provider_disowns_raises_and_calls_nothing(house, model):
    _client, opening = messages(model.url, sync=False)

    @agent
    async def relay(context):
        await context.process_stream(await opening(), get_adapter("anthropic"))

    frames = wires.anthropic_events(wires.tool_use("c"), stop="schema_enforcement_failed")
    model.script(raw(*named(frames)))
    result = house(relay).ask()
    assert "schema_enforcement_failed" in result["error"]["message"] and "calls" not in result


def test_an_async_run_may_read_a_blocking_stream(house, model):
    _client, opening = chat(model.url, sync=True)

    @agent
    async def relay(context):
        await context.process_stream(opening)
        context.process_stream_sync(opening())

    model.script("One. ", "Two.")
    assert house(relay).ask()["text"] == "One. Two."


def test_a_broken_stream_raises_and_is_taken_back(house, model):
    _client, opening = chat(model.url, sync=False)

    @agent
    async def relay(context):
        context.send_chunk("So: ")
        try:
            await context.process_stream(opening())
        except Exception:
            await context.process_stream(opening())

    model.script(say("half of it", then="drop"), "all of it")
    assert house(relay).ask()["text"] == "So: all of it"


@pytest.mark.parametrize(
    ("retry", "heard"),
    [
        (["H", "ello", ", you"], "Hello, you"),
        (["Hello, you"], "Hello, you"),
        (["He", "y"], "HelloChildFailed"),
    ],
)
def test_a_childs_chunks_are_never_repeated_by_its_retry(house, model, retry, heard):
    chunks = []

    @agent
    async def helper(context):
        await context.ask_model()

    @agent
    async def boss(context):
        try:
            async for chunk in context.call_agent("helper", "Hi"):
                chunks.append(chunk)
        except Exception as error:
            chunks.append(type(error).__name__)

    model.script(say(["Hel", "lo"], then="drop"), say(retry))
    house(boss, helper).ask()
    assert "".join(chunks) == heard


def test_an_unknown_adapter():
    with pytest.raises(ValueError, match="did you mean 'anthropic'"):
        get_adapter("antropic")


def test_the_loop_has_functions_schemas_and_the_runs_instructions(house, model):
    def stock(product: str) -> int:
        """Units in stock."""
        return 3

    model.script(call("stock", product="bread"), call("ring"), "Rung.")
    house(Agent("shop", instructions="Sell.", tools=[stock, SCHEMA]))
    asked = house.ask(overrides=Overrides(more_instructions="Kindly."))
    [ring] = asked["calls"]
    assert house.result(house.call("submit_results", asked["run"], {ring["id"]: "ok"}))["text"] == (
        "Rung."
    )
    assert (model.requests[0].system, model.requests[0].tools) == (
        "Sell.\n\nKindly.",
        ["ring", "stock"],
    )
    assert [request.results for request in model.requests] == [[], ["3"], ["ok"]]


def test_a_typed_question_on_the_side(house, model):
    @dataclass
    class Mood:
        glad: bool

    @agent
    async def judge(context):
        await context.reply(str((await context.ask_model("Glad?", output=Mood)).glad))

    model.script('{"glad": true}')
    house(judge).ask()
    assert house.history() == [("user", "Hi"), ("assistant", "True")]


def test_an_answer_that_was_cut_is_reported_so(house, model):
    model.script(say("Half", finish="length"))
    assert house(Agent("plain")).ask()["stopped"] == "length"


@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_the_apps_own_client_sends_the_request(house, model, kind):
    client = kind(base_url=model.url, api_key="sk-its-own-1234", default_headers={"x-mine": "1"})
    house(Agent("own", model=(client, "tuned"), temperature=0.5))
    model.script("Mine.", fail(401, "sk-its-own-1234 is revoked"))
    result = house.ask()
    [request] = model.requests
    assert (result["text"], result["usage"]["output"] > 0) == ("Mine.", True)
    assert (request.body["model"], request.body["temperature"]) == ("tuned", 0.5)
    assert (request.headers["x-mine"], "OpenAI/Python" in request.headers["user-agent"]) == (
        "1",
        True,
    )
    assert "[redacted] is revoked" in house.ask()["error"]["message"]


def test_the_runs_model_reaches_run_and_its_loop(house, model):
    @agent
    async def chooser(context):
        await context.ask_model(instructions=context.run.model)

    model.script("OK")
    house(chooser).ask(overrides=Overrides(model="openai:other"))
    assert (model.requests[0].body["model"], model.requests[0].system) == ("other", "openai:other")
