"""An application whose agents kill their own process. It keeps its records in its folder."""

import asyncio
import json
import os
import random
import sys
from pathlib import Path

from llamphouse.core import Agent, LLAMPHouse, OutcomeUnknown, StreamFinished, TextDelta
from llamphouse_server.engine.python.streams import BaseStreamAdapter


def note(book, entry):
    with open(f"{book}.jsonl", "a", encoding="utf-8") as file:
        file.write(json.dumps(entry) + "\n")


def die_once(where):
    if not (mark := Path(f"died-{where}")).exists():
        mark.touch()
        os._exit(9)


async def effect(name, pause=0.0, dies=False):
    note("effects", name)
    await asyncio.sleep(pause)
    if dies:
        die_once(name)
    return name.upper()


class Durable(Agent):
    durable = True


class Between(Durable):
    async def run(self, context):
        note("seen", [each.text for each in context.messages])
        context.emit("begun")
        await context.insert_message(await context.step("first", effect, "a"))
        note("seen", [each.text for each in context.messages])
        context.send_chunk("one ")
        await context.flush()
        die_once("between")
        context.send_chunk("two ")
        context.send_chunk(await context.step("second", effect, "b"))


class Among(Durable):
    async def run(self, context):
        quick = asyncio.Event()

        async def first():
            result = await context.step("work", effect, "quick")
            quick.set()
            return result

        async def last():
            await quick.wait()
            return await context.step("work", effect, "again", 0.05, True, idempotent=True)

        results = await asyncio.gather(
            last(), context.step("work", effect, "slow", 60), first(), return_exceptions=True
        )
        await context.reply(str([getattr(each, "code", each) for each in results]))


class Child(Durable):
    async def run(self, context):
        context.send_chunk(await context.step("work", effect, "child"))
        await context.flush()
        await asyncio.sleep(0.1)
        die_once("child")
        context.send_chunk(" done")


class Parent(Durable):
    async def run(self, context):
        async for chunk in context.call_agent("child", "Go"):
            context.send_chunk(chunk)


class Changed(Durable):
    async def run(self, context):
        await context.step("refund" if Path("died-changed").exists() else "charge", effect, "c")
        die_once("changed")


class Frail(Agent):
    async def run(self, context):
        await context.step("work", effect, "frail", dies=True)


class Boss(Agent):
    async def run(self, context):
        await context.step("work", effect, "before")
        await context.reply("Clerk: " + await context.call_agent("clerk", "Pay").text())


class DurableBoss(Boss):
    durable = True


class Words(BaseStreamAdapter):
    def events(self, chunk):
        yield from (TextDelta(chunk), StreamFinished("stop"))


class Echo(Durable):
    async def run(self, context):
        said = context.messages[-1].text
        await context.step("work", effect, said, idempotent=True)
        for piece in said.partition("."):
            context.send_chunk(piece)
            mortal()


fate = random.Random(os.environ.get("FATE"))
life = fate.randrange(20, 120) if "FATE" in os.environ else -1


def mortal():
    global life
    life -= 1
    if life == 0:
        os._exit(9)


class Random(Durable):
    """The first word of its message seeds its program."""

    async def run(self, context):
        if Path("hold").exists():
            await asyncio.sleep(60)
        seed = context.messages[0].text.split()[0]
        await self.block(context, random.Random(seed), context.messages[0].text, 2)

    async def block(self, context, dice, name, depth):
        for index in range(dice.randint(3, 7)):
            here = f"{name}.{index}"
            mortal()
            note("views", [here, [each.text for each in context.messages]])
            match dice.randrange(9 if depth else 7):
                case 0:
                    context.send_chunk(f"<{here}>")
                case 1:
                    context.emit("same")
                case 2:
                    await context.insert_message(here, role=dice.choice(["user", "assistant"]))
                case 3:
                    await self.once(context, here)
                case 4:
                    await context.process_stream([f"[{here}", "]"], Words(), lambda _: mortal())
                case 5:
                    async for chunk in context.call_agent("echo", here):
                        context.send_chunk(chunk)
                case 6:
                    await asyncio.gather(*(self.once(context, f"{here}/{n}") for n in range(3)))
                case _:
                    inner = random.Random(dice.random())
                    await context.step(
                        "inner", self.block, context, inner, here, depth - 1, idempotent=True
                    )

    async def once(self, context, name):
        await asyncio.sleep(fate.random() / 200)
        try:
            assert await context.step("work", effect, f"once {name}") == f"once {name}".upper()
        except OutcomeUnknown:
            mortal()


KINDS = Between, Among, Child, Parent, Changed, Frail, Boss, DurableBoss, Echo, Random
app = LLAMPHouse([*(kind(kind.__name__.lower()) for kind in KINDS), Agent("clerk")])
app.ignite(host="127.0.0.1", port=int(sys.argv[1]))
