"""A long chat, which its client sends whole each time."""

import pytest

from llamphouse.testing import call, fail
from tests.api.openai.rig import WEATHER, said
from tests.sdk.rig import chunk, streamed

TOOLS = [{"type": "function", "function": WEATHER}]


class Chat:
    def __init__(self, rig, person):
        self.rig, self.person = rig, person
        roles = ["user", "assistant"] * 4
        self.history = [{"role": role, "content": f"{n} " * 99} for n, role in enumerate(roles)]

    def send(self, text, role="user", **more):
        """Gives what the model was shown."""
        self.history.append({"role": role, "content": text, **more})
        reply = self.rig.openai.chat.completions.create(
            model="plain", messages=self.history, user=self.person, tools=TOOLS
        )
        self.history.append(reply.choices[0].message.to_dict())
        return said(self.rig.model.requests[-1])

    def sent(self):
        return [message["content"] for message in self.history[:-1]]

    def threads(self):
        return self.rig.client().threads(from_={"id": self.person})


@pytest.fixture
def chat(rig, request):
    return Chat(rig, request.node.name)


def test_it_is_stored_once_with_its_calls_and_results(rig, chat):
    assert chat.send("one") == chat.sent()
    for city in ("Oslo", "Rome"):
        rig.model.script(call("weather", city=city))
        assert chat.send("two") == chat.sent()
        id = chat.history[-1]["tool_calls"][0]["id"]
        assert chat.send("Rain", "tool", tool_call_id=id) == chat.sent()
    assert len(chat.threads()) == 1


def test_it_is_summarised_once(rig, chat):
    rig.model.script(fail(400, "maximum context length"))
    summary, *_ = chat.send("one")
    asked = len(rig.model.requests)
    assert summary.startswith("Summary") and chat.send("two")[0] == summary
    assert len(rig.model.requests) == asked + 1


@pytest.mark.parametrize("place", [0, 4, -1])
def test_an_edited_history_gets_a_thread_of_its_own(chat, place):
    chat.send("one")
    chat.history[place]["content"] = "edited"
    assert chat.send("two") == chat.sent()
    assert chat.send("three") == chat.sent()
    assert len(chat.threads()) == 2


def test_a_turn_that_is_asked_again_does_not_see_its_first_answer(chat):
    chat.send("one")
    chat.send("two")
    del chat.history[-2:]
    assert chat.send("other") == chat.sent()


def test_nothing_unsent_is_shown_and_no_other_person_joins(rig, chat):
    rig.model.script(call("unseen", item="secret"), "Done.")
    chat.send("one")
    assert chat.send("two") == chat.sent()
    other = Chat(rig, "someone else")
    other.history = list(chat.history)
    other.send("three")
    assert (len(chat.threads()), len(other.threads())) == (2, 1)


@pytest.mark.parametrize(("reader", "shown"), [("Ann", True), ("Bob", False)])
def test_hidden_reasoning_stays_with_the_instructions_that_it_had(rig, chat, reader, shown):
    chat.history.insert(0, {"role": "system", "content": "The user is Ann."})
    thought = chunk(reasoning_content="Ann owes 900."), chunk(content="Hello.")
    rig.model.script(streamed(*thought, finish="stop"))
    chat.send("one")
    chat.history[0]["content"] = f"The user is {reader}."
    chat.send("two")
    assert ("Ann owes 900." in str(rig.model.requests[-1].messages)) == shown
