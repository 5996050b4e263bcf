"""The agents that a remote caller may define."""

import pytest

from llamphouse import Lampson, LampsonError
from tests.api.native.calling import Api


def test_a_remote_agent_is_its_owners_and_gets_nothing_of_the_host(served, model):
    url, key = served.serve().url, served.key("app")["key"]
    for entry in [
        {"tools": ["bash"]},
        {"tools": [{"name": "stock", "paths": ["."]}]},
        {"mcpServers": {"x": {"command": "true"}}},
        {"url": url},
        {"instructions": "{env:OPENAI_API_KEY}"},
        {"model": "openai:unlisted"},
        {"steps": 51},
    ]:
        client = Lampson(url, key, agents=[{"id": "mine", **entry}])
        with client, pytest.raises(LampsonError, match="remote caller") as refusal:
            client.ask("hi", agent="mine")
        assert refusal.value.status == 403
    assert not model.requests

    agents = [{"id": "default", "instructions": "Mine."}]
    served.client(key=key, agents=agents).ask("hi")
    served.client(key=served.key("other")["key"]).ask("hi")
    assert ["Mine." in request.system for request in model.requests] == [True, False]
    limited = Api(served.server.port, served.key("limited", "--agent", "default"))
    assert limited.post("/messages", {"text": "hi", "agents": agents}).status == 403
