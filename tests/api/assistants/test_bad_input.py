"""One wrong value at a time, anywhere in a good request."""

import copy

import pytest

from tests.api.assistants.client import WEATHER, connect, hosted_no_more
from tests.api.native.calling import Api

PARTS = [
    {"type": "text", "text": "a"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
]
SHARED = {
    "model": "gpt-4o",
    "instructions": "Hm.",
    "tools": [WEATHER],
    "metadata": {"a": "b"},
    "temperature": 1,
    "tool_resources": {"file_search": {}},
    "response_format": {"type": "text"},
}
RUN = SHARED | {
    "assistant_id": "default",
    "thread": {"messages": [{"role": "user", "content": PARTS}]},
    "tool_choice": {"type": "function", "function": {"name": "weather"}},
    "truncation_strategy": {"type": "last_messages", "last_messages": 1},
    "max_prompt_tokens": 5000,
}
WRONG = (None, "\ud800\0", 10**30, [], {"x": [1]})


def spoiled(value):
    yield from WRONG
    keys = range(len(value)) if isinstance(value, list) else value if type(value) is dict else ()
    for key in keys:
        for wrong in spoiled(value[key]):
            changed = copy.copy(value)
            changed[key] = wrong
            yield changed


@hosted_no_more
@pytest.mark.parametrize(("path", "good"), [("/assistants", SHARED), ("/threads/runs", RUN)])
def test_it_is_refused_or_gives_a_valid_object(served, model, path, good):
    model.default = "OK."
    api, statuses = Api(served.serve().port, prefix=""), set()
    with connect(served.server.url) as client:
        for body in spoiled(good):
            reply = api.post(path, body)
            statuses.add(reply.status)
            if reply.status != 200:
                assert reply.json["error"]["type"] == "invalid_request_error", body
            elif path == "/assistants":
                client.beta.assistants.retrieve(reply.json["id"])
            else:
                client.beta.threads.runs.poll(reply.json["id"], thread_id=reply.json["thread_id"])
    assert statuses == {200, 400}
