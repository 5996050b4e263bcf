import random

import openai
import pytest

from tests.api.assistants.client import ask, hosted_no_more, saying, texts

pytestmark = hosted_no_more

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}


def test_a_thread_is_made_changed_and_deleted(beta):
    thread = beta.threads.create(metadata={"a": "1"}, tool_resources={"file_search": {}})
    assert beta.threads.retrieve(thread.id) == thread == beta.threads.update(thread.id)
    assert beta.threads.update(thread.id, metadata={"b": "2"}).metadata == {"b": "2"}
    assert beta.threads.delete(thread.id).deleted
    with pytest.raises(openai.NotFoundError):
        beta.threads.retrieve(thread.id)


def test_a_message_keeps_its_parts_and_reaches_the_model(beta, llm):
    messages, thread = beta.threads.messages, beta.threads.create().id
    parts = [{"type": "text", "text": "a\né"}, IMAGE, {"type": "text", "text": "b"}]
    made = messages.create(thread, role="user", content=parts, metadata={"k": "v"})
    assert made == messages.retrieve(made.id, thread_id=thread)
    first, image, last = messages.update(made.id, thread_id=thread, metadata={}).content
    assert (first.text.value, last.text.value) == ("a\né", "b")
    assert image.to_dict() == IMAGE
    assert messages.list(thread).data[0].metadata == {}
    beta.threads.runs.create_and_poll(thread_id=thread, assistant_id="default")
    assert IMAGE in llm.requests[0].messages[-1]["content"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"content": " "}, "is empty"),
        ({"role": "system"}, "user, assistant"),
        ({"content": [{"type": "image_url", "image_url": {"url": "/a.png"}}]}, "data URL"),
        ({"content": [{"type": "image_file", "image_file": {"file_id": "f"}}]}, "data URL"),
    ],
)
def test_a_bad_message_is_refused(beta, options, words):
    thread = beta.threads.create().id
    with pytest.raises(openai.BadRequestError, match=words):
        beta.threads.messages.create(thread, **{"role": "user", "content": "Hi"} | options)
    assert texts(beta, thread) == []


def test_a_deleted_message_reaches_no_model(beta, llm):
    thread = ask(beta, "secret").thread_id
    for message in beta.threads.messages.list(thread, limit=1):
        assert beta.threads.messages.delete(message.id, thread_id=thread).deleted
    with pytest.raises(openai.NotFoundError):
        beta.threads.messages.retrieve(message.id, thread_id=thread)
    beta.threads.messages.create(thread, role="user", content="new")
    run = beta.threads.runs.create_and_poll(thread_id=thread, assistant_id="default")
    assert [message["content"] for message in llm.requests[1].messages] == ["new"]
    assert texts(beta, thread, run_id=run.id) == ["OK."]


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_paging_while_more_are_added(beta, order):
    numbers = list(map(str, range(45)))
    thread, seen = beta.threads.create(**saying(*numbers)).id, []
    for page in beta.threads.messages.list(thread, limit=20, order=order).iter_pages():
        seen += [message.content[0].text.value for message in page.data]
        beta.threads.messages.create(thread, role="user", content="later")
    assert seen == ([*numbers, "later", "later"] if order == "asc" else numbers[::-1])


def test_any_window_is_a_slice_of_the_whole(beta):
    thread, rng = beta.threads.create(**saying(*"abcdefghijkl")).id, random.Random(5)
    for _ in range(60):
        order, limit = rng.choice(["asc", "desc"]), rng.randint(1, 6)
        ids = [message.id for message in beta.threads.messages.list(thread, order=order)]
        low, high = sorted(rng.sample(range(12), 2))
        cursors = rng.choice([["after"], ["before"], ["after", "before"]])
        given = {name: ids[low if name == "after" else high] for name in cursors}
        between = ids[low + 1 if "after" in given else 0 : high if "before" in given else None]
        page = beta.threads.messages.list(thread, order=order, limit=limit, **given)
        expected = between[-limit:] if cursors == ["before"] else between[:limit]
        assert ([each.id for each in page.data], page.has_more) == (expected, len(between) > limit)
    with pytest.raises(openai.BadRequestError, match="1 to 100"):
        beta.threads.messages.list(thread, limit=101)
    with pytest.raises(openai.NotFoundError, match="msg_x"):
        beta.threads.messages.list(thread, after="msg_x")


def test_the_sdk_has_the_same_threads(beta, shared):
    lampson, thread = shared.client(), beta.threads.create(**saying("One")).id
    assert thread in [each["session"] for each in lampson.threads()]
    assert [message["text"] for message in lampson.history(session=thread)] == ["One"]
    reply = lampson.ask("Two", session=thread)
    assert texts(beta, thread) == ["One", "Two", "OK."]
    assert [(run.id, run.status) for run in beta.threads.runs.list(thread)] == [
        (reply["run"], "completed")
    ]
    assert texts(beta, lampson.ask("Named", thread="t")["session"]) == ["Named", "OK."]
