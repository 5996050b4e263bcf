import random

import openai
import pydantic
import pytest

from llamphouse.testing import call, fail, say
from tests.api.openai.rig import PIXEL, WEATHER, said
from tests.stage import eventually

TOOLS = [{"type": "function", "function": WEATHER}]
HI = [{"role": "user", "content": "hi"}]


def chat(rig, messages=HI, model="plain", **options):
    return rig.openai.chat.completions.create(model=model, messages=messages, **options)


def streamed(rig, pieces, **options):
    with chat(rig, stream=True, **options) as chunks:
        pieces.extend(chunk.choices[0].delta.content or "" for chunk in chunks)
    return "".join(pieces)


def asked(id, arguments="{}", name="weather"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize("path", ["", "/v1", "/w/default/api/v1"])
def test_the_agents_are_the_models(rig, path):
    client = rig.connect(path)
    assert {model.id for model in client.models.list()} == {"plain", "shop", "greeter"}
    assert client.models.retrieve("plain").description == "Talks."


def test_a_completion_has_usage_and_takes_what_front_ends_always_send(rig):
    usual = {"n": 1, "stop": [], "seed": 1, "frequency_penalty": 0.5, "logprobs": False}
    usual |= {
        "logit_bias": {"1": 5},
        "tools": [],
        "tool_choice": "auto",
        "extra_body": {"top_k": 3},
    }
    reply = chat(rig, temperature=0, max_tokens=50, user="ann", **usual)
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("Got: hi", "stop")
    assert reply.usage.total_tokens > reply.usage.completion_tokens > 0
    assert rig.model.requests[-1].body["temperature"] == 0
    assert len(rig.client().threads(from_={"id": "ann"})) == 1


@pytest.mark.parametrize("agent", ["plain", "shop"])
def test_parts_images_and_instructions_reach_the_model(rig, agent):
    image = {"type": "image_url", "image_url": {"url": PIXEL}}
    messages = [
        {"role": "system", "content": "Speak French."},
        {"role": "developer", "content": [{"type": "text", "text": "Rhyme."}]},
        {"role": "user", "content": [{"type": "text", "text": "Look"}, image]},
        {"role": "assistant", "content": None, "tool_calls": [asked("a")]},
        {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "Sunny"}]},
    ]
    assert chat(rig, messages, agent).choices[0].message.content == "Got: Sunny"
    request = rig.model.requests[-1]
    assert request.system == "Be brief.\n\n" * (agent == "plain") + "Speak French.\n\nRhyme."
    assert PIXEL in str(request.messages)


def test_a_stream_adds_up_to_the_completion(rig):
    rig.model.script(["Let me see.", call("reserve", item="tea")], "It is yours.")
    options = {"model": "shop", "messages": HI, "stream_options": {"include_usage": True}}
    with rig.openai.chat.completions.stream(**options) as stream:
        reply = stream.get_final_completion()
    assert reply.choices[0].message.content == "Let me see.\n\nIt is yours."
    assert not reply.choices[0].message.tool_calls
    assert reply.usage.completion_tokens > 0


@pytest.mark.parametrize("streams", [False, True])
def test_callers_tools_are_handed_back_and_the_agents_own_work_is_remembered(rig, streams):
    item = f"hat-{streams}"
    rig.model.script(call("reserve", item=item), call("weather", city="Oslo"))
    options = {"model": "shop", "messages": HI, "tools": TOOLS}
    if streams:
        with rig.openai.chat.completions.stream(**options) as stream:
            [choice] = stream.get_final_completion().choices
    else:
        [choice] = chat(rig, **options).choices
    [wanted] = choice.message.tool_calls
    assert (choice.finish_reason, wanted.function.arguments) == ("tool_calls", '{"city":"Oslo"}')
    turn = [
        {"role": "assistant", "tool_calls": [asked(wanted.id, wanted.function.arguments)]},
        {"role": "tool", "tool_call_id": wanted.id, "content": "Rain"},
    ]
    assert chat(rig, HI + turn, "shop", tools=TOOLS).choices[0].message.content == "Got: Rain"
    assert list(filter(None, said(rig.model.requests[-1]))) == ["hi", f"reserved {item}", "Rain"]


def test_any_call_ids_give_a_history_that_pairs_each_result_with_its_call(rig):
    rng = random.Random(6)
    for _ in range(25):
        messages, count = list(HI), 0
        for _ in range(rng.randint(1, 4)):
            ids = rng.choices(["", "0", "call_0", "call_1", "a b", "é\0", "x" * 99], k=3)
            calls = [asked(id, f'{{"n":{count + n}}}', "a.b") for n, id in enumerate(ids)]
            messages.append({"role": "assistant", "tool_calls": calls})
            for id, each in list(zip(ids, calls, strict=True))[: rng.randint(0, 3)]:
                content = each["function"]["arguments"]
                messages.append({"role": "tool", "tool_call_id": id, "content": content})
            count += 3
        chat(rig, messages + HI)
        sent = rig.model.requests[-1].messages
        calls = {c["id"]: c["function"]["arguments"] for m in sent for c in m.get("tool_calls", ())}
        results = [m for m in sent if m["role"] == "tool" and "unknown" not in m["content"]]
        assert len(calls) == count
        assert len(results) == sum(message["role"] == "tool" for message in messages)
        assert all(calls[result["tool_call_id"]] == result["content"] for result in results)


def test_tool_choice_speaks_of_the_callers_tools(rig):
    chat(rig, model="shop", tools=TOOLS, tool_choice="none")
    assert rig.model.requests[-1].tools == ["reserve", "refund"]
    named = {"type": "function", "function": {"name": "weather"}}
    chat(rig, tools=TOOLS, tool_choice=named, parallel_tool_calls=False)
    assert rig.model.requests[-1].body["tool_choice"] == named


class Place(pydantic.BaseModel):
    city: str


def test_structured_output_is_only_the_json_that_passed(rig):
    rig.model.script("Oslo", '```json\n{"city": "Oslo"}\n```')
    options = {"model": "plain", "messages": HI, "response_format": Place}
    with rig.openai.chat.completions.stream(**options) as stream:
        assert stream.get_final_completion().choices[0].message.parsed == Place(city="Oslo")


def test_a_reply_that_was_cut_off_says_so(rig):
    rig.model.script(say("Once upon", finish="length"))
    assert chat(rig).choices[0].finish_reason == "length"


def test_an_unknown_agent_is_a_404_and_a_failed_stream_raises(rig):
    with pytest.raises(openai.NotFoundError, match="did you mean 'plain'"):
        chat(rig, model="plane", stream=True)
    rig.model.script(say(["One ", "two"], then="drop"), fail(401, "Revoked."))
    with pytest.raises(openai.APIError, match="Revoked"):
        streamed(rig, pieces := [])
    assert "".join(pieces) == "One two"


def test_a_failed_run_is_not_sent_again_by_the_client(rig):
    rig.model.script(fail(401, "Revoked."))
    with pytest.raises(openai.APIStatusError, match="Revoked"):
        rig.connect("", max_retries=2).chat.completions.create(model="plain", messages=HI)


def test_a_retry_that_repeats_the_text_goes_on_seamlessly(rig):
    rig.model.script(say(["Hello, ", "wor"], then="drop"), say(["Hel", "lo, world", "!"]))
    assert streamed(rig, []) == "Hello, world!"


@pytest.mark.parametrize("second", ["Goodbye, world", "Hello", call("weather", city="Oslo")])
def test_a_retry_that_differs_is_never_joined_to_the_first(rig, second):
    rig.model.script(say(["Hello, ", "wor"], then="drop"), second)
    with pytest.raises(openai.APIError, match="void"):
        streamed(rig, pieces := [], tools=TOOLS)
    assert "".join(pieces) == "Hello, wor"


def test_without_a_stream_only_the_last_attempt_counts(rig):
    rig.model.script(say(["Hello, ", "wor"], then="drop"), "Goodbye")
    assert chat(rig).choices[0].message.content == "Goodbye"


def test_hanging_up_cancels_the_run(rig):
    rig.model.script(say("Hello", then="hang"))
    with chat(rig, stream=True) as chunks:
        id = next(chunk.id for chunk in chunks if chunk.choices[0].delta.content)
    eventually(lambda: rig.client().job(id.replace("chatcmpl-", "run_"))["status"] == "cancelled")


def test_a_wait_for_approval_is_an_error_that_names_it(rig):
    rig.model.script(call("refund", order="chat-1"))
    with pytest.raises(openai.ConflictError) as refused:
        chat(rig, model="shop")
    [approval] = [a for a in rig.client().approvals() if a["args"] == {"order": "chat-1"}]
    assert (refused.value.code, rig.effects("chat-1")) == ("approval_required", [])
    assert approval["id"] in refused.value.message
    assert rig.client().approve(approval["id"])["text"] == "Got: refunded chat-1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": 2}, "'n' is not supported"),
        ({"stop": "\n"}, "'stop' is not supported"),
        ({"messages": []}, "must have a user's message"),
        ({"messages": [{"role": "robot"}]}, r"messages\[0\].role"),
        ({"messages": [{"role": "user", "content": 3}]}, "must be a string"),
        ({"messages": [{"role": "tool", "tool_call_id": "x", "content": "1"}]}, "no open call"),
        ({"tool_choice": "required"}, "not among 'tools'"),
        ({"user": "a\0"}, "'user'"),
    ],
)
def test_a_bad_request_names_its_cause(rig, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        chat(rig, **options)
