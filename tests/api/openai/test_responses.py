import openai
import pydantic
import pytest

from llamphouse.testing import call, fail, say
from tests.api.openai.rig import CITY, PIXEL, WEATHER, said
from tests.stage import eventually

TOOLS = [{"type": "function", **WEATHER}]


def create(rig, input="hi", model="plain", **options):
    return rig.openai.responses.create(model=model, input=input, **options)


def replayed(rig, id, **options):
    return list(rig.openai.responses.retrieve(id, stream=True, **options))


def text_of(events):
    return "".join(event.delta for event in events if event.type == "response.output_text.delta")


def answer(request, approve):
    return {"type": "mcp_approval_response", "approval_request_id": request.id, "approve": approve}


def test_a_response_is_created_read_and_deleted(rig):
    content = [
        {"type": "input_text", "text": "ephemeral"},
        {"type": "input_image", "image_url": PIXEL},
    ]
    given = [{"role": "developer", "content": "Rhyme."}, {"role": "user", "content": content}]
    made = create(rig, given, instructions="Speak French.", metadata={"a": "b"})
    assert (made.status, made.output_text) == ("completed", "Got: ephemeral")
    assert rig.model.requests[-1].system == "Be brief.\n\nSpeak French.\n\nRhyme."
    assert made.metadata == {"a": "b"} and made.usage.output_tokens > 0
    assert rig.openai.responses.retrieve(made.id) == made
    first, second = rig.openai.responses.input_items.list(made.id, order="asc", limit=1)
    assert (first.role, second.content[1].image_url) == ("developer", PIXEL)
    rig.openai.responses.delete(made.id)
    assert not rig.stores("ephemeral")
    with pytest.raises(openai.NotFoundError):
        rig.openai.responses.retrieve(made.id)


def test_a_stream_builds_the_response_and_reads_the_same_again(rig):
    rig.model.script(["Let me see.", call("weather", city="Oslo"), call("weather", city="Rome")])
    with rig.openai.responses.stream(model="plain", input="hi", tools=TOOLS) as stream:
        events, final = list(stream), stream.get_final_response()
    assert [item.type for item in final.output] == ["message", "function_call", "function_call"]
    assert text_of(events) == final.output_text == "Let me see."
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert [event.type for event in replayed(rig, final.id)] == [event.type for event in events]
    with pytest.raises(openai.BadRequestError, match="background"):
        replayed(rig, final.id, starting_after=2)


def test_a_previous_response_is_continued_or_branched_from(rig):
    given = [{"role": "system", "content": "Rhyme."}, {"role": "user", "content": "one"}]
    first = create(rig, given, instructions="Only now.")
    second = create(rig, "two", previous_response_id=first.id)
    assert rig.model.requests[-1].system == "Be brief.\n\nRhyme."
    branch = create(rig, "other", previous_response_id=first.id)
    assert said(rig.model.requests[-1]) == ["one", "Got: one", "other"]
    third = create(rig, "three", previous_response_id=second.id)
    assert said(rig.model.requests[-1]) == ["one", "Got: one", "two", "Got: two", "three"]
    rig.openai.responses.delete(second.id)
    create(rig, "four", previous_response_id=third.id)
    assert said(rig.model.requests[-1]) == ["one", "Got: one", "three", "Got: three", "four"]
    create(rig, "more", previous_response_id=branch.id)
    assert said(rig.model.requests[-1]) == ["one", "Got: one", "other", "Got: other", "more"]


def test_a_function_call_is_answered_by_chain_by_branch_and_by_history(rig):
    rig.model.script(call("reserve", item="map"), call("weather", city="Oslo"))
    made = create(rig, model="shop", tools=TOOLS)
    [wanted] = made.output
    result = {"type": "function_call_output", "call_id": wanted.call_id, "output": "Rain"}
    asked = {"role": "user", "content": "hi"}
    for given, options in [
        *[([result], {"previous_response_id": made.id})] * 2,
        ([asked, wanted.to_dict(), result], {"store": False}),
        ([asked, {"type": "item_reference", "id": wanted.id}, result], {}),
    ]:
        assert create(rig, given, "shop", tools=TOOLS, **options).output_text == "Got: Rain"
        assert list(filter(None, said(rig.model.requests[-1]))) == ["hi", "reserved map", "Rain"]


class Place(pydantic.BaseModel):
    city: str


def test_structured_output(rig):
    rig.model.script("Oslo", '{"city": "Oslo"}')
    parsed = rig.openai.responses.parse(model="plain", input="hi", text_format=Place)
    assert parsed.output_parsed == Place(city="Oslo")


@pytest.mark.parametrize("agent", ["plain", "shop"])
@pytest.mark.parametrize("streams", [False, True])
def test_with_store_false_nothing_stays(rig, streams, agent):
    kept, secret = create(rig, "kept", agent), f"secret-{agent}-{streams}"
    options = {"instructions": secret, "previous_response_id": kept.id, "store": False}
    made = create(rig, secret, agent, stream=streams, **options)
    made = list(made)[-1].response if streams else made
    assert said(rig.model.requests[-1]) == ["kept", "Got: kept", secret]
    assert made.output_text == f"Got: {secret}"
    assert made.id.removeprefix("resp_") not in str(rig.model.requests[-1].body)
    assert rig.stores("Got: kept") and not rig.stores(secret)


def test_a_background_response_is_cancelled(rig):
    rig.model.script(say("Hello", then="hang"))
    made = create(rig, background=True)
    with rig.openai.responses.retrieve(made.id, stream=True) as events:
        next(event for event in events if event.type == "response.output_text.delta")
    assert rig.openai.responses.retrieve(made.id).status == "in_progress"
    with pytest.raises(openai.ConflictError, match="has not ended"):
        create(rig, previous_response_id=made.id)
    cancelled = rig.openai.responses.cancel(made.id)
    assert (cancelled.status, cancelled.output_text) == ("cancelled", "Hello")


def test_hanging_up_cancels_a_foreground_response(rig):
    rig.model.script(say("Hello", then="hang"))
    with create(rig, stream=True) as events:
        id = next(events).response.id
        next(event for event in events if event.type == "response.output_text.delta")
    eventually(lambda: rig.openai.responses.retrieve(id).status == "cancelled")


def test_failures_and_cut_replies_are_told(rig):
    rig.model.script(say("Once", finish="length"), fail(401, "Revoked."), fail(401, "Revoked."))
    assert create(rig).incomplete_details.reason == "max_output_tokens"
    with pytest.raises(openai.APIStatusError, match="Revoked"):
        create(rig)
    with create(rig, stream=True) as events, pytest.raises(openai.APIError, match="Revoked"):
        id = next(events).response.id
        list(events)
    assert "Revoked" in rig.openai.responses.retrieve(id).error.message


def test_a_retry_that_differs_is_an_error_or_in_the_background_a_new_item(rig):
    rig.model.script(*[say("Hello, wor", then="drop"), "Goodbye"] * 2)
    with pytest.raises(openai.APIError, match="void"):
        list(create(rig, stream=True))
    events = list(create(rig, stream=True, background=True))
    done = [event.item for event in events if event.type == "response.output_item.done"]
    assert [(item.status, item.content[0].text) for item in done] == [
        ("incomplete", ""),
        ("completed", "Goodbye"),
    ]
    assert events[-1].response.output_text == "Goodbye"


def test_approvals_are_asked_for_and_answered_as_items(rig):
    rig.model.script(["May I?", call("refund", order="r-1"), call("refund", order="r-2")])
    made = create(rig, model="shop")
    _, first, second = made.output
    assert (first.type, first.arguments) == ("mcp_approval_request", '{"order":"r-1"}')
    with pytest.raises(openai.BadRequestError, match=second.id):
        create(rig, [answer(first, True)], "shop", previous_response_id=made.id)
    assert rig.effects("r-1") == []

    rig.model.script("One is done.")
    answers = [answer(first, True), answer(second, False)]
    after = create(rig, answers, "shop", previous_response_id=made.id)
    assert (after.output_text, after.previous_response_id) == ("One is done.", made.id)
    assert create(rig, answers, "shop", previous_response_id=made.id) == after
    assert (rig.effects("r-1"), rig.effects("r-2")) == (["refund r-1"], [])
    assert [rig.openai.responses.retrieve(each.id) for each in (made, after)] == [made, after]
    assert text_of(replayed(rig, after.id)) == "One is done."


def test_a_new_message_or_store_false_denies_what_needs_approval(rig):
    rig.model.script(call("refund", order="r-3"))
    made = create(rig, model="shop")
    assert create(rig, "no", "shop", previous_response_id=made.id).output_text == "Got: no"
    assert rig.openai.responses.retrieve(made.id) == made
    rig.model.script(call("refund", order="r-3"))
    assert "did not run" in create(rig, model="shop", store=False).output_text
    assert rig.effects("r-3") == []


def test_an_agents_question_is_answered_by_the_next_response(rig):
    made = create(rig, model="greeter")
    after = create(rig, "Ann", "greeter", previous_response_id=made.id)
    assert (made.output_text, after.output_text) == ("Who are you?", "Hello, Ann.")
    assert [rig.openai.responses.retrieve(each.id) for each in (made, after)] == [made, after]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tools": [{"type": "web_search"}]}, "not supported"),
        ({"input": [{"type": "computer_call"}]}, r"input\[0\].type"),
        ({"moderation": {"model": "omni"}}, "'moderation' is not supported"),
        ({"input": ""}, "must have a user's message"),
        ({"input": 3}, "must be a string"),
        ({"background": True, "store": False}, "needs a stored response"),
        ({"conversation": "a", "previous_response_id": "b"}, "give one of them"),
    ],
)
def test_a_bad_request_names_its_cause(rig, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        create(rig, **options)


def test_a_function_call_beside_an_approval_is_handed_back_after_it(rig):
    rig.model.script([call("weather", city="Oslo"), call("refund", order="r-4")])
    made = create(rig, model="shop", tools=TOOLS)
    after = create(rig, [answer(made.output[0], True)], "shop", previous_response_id=made.id)
    assert [item.type for item in after.output] == ["function_call"]


def test_strict_and_detail_reach_the_model_and_are_shown_again(rig):
    image = {"type": "input_image", "image_url": PIXEL, "detail": "low"}
    rig.model.script(call("weather", town="Oslo"), call("weather", city="Oslo"))
    made = create(rig, [{"role": "user", "content": [image]}], tools=[TOOLS[0] | {"strict": True}])
    request = rig.model.requests[-1]
    assert request.body["tools"][0]["function"]["strict"] and made.tools[0].strict
    assert said(request)[0][0]["image_url"]["detail"] == "low"
    assert "do not fit" in request.results[0]
    assert [item.arguments for item in made.output] == ['{"city":"Oslo"}']
    assert rig.openai.responses.input_items.list(made.id).data[0].content[0].detail == "low"


def test_the_description_of_a_format_reaches_the_model(rig):
    format = {"type": "json_schema", "name": "place", "schema": CITY, "description": "In Latin."}
    rig.model.script('{"city": "Roma"}')
    assert create(rig, text={"format": format}).text.format.schema_ == CITY
    assert "In Latin." in rig.model.requests[-1].system


def test_counting_tokens_ahead_is_refused_with_the_remedy(rig):
    with pytest.raises(openai.BadRequestError, match="read the 'usage'"):
        rig.openai.responses.input_tokens.count(model="plain", input="Hi")


def test_a_branch_begins_with_the_summary_that_its_thread_has(rig):
    first = create(rig, "long ago " * 300)
    rig.model.script(fail(400, "maximum context length"))
    second = create(rig, "two", previous_response_id=first.id)
    summary, _ = said(rig.model.requests[-1])
    create(rig, "three", previous_response_id=second.id)
    create(rig, "other", previous_response_id=second.id)
    assert said(rig.model.requests[-1]) == [summary, "two", "Got: two", "other"]
    assert summary.startswith("Summary")
    create(rig, "early", previous_response_id=first.id)
    assert said(rig.model.requests[-1])[0] == "long ago " * 300
