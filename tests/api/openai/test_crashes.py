import pytest

from llamphouse.testing import say


@pytest.mark.parametrize("second", ["Hello, world", "Goodbye"])
def test_a_background_stream_has_the_same_numbers_after_a_kill(own_rig, second):
    responses, seen = own_rig.openai.responses, []
    own_rig.model.script(say(["Hello, ", "wor"], then="hang"), second)
    with responses.create(model="plain", input="hi", background=True, stream=True) as events:
        while getattr(seen[-1] if seen else None, "delta", "") != "wor":
            seen.append(next(events))
        own_rig.crash()
    id, last = seen[0].response.id, seen[-1].sequence_number
    rest = list(responses.retrieve(id, stream=True, starting_after=last))
    assert seen + rest == list(responses.retrieve(id, stream=True))
    final = rest[-1].response
    deltas = [event for event in seen + rest if event.type == "response.output_text.delta"]
    text = "".join(event.delta for event in deltas if event.item_id == final.output[0].id)
    assert text == final.output_text == second


def test_a_chat_is_read_to_its_end_on_other_protocols_after_a_kill(own_rig):
    own_rig.model.script(say("Hello, wor", then="hang"), "Hello, world")
    messages = [{"role": "user", "content": "hi"}]
    chat = own_rig.openai.chat.completions
    with chat.create(model="plain", messages=messages, stream=True) as chunks:
        id = next(chunk.id for chunk in chunks if chunk.choices[0].delta.content)
        own_rig.crash()
    with own_rig.openai.responses.stream(response_id=id.replace("chatcmpl-", "resp_")) as stream:
        assert stream.get_final_response().output_text == "Hello, world"
    events = list(own_rig.client().resume(id.replace("chatcmpl-", "run_")))
    assert events[-1]["data"]["text"] == "Hello, world"
