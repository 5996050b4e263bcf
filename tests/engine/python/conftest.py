"""An application in this process, asked as the faces ask it, so that a test holds its agents."""

import asyncio
import threading

import pytest

from llamphouse.core import LLAMPHouse
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, read_ctx
from llamphouse_server.engine import lookups


class House:
    def __init__(self, folder):
        self._folder, self._loop, self.app = folder, asyncio.new_event_loop(), None
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __call__(self, *agents, **options):
        """Serve these agents, in place of any before them."""
        if self.app:
            self.do(self.app.stop())
        self.app = LLAMPHouse(agents, workspace=self._folder, **options)
        self.do(self.app.start())
        self.engine = self.app.served["default"].engine
        return self

    def do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def call(self, method, *args):
        return self.do(getattr(self.engine, method)(Caller(), *args))

    def look_up(self, what, *args):
        return self.do(getattr(lookups, what)(self.engine.database, Caller(), *args))

    def start(self, said="Hi", agent=None, **options):
        said = [Message("user", said)] if isinstance(said, str) else said
        ask = Ask(Address(agent, "t"), said, read_ctx(Fields({}, ""), None, "test"), **options)
        return self.call("accept", self.engine.roster, ask)

    def result(self, run):
        """It also has the run's `events`."""

        async def follow():
            return [event[1:] async for _, batch in self.engine.follow(run) for event in batch]

        events = self.do(follow())
        return events[-1][1] | {"events": events[1:-1]}

    def ask(self, *args, **options):
        return self.result(self.start(*args, **options))

    def history(self, agent=None):
        to = self.call("address", self.engine.roster, Address(agent, "t"))
        return [(each.role, each.text) for each in self.look_up("history", to)]

    def close(self):
        if self.app:
            self.do(self.app.stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture
def house(tmp_path, model, monkeypatch):
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    opened = House(tmp_path)
    yield opened
    opened.close()
