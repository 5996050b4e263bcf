"""The SDK's clients, in both modes."""

import asyncio
import os
from pathlib import Path

from llamphouse import AsyncLampson, Lampson
from tests.bench.sweep import shop
from tests.bench.sweep.interface import Interface, Order
from tests.bench.target import children


class Served(Interface):
    kind = Lampson

    def start(self):
        super().start()
        self.connect()

    def stop(self):
        self.wait(self.client.close())
        super().stop()

    def connect(self):
        where = {"url": self.server.url, "key": self.store.key}
        self.client = self.kind(**where, tools=shop.tools(self.tools))

    def offer(self, tools):
        if tools != self.tools:
            self.tools = tools
            self.wait(self.client.close())
            self.connect()

    def wait(self, result):
        return result

    def ask(self, text, **options):
        return self.wait(self.client.ask(text, **options))

    def say(self, text, thread=None):
        return self.ask(text, session=thread and thread.id)["text"]

    def streamed(self, text):
        return "".join(each["data"] for each in self.events(text) if each["kind"] == "delta")

    def events(self, text):
        return self.client.stream(text)

    def approved(self, text):
        return self.ask(text, on_approval=lambda _: True)["text"]

    def structured(self, text):
        return self.ask(text, output=Order)["output"]

    def history(self, thread):
        return len(self.wait(self.client.history(session=thread.id)))

    def listed(self):
        return len(self.wait(self.client.threads()))

    def delete(self, thread):
        return self.wait(self.client.delete(session=thread.id))


class Local(Served):
    def start(self):
        self.connect()
        self.wait(self.client.agents())

    def stop(self):
        self.wait(self.client.close())

    def connect(self):
        self.client = self.kind(local=self.store.local, tools=shop.tools(self.tools))

    @property
    def pid(self):
        lines = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in children(os.getpid())}
        return next((pid for pid, line in lines.items() if "--stdio" in line), None)


class Awaited:
    kind = AsyncLampson
    wait = asyncio.new_event_loop().run_until_complete

    def events(self, text):
        async def gather():
            return [event async for event in self.client.stream(text)]

        return self.wait(gather())


class AsyncServed(Awaited, Served):
    pass


class AsyncLocal(Awaited, Local):
    pass


class PythonAgent(Served):
    """It has a `run` of its own, and the tools are the server's."""

    def connect(self):
        self.client = Lampson(url=self.server.url, key=self.store.key, agent=f"Coded-{self.tools}")

    def ask(self, text, **options):
        return super().ask(text, agent=f"Coded-{self.tools}", **options)  # Not the session's.
