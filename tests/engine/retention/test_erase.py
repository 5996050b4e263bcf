"""Erasing one person."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from llamphouse import AsyncLampson, LampsonError, tool
from llamphouse.testing import call, fail, say
from tests.api.native.calling import Api
from tests.engine.retention.looking import stored
from tests.store.releases import dumps

ANN, BOB = {"id": 'ann"%é', "name": "zanzibar"}, {"id": "bob"}
TOO_LONG = fail(400, "Too long.", code="context_length_exceeded")


def echo(request):
    return "Notes on zanzibar" if "keep notes" in request.system else f"Echo {request.text[:99]}"


@tool
def note(text: str) -> str:
    return text


@tool(approval=True)
def refund(order: str) -> str:
    return order


@pytest.mark.parametrize("mode", ["local", "builtin", "postgres"])
def test_nothing_of_the_person_is_left_and_others_keep_theirs(make_stage, mode, model):
    stage = make_stage(mode)
    stage.write("agents/lead.agent.json", {"delegates": ["default"]})
    stage.write("agents/default.agent.json", {"tools": ["*"], "digest": True})
    lampson = stage.client(tools=[note, refund])
    model.respond = echo

    lampson.ask("bobs first", thread="group", from_=BOB)
    model.script(call("note", text="zanzibar noted"))
    lampson.ask("zanzibar " * 900, thread="group", from_=ANN)
    model.script(TOO_LONG)
    lampson.ask("bobs second", thread="group", from_=BOB)
    assert "Notes on zanzibar" in str(model.requests[-1].messages)
    model.script(lambda request: call(request.tools[0], message="zanzibar errand"))
    lampson.ask("zanzibar lead", agent="lead", from_=ANN)
    stage.client(agents=[{"id": "own", "instructions": "Serve zanzibar."}]).ask(
        "zanzibar", agent="own", from_=ANN
    )
    model.script(call("refund", order="zanzibar"))
    [approval] = lampson.ask("zanzibar back", thread="group", from_=ANN)["approvals"]
    shared = f"'local', 'shared approval', '{approval['id']}', 1, NULL, '\"zanzibar\"'"
    dumps.run(stage, f"INSERT INTO records VALUES ({shared})")  # As Compass's chat does.
    lampson.ask(f"I know {ANN['id']}", from_={"id": "eve", "friend": ANN["id"]})
    assert lampson.search("zanzibar") and b"zanzibar" in stored(stage)

    assert lampson.erase(ANN) == {"threads": 3, "runs": 5, "messages": 14}

    assert b"anzibar" not in stored(stage)
    assert not lampson.search("zanzibar") and not lampson.approvals()
    assert {thread["person"] for thread in lampson.threads()} == {"bob", "eve"}
    kept = ["bobs first", "Echo bobs first", "bobs second", "Echo bobs second"]
    assert [message["text"] for message in lampson.history("group")] == kept
    lampson.ask("bobs third", thread="group", from_=BOB)
    assert [each["content"] for each in model.requests[-1].messages[-5:]] == [*kept, "bobs third"]
    assert len(lampson.search("bobs")) == 6
    assert lampson.erase(ANN["id"]) == {"threads": 0, "runs": 0, "messages": 0}


def test_a_run_under_way_is_cancelled_and_the_next_goes_on(stage, model):
    async def main():
        async with stage.client(AsyncLampson) as lampson:
            model.script("Hi.", say("zanzibar", then="hang"), "Next.")
            await lampson.ask("hi", thread="group", from_=BOB)
            hers = asyncio.create_task(lampson.ask("zanzibar", thread="group", from_=ANN))
            await asyncio.to_thread(model.wait, 2)
            his = lampson.stream("And me?", thread="group", from_=BOB)
            await anext(his)
            assert (await lampson.erase(ANN))["runs"] == 1
            assert (await hers)["stopped"] == "cancelled"
            assert [event async for event in his][-1]["data"]["text"] == "Next."

    asyncio.run(main())
    assert b"zanzibar" not in stored(stage)
    assert "zanzibar" not in str(model.requests[-1].messages)


def test_a_summary_that_is_being_written_is_not_kept(local, model):
    lampson = local.client()
    model.respond = echo
    lampson.ask("bobs first", thread="group", from_=BOB)
    lampson.ask("zanzibar " * 900, thread="group", from_=ANN)
    model.script(TOO_LONG, lambda request: lampson.erase(ANN) and echo(request))
    lampson.ask("bobs second", thread="group", from_=BOB)
    assert "Notes on zanzibar" in str(model.requests[-1].messages)
    lampson.ask("bobs third", thread="group", from_=BOB)
    assert "zanzibar" not in str(model.requests[-1].messages)
    assert b"zanzibar" not in stored(local)


def test_it_keeps_to_its_owner_and_takes_undelivered_results(served, model):
    refusing = f"{served.serve().url}/health"
    mine, theirs = served.key("a", "--callback", refusing), served.key("b")
    lampson, other = served.client(key=mine["key"]), served.client(key=theirs["key"])
    model.script("Elsewhere.", "zanzibar")
    other.ask("hi", from_={"id": "ann"})
    job = lampson.ask("hi", from_={"id": "ann"}, callback=refusing)["job"]
    list(lampson.resume(job))
    for nobody in (None, "", {"name": "Ann"}):
        with pytest.raises(LampsonError, match="person"):
            lampson.erase(nobody)
    assert Api(served.server.port, mine).post("/erase", {}).status == 400

    assert "--owner" in served.command("erase", "ann").stdout
    done = served.command("erase", "ann", "--owner", "a", "--json")
    assert json.loads(done.stdout) == {"threads": 1, "runs": 1, "messages": 2}
    assert b"zanzibar" not in stored(served)
    assert len(other.threads("ann")) == 1


def test_it_says_so_if_another_program_keeps_the_text_in_the_file(local, model):
    model.default = "Hi."
    lampson = local.client()
    lampson.ask("zanzibar", from_=ANN)
    with closing(sqlite3.connect(local.folder / ".lampson/state/llamphouse.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT 1 FROM messages").fetchall()
        with pytest.raises(LampsonError, match="erase again"):
            lampson.erase(ANN)
    lampson.erase(ANN)
    assert b"zanzibar" not in stored(local)
