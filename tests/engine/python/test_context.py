import asyncio
import sys
import threading
import time

import pytest

from llamphouse.core import Agent, ToolOutput, step
from llamphouse_server.domain.messages import Image, Message
from llamphouse_server.engine.python.agent import Rejected
from tests.engine.python.making import agent, data_of
from tests.stage import eventually


def test_messages_are_the_whole_thread_with_their_parts(house):
    seen = []

    @agent
    async def reader(context):
        seen.extend(context.messages)
        said = await context.reply("Read.", {"by": "reader"})
        seen.extend([said, context.messages[-1], context.trigger])

    parts = [{"data": {"a": 1}}, {"url": "https://example.com/a.pdf", "filename": "a.pdf"}]
    extra = {"parts": parts, "metadata": {"k": "v"}, "message_id": "theirs"}
    last = Message("user", "Look", (Image("image/png", "AAAA"),), extra=extra)
    said = [*(Message("user", str(n)) for n in range(250)), last]
    house(reader).ask(said, extra={"trigger": {"source": "webhook", "data": {"n": 1}}})

    *earlier, look, reply, newest, trigger = seen
    assert [each.content[0].text for each in earlier] == list(map(str, range(250)))
    assert [part.type for part in look.parts] == ["text", "image", "data", "file"]
    assert (look.message_id, look.metadata, look.parts[2].data) == ("theirs", {"k": "v"}, {"a": 1})
    assert (newest.id, newest.role, newest.metadata) == (reply.id, "assistant", {"by": "reader"})
    assert (trigger.source, trigger.data, trigger.event) == ("webhook", {"n": 1}, None)


@pytest.mark.parametrize(
    ("inserted", "kinds"),
    [
        (None, "delta delta assistant"),
        ("Hello", "delta delta assistant"),
        ("Hello there", "delta delta assistant"),
        ("Bye", "delta delta reset assistant"),
    ],
)
def test_streamed_text_makes_one_message(house, inserted, kinds):
    @agent
    async def speaker(context):
        context.send_chunk("Hel")
        await context.asend_chunk("lo")
        await context.flush()
        if inserted:
            await context.insert_message(inserted)

    result = house(speaker).ask()
    assert [kind for kind, _ in result["events"]] == kinds.split()
    assert house.history() == [("user", "Hi"), ("assistant", inserted or "Hello")]


@pytest.mark.parametrize("durable", [False, True])
def test_a_plain_run_calls_everything_from_its_thread(house, model, durable):
    @step
    def double(number):
        return number * 2

    @agent
    def helper(context):
        context.send_chunk(context.messages[-1].text.upper())

    @agent(durable=durable)
    def plain(context):
        assert threading.current_thread() is not threading.main_thread()
        context.mark_direct()
        context.add_artifact([{"text": "made"}], name="a")
        for chunk in context.call_agent("helper", "abc"):
            context.send_chunk(chunk)
        context.send_chunk(str(double(21)))
        context.ask_model()

        async def in_its_own_loop():
            await context.reply(await context.call_agent("helper", "x").text())

        asyncio.run(in_its_own_loop())
        context.insert_message(context.ask_user("More?"))

    model.script("From the model.")
    asked = house(plain, helper).ask()
    result = house.result(house.call("reply", asked["run"], Message("user", "No")))
    assert (asked["stopped"], result["stopped"]) == ("question", "done")
    texts = [text for _, text in house.history()]
    assert texts == ["Hi", "ABC42", "From the model.", "X", "More?", "No", "No"]
    assert result["events"][0] == ("custom", {"name": "direct_message", "data": None})
    assert len(data_of(result, "artifact")) == 1
    assert double(2) == 4


def test_plain_runs_do_not_share_a_pool(house):
    together = threading.Barrier(41)

    @agent
    def waiter(context):
        together.wait(20)

    @agent
    async def many(context):
        await asyncio.gather(*(context.call_agent("waiter", "x").text() for _ in range(41)))

    assert house(many, waiter).ask()["stopped"] == "done"


async def cancels_itself(context):
    asyncio.current_task().cancel()
    await asyncio.sleep(1)


async def exits(context):
    sys.exit(3)


def exits_in_a_thread(context):
    sys.exit(3)


async def exits_in_a_step(context):
    await asyncio.gather(context.step("leave", exits, context))


async def inserts_a_dict(context):
    await context.insert_message({"a": 1})


async def calls_nobody(context):
    context.call_agent("fin", "x")


async def declines(context):
    raise Rejected("Not my field.")


@pytest.mark.parametrize(
    ("run", "code", "words"),
    [
        (cancels_itself, "agent_error", "CancelledError"),
        (exits, "agent_error", "SystemExit: 3"),
        (exits_in_a_thread, "agent_error", "SystemExit: 3"),
        (exits_in_a_step, "agent_error", "the step 'leave' called sys.exit(3)"),
        (inserts_a_dict, "agent_error", "expected text, not dict"),
        (calls_nobody, "agent_error", "ValueError: there is no agent 'fin'; did you mean 'fine'?"),
        (declines, "rejected", "Not my field."),
    ],
)
def test_a_failure_ends_only_its_run(house, run, code, words):
    class Fine(Agent):
        id = "fine"

        def __init__(self):
            self.answer = "Fine."

        async def run(self, context):
            await context.reply(f"{self.name}: {self.answer}")

    error = house(agent(run), Fine()).ask()["error"]
    assert error["code"] == code
    assert words in error["message"]
    assert house.ask(agent="fine")["text"] == "fine: Fine."


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("ending", ["cancelled", "budget"])
def test_a_cancel_and_a_time_budget_reach_run(house, plain, ending):
    reached = []

    async def waits(context):
        try:
            context.send_chunk("So far")
            reached.append("start")
            await asyncio.sleep(60)
        finally:
            reached.append("end")
            await context.insert_message("Too late")

    def loops(context):
        try:
            context.send_chunk("So far")
            context.flush()
            reached.append("start")
            while True:
                context.flush()
        finally:
            reached.append("end")

    house(agent(loops if plain else waits, budget_seconds=1 if ending == "budget" else None))
    run = house.start()
    eventually(lambda: reached)
    if ending == "cancelled":
        house.call("cancel", run.id)
    assert house.result(run)["stopped"] == ending
    eventually(lambda: reached == ["start", "end"])
    assert house.history()[1:] == [("assistant", "So far")]


def test_a_token_budget_stops_run(house, model):
    @agent(budget_tokens=30)
    async def spender(context):
        while True:
            await context.ask_model("word " * 16)

    model.default = "OK"
    assert house(spender).ask()["stopped"] == "budget"
    assert len(model.requests) == 2


def test_a_run_that_blocks_the_loop_is_named(house, caplog):
    @agent
    async def sleeper(context):
        time.sleep(0.55)

    house(sleeper).ask()
    assert "the agent 'sleeper' blocked the event loop" in caplog.text


def test_run_is_called_again_with_the_callers_results(house):
    @agent
    async def asker(context):
        if context.tool_outputs:
            await context.reply(str([(o.name, len(o.output)) for o in context.tool_outputs]))
            return
        calls = [{"id": id, "function": {"name": id, "arguments": "{}"}} for id in ("own", "far")]
        await context.insert_tool_calls_step({"tool_calls": calls})
        await context.submit_tool_outputs([ToolOutput(tool_call_id="own", output="abc")])

    asked = house(asker).ask()
    assert (asked["stopped"], [call["id"] for call in asked["calls"]]) == (
        "requires_action",
        ["far"],
    )
    result = house.result(house.call("submit_results", asked["run"], {"far": "x" * 300_000}))
    assert result["text"] == "[('own', 3), ('far', 300000)]"


def test_calls_that_are_always_refused_end_at_the_step_limit(house):
    @agent(max_steps=3)
    async def stubborn(context):
        context.pending_tool_calls = [{"id": "a", "name": "f", "arguments": "{"}]

    result = house(stubborn).ask()
    assert (result["stopped"], len(data_of(result, "tool_call"))) == ("max_steps", 3)


def test_metadata_and_steps_by_hand(house):
    @agent
    async def clerk(context):
        first = context.messages[0]
        await context.reply(str([context.thread.metadata, first.metadata]))
        await context.update_thread_details({"metadata": {"t": 1}})
        await context.update_message_details(first.id, {"metadata": {"m": 2}})
        await context.update_run_details({"metadata": {"r": 3}})
        begun = await context.start_step("look", input={"q": 1})
        await context.complete_step(begun.id, output="found")

    result = house(clerk).ask(extra={"metadata": {"kept": 0}})
    assert house.ask()["text"] == "[{'t': 1}, {'m': 2}]"
    assert house.look_up("run", result["run"]).request["extra"] == {"metadata": {"kept": 0, "r": 3}}
    [note] = [s for s in house.look_up("receipt", result["run"])["steps"] if s["kind"] == "note"]
    assert (note["name"], note["status"], note["output"]) == ("look", "done", "found")


def test_calling_and_handing_over(house):
    @agent
    async def counter(context):
        context.send_chunk(f"{len(context.messages)} {context.run.metadata['dispatch_type']};")

    @agent
    async def boss(context):
        async for chunk in await context.call_agent("counter", "a"):
            context.send_chunk(chunk)
        async for chunk in context.call_agent(
            "counter", "b", thread_id=context.last_call_thread_id
        ):
            context.send_chunk(chunk)
        assert await context.handover_to_agent("counter", "yours") == context.messages[-1].text

    assert house(boss, counter).ask()["text"] == "2 handover;"
    assert house.history()[1] == ("assistant", "1 call_agent;3 call_agent;")


def test_a_childs_burst_is_relayed_as_one_event(house):
    @agent
    async def helper(context):
        for piece in "abc":
            context.send_chunk(piece)

    @agent
    async def boss(context):
        await context.reply("|".join([chunk async for chunk in context.call_agent("helper", "Hi")]))

    result = house(boss, helper).ask()
    relayed = [each["data"] for each in data_of(result, "child") if each["kind"] == "delta"]
    assert (relayed, result["text"]) == (["abc"], "a|b|c")


def test_a_step_keeps_its_value_and_its_own_arguments(house):
    class Worker(Agent):
        @step(name="count", timeout=20)
        async def numbers(self, timeout):
            return iter(range(timeout))

        async def run(self, context):
            with pytest.raises(TimeoutError, match="the step 'nap' timed out"):
                await context.step("nap", asyncio.sleep, 5, timeout=0.01)
            ring = []
            ring += [ring] * 10
            assert await context.step("ring", lambda: ring) is ring
            await context.reply(str(list(await self.numbers(timeout=3))))

    assert house(Worker("worker")).ask()["text"] == "[0, 1, 2]"


@pytest.mark.parametrize("durable", [False, True])
def test_a_plain_run_may_insert_through_a_loop_of_its_own(house, durable):
    @agent(durable=durable)
    def plain(context):
        first = asyncio.run(context.insert_message("One."))
        second = context.insert_message(f"{first.text} Two.")
        loop = asyncio.new_event_loop()
        loop.run_until_complete(context.reply(f"{second.text} Three."))
        loop.close()

    assert house(plain).ask()["stopped"] == "done"
    assert [text for _, text in house.history()] == ["Hi", "One.", "One. Two.", "One. Two. Three."]
