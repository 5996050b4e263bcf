import re

import pytest

from llamphouse import core
from llamphouse.core import Agent, LLAMPHouse, WebhookTrigger
from llamphouse_server.domain.errors import BadConfig


class Dequeuing(core.BaseWorker):
    def start(self, run_queue): ...


def hooked(*triggers):
    agent = Agent(id="a")
    agent.triggers = triggers
    return LLAMPHouse([agent])


MISTAKES = {
    "write Agent(...)": lambda: LLAMPHouse(agents=[Agent]),
    "not ellipsis": lambda: LLAMPHouse(agents=[...]),
    "agents must be a list": lambda: LLAMPHouse(agents=Agent(id="a")),
    "has no id": lambda: LLAMPHouse(agents=[Agent()]),
    "two agents have the id 'a'": lambda: LLAMPHouse([Agent(id="a"), Agent(id="a")]),
    "give one of the two": lambda: LLAMPHouse(agents=[], assistants=[]),
    "write A2AAdapter()": lambda: LLAMPHouse(adapters=[core.A2AAdapter]),
    "two adapters": lambda: LLAMPHouse(adapters=[core.MCPAdapter("x"), core.MCPAdapter("/x/")]),
    "plain path": lambda: LLAMPHouse(adapters=[core.A2AAdapter("/{workspace}")]),
    "write ASGIAdapter": lambda: LLAMPHouse(adapters=[print]),
    "must be an ASGI app": lambda: LLAMPHouse(adapters=[core.BaseAPIAdapter("/x")]),
    "takes BaseAuth": lambda: LLAMPHouse(authenticator="secret"),
    "KeyAuth needs a key": lambda: core.KeyAuth(None),
    "keep one": lambda: LLAMPHouse(authenticator=core.KeyAuth("k"), public=True),
    "must take no arguments": lambda: LLAMPHouse(worker=Dequeuing()),
    "time_out": lambda: core.AsyncWorker(time_out=-1),
    "would repeat": lambda: core.InMemoryQueue(core.RetryPolicy(max_attempts=3)),
    "max_per_minute": lambda: core.InMemoryQueue(rate_limit=core.RateLimitPolicy(0)),
    "can only be InMemoryEventQueue": lambda: LLAMPHouse(event_queue_class=dict),
    "needs redis_url or REDIS_URL": lambda: LLAMPHouse(event_queue_class=core.RedisEventQueue),
    "needs database_url or DATABASE_URL": lambda: core.PostgresDataStore(),
    "takes RetentionPolicy": lambda: LLAMPHouse(retention_policy=object()),
    "takes InMemoryTracingStore": lambda: LLAMPHouse(tracing_store=object()),
    "write InMemoryDataStore(...)": lambda: LLAMPHouse(data_store=core.InMemoryDataStore),
    "takes BaseConfigStore": lambda: LLAMPHouse(config_store={}),
    "cors must be a list": lambda: LLAMPHouse(cors="https://app.example"),
    "https://host": lambda: LLAMPHouse(public_url="agents.example"),
    "its own IP address": lambda: LLAMPHouse(trusted_proxies=["10.0.0.0/8"]),
    "server-sent events": lambda: LLAMPHouse().ignite(ws="wsproto"),
    "needs a path": lambda: WebhookTrigger("/"),
    "txt": lambda: WebhookTrigger("/x", message={"txt": "a"}),
    "is taken": lambda: hooked(WebhookTrigger("/w/default/v1/messages")),
    "/x of a trigger": lambda: hooked(WebhookTrigger("x"), WebhookTrigger("/x")),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_refused_where_it_is_made(words):
    with pytest.raises(BadConfig, match=re.escape(words)):
        MISTAKES[words]()


def test_fastapi_is_the_asgi_app_and_says_what_it_lacks():
    app = LLAMPHouse(assistants=[core.Assistant(id="a")])
    assert app.fastapi is app and [agent.id for agent in app.agents] == ["a"]
    with pytest.raises(AttributeError, match="ASGIAdapter"):
        app.fastapi.include_router(None)
