"""Asking a model of the catalog, as the engine does."""

import asyncio

import pytest

from llamphouse.wire import strict_json
from llamphouse.wire.client import HttpClient
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Image, Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.models.calling import ask
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.models.interface import ModelFault, Prompt

KEY = "sk-live/Ab3+x9Qz7Lm2Xv9Rt4"
PARAMETERS = {"type": "object", "properties": {"product": {"type": "string"}}}
TOOLS = (ToolSpec("stock", "Units in stock.", PARAMETERS, 5, False, "never"),)
STRICT = PARAMETERS | {"required": ["product"], "additionalProperties": False}
PICTURE = Image("image/png", "iVBORw0KGgo=")


def catalog(config=None, folder=".", **environ):
    return Catalog(Fields(config or {}, "config.json"), str(folder), environ, HttpClient())


def user(text="Hello", *images):
    return Message("user", text, images)


def stored(reply, **changes):
    """A reply as it comes back from the database."""
    echo = strict_json.decode(strict_json.encode(reply.echo))
    return Message(
        "assistant", **{"text": reply.text, "calls": reply.calls, "echo": echo} | changes
    )


def turn(message):
    """An assistant's message and a result for each of its calls."""
    return [message, *(Message("tool", "3", call_id=c.id, tool=c.name) for c in message.calls)]


class Caller:
    """A listener too: `seen` holds the deltas, and None for each reset."""

    def __init__(self, server, type="openai", entry=None, **provider):
        provider = {"id": "p", "type": type, "baseUrl": server.url, "key": KEY} | provider
        entry = {"id": "m", "provider": "p"} | (entry or {})
        [self.model] = catalog({"providers": [provider], "models": [entry]}).chain(None)
        self.server, self.seen, self.warnings = server, [], []

    def delta(self, *texts):
        for text in texts:
            self.seen.append(text)

    def reset(self):
        self.seen.append(None)

    def warn(self, text):
        self.warnings.append(text)

    @property
    def sent(self):
        return self.server.requests[-1].body

    def ask(self, *replies, messages=None, system="", **options):
        async def once():
            try:
                return await ask(self.model, Prompt(system, messages or [user()], **options), self)
            finally:
                self.model.http.close()

        self.seen.clear()
        self.server.script(*replies)
        return asyncio.run(once())

    def fault(self, *replies, **options):
        with pytest.raises(ModelFault) as caught:
            self.ask(*replies, **options)
        return caught.value
