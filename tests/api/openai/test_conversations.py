import openai
import pytest

from llamphouse.testing import call, fail
from tests.api.openai.rig import WEATHER, said


def test_a_conversation_is_created_changed_and_deleted(rig):
    conversations = rig.openai.conversations
    made = conversations.create(metadata={"a": "1"})
    assert list(conversations.items.list(made.id)) == []
    assert conversations.update(made.id, metadata={"b": "2"}) == conversations.retrieve(made.id)
    assert conversations.retrieve(made.id).metadata == {"b": "2"}
    assert conversations.delete(made.id).deleted
    with pytest.raises(openai.NotFoundError, match="no conversation"):
        rig.openai.responses.create(model="plain", input="hi", conversation=made.id)


def test_responses_read_and_extend_its_items(rig):
    items = rig.openai.conversations.items
    id = rig.openai.conversations.create(items=[{"role": "system", "content": "Rhyme."}]).id
    [added] = items.create(id, items=[{"role": "user", "content": "one"}]).data
    options = {"model": "shop", "conversation": id, "tools": [{"type": "function", **WEATHER}]}
    rig.model.script(call("reserve", item="pen"), ["Wait.", call("weather", city="Oslo")])
    made = rig.openai.responses.create(input="two", **options)
    result = {"type": "function_call_output", "call_id": made.output[1].call_id, "output": "Rain"}
    last = rig.openai.responses.create(input=[result], **options)
    rig.openai.responses.create(input="unkept", store=False, **options)

    listed = list(items.list(id, order="asc", limit=2))
    assert [item.id for item in listed[3:5] + listed[6:]] == [
        item.id for item in made.output + last.output
    ]
    assert (listed[0].role, listed[5].call_id) == ("system", result["call_id"])
    assert items.retrieve(added.id, conversation_id=id).content[0].text == "one"

    for item in (added, listed[3]):
        items.delete(item.id, conversation_id=id)
    assert items.list(id, order="asc", after=added.id).data[0].id == listed[2].id
    rig.openai.responses.create(input="three", **options)
    request = rig.model.requests[-1]
    assert request.system == "Rhyme."
    assert list(filter(None, said(request))) == [
        "two",
        "reserved pen",
        "Rain",
        "Got: Rain",
        "three",
    ]


def test_every_page_size_and_order_gives_each_item_once(rig):
    items, id = rig.openai.conversations.items, rig.openai.conversations.create().id
    options = {"model": "shop", "conversation": id, "tools": [{"type": "function", **WEATHER}]}
    wanted = [call("weather", city=city) for city in ("Oslo", "Rome", "Bern")]
    rig.model.script(call("reserve", item="ink"), ["Wait.", *wanted])
    made = rig.openai.responses.create(input="one", **options)
    given = {"type": "function_call", "call_id": "theirs", "name": "weather", "arguments": "{}"}
    [added] = items.create(id, items=[given]).data
    whole = [item.id for item in items.list(id, order="asc", limit=100)]
    assert whole[1:] == [item.id for item in (*made.output, added)]
    for limit in (1, 2, 4):
        assert [item.id for item in items.list(id, order="asc", limit=limit)] == whole
        assert [item.id for item in items.list(id, order="desc", limit=limit)] == whole[::-1]
    assert [items.retrieve(each, conversation_id=id).id for each in whole] == whole


def test_a_summary_goes_with_a_part_of_a_message_that_it_covers(rig):
    items, id = rig.openai.conversations.items, rig.openai.conversations.create().id
    options = {"model": "plain", "conversation": id, "tools": [{"type": "function", **WEATHER}]}
    rig.model.script(["regretted " * 300, call("weather", city="Oslo")])
    words, _ = rig.openai.responses.create(input="one", **options).output
    rig.model.script(fail(400, "maximum context length"), "It was regretted.")
    rig.openai.responses.create(input="two", **options)
    items.delete(words.id, conversation_id=id)
    rig.openai.responses.create(input="three", **options)
    assert "regretted" not in str(rig.model.requests[-1].messages)
