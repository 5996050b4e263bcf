import openai
import pytest

from llamphouse.testing import call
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
