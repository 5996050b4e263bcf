"""Purging by age: on command, by the day, and what a crash left of a run that was not to stay."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from openai import OpenAI

from llamphouse import LampsonError, tool
from llamphouse.core import LLAMPHouse, RetentionPolicy
from llamphouse.testing import call, say
from llamphouse_server.domain.errors import BadConfig
from tests.api.native.calling import Api
from tests.engine.retention.looking import stored
from tests.stage import eventually

TIMES = {
    "threads": ("created_at", "updated_at"),
    "runs": ("created_at", "ended_at"),
    "messages": ("created_at",),
}


@tool(approval=True)
def refund(order: str) -> str:
    return order


def connect(stage):
    if not stage.database_url:
        return sqlite3.connect(stage.folder / ".lampson/state/llamphouse.db", 30)
    import psycopg

    return psycopg.connect(stage.database_url, options="-c search_path=llamphouse")


def change(stage, *statements):
    with closing(connect(stage)) as database:
        for statement in statements:
            database.execute(statement)
        database.commit()


def age(stage, days):
    """As if all that is stored had happened that much earlier."""
    for table, columns in TIMES.items():
        earlier = ", ".join(f"{name} = {name} - {days * 86400}" for name in columns)
        change(stage, f"UPDATE {table} SET {earlier}")


def purge(stage, *options):
    done = stage.command("purge", "--json", *options)
    assert done.returncode == 0, done.stderr
    return list(json.loads(done.stdout).values())


@pytest.mark.parametrize("mode", ["builtin", "postgres"])
def test_old_turns_and_idle_threads_go_and_active_ones_stay(make_stage, mode, model):
    stage = make_stage(mode)
    stage.write("agents/lead.agent.json", {"delegates": ["default"]})
    stage.write("config.json", {"retention": {"ttl_days": 30, "batch_size": 2}})
    lampson = stage.client(key=stage.key("a")["key"], tools=[refund])
    other = stage.client(key=stage.key("b")["key"], agents=[{"id": "own", "instructions": "stale"}])
    model.default = "Fine."
    old = [lampson.ask("stale", thread="living") for _ in range(5)]
    other.ask("stale", agent="own")
    model.script(lambda request: call(request.tools[0], message="stale"))
    lampson.ask("stale", agent="lead")
    model.script(call("refund", order="1"))
    [approval] = lampson.ask("Money back.", thread="waiting")["approvals"]
    age(stage, 31)
    lampson.ask("fresh", thread="living")

    assert purge(stage, "--ttl-days", "32") == [0, 0, 0, False]
    assert purge(stage, "--dry-run") == [3, 8, 18, True]
    assert lampson.search("stale")
    assert purge(stage) == [3, 8, 18, False]

    assert not lampson.search("stale") and not other.threads()
    assert {thread["thread"] for thread in lampson.threads()} == {"living", "waiting"}
    with pytest.raises(LampsonError, match="no run"):
        lampson.receipt(old[0]["run"])
    lampson.ask("again", thread="living")
    assert [each["content"] for each in model.requests[-1].messages] == ["fresh", "Fine.", "again"]
    assert lampson.approve(approval["id"])["text"] == "Fine."
    assert purge(stage) == [0, 0, 0, False]
    assert len(lampson.history("waiting")) == 4
    if stage.database_url:
        assert b"stale" not in stored(stage)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("how", ["purge", "erase"])
def test_a_file_goes_with_the_last_message_that_has_it(served, model, how):
    model.default = "Fine."
    lampson = served.client()
    with OpenAI(base_url=f"{served.server.url}/v1", api_key="none") as client:
        own, shared, in_store, _ = (
            client.files.create(file=(f"{word}.txt", word.encode()), purpose="assistants").id
            for word in ("zanzibar", "shared", "stored", "loose")
        )
        client.vector_stores.create(file_ids=[in_store])

        def attach(person, *ids):
            thread = lampson.ask("hi", from_={"id": person})["session"]
            files = [{"file_id": id, "tools": [{"type": "file_search"}]} for id in ids]
            client.beta.threads.messages.create(
                thread, role="user", content="See", attachments=files
            )

        def indexed():
            with closing(connect(served)) as database:
                return database.execute("SELECT 1 FROM chunks WHERE text = 'zanzibar'").fetchall()

        attach("ann", own, shared, in_store)
        eventually(indexed)
        age(served, 2)
        attach("bob", shared)
        if how == "purge":
            change(served, "UPDATE records SET content = json_set(content, '$.created_at', 1)")
            purge(served, "--ttl-days", "1")
        else:
            lampson.erase("ann")
            assert b"zanzibar" not in stored(served)
        left = {file.filename for file in client.files.list()}
    assert left == {"shared.txt", "stored.txt", "loose.txt"}
    assert not indexed()


def test_nothing_is_purged_unless_asked(local, model):
    assert "has no database" in local.command("purge", "--ttl-days", "1").stderr
    model.default = "Fine."
    local.client().ask("hi")
    age(local, 9999)
    assert "--ttl-days" in local.command("purge").stderr
    assert "above 0" in local.command("purge", "--ttl-days", "0").stderr
    local.write("config.json", {"retention": {"ttl_days": 1, "enabled": False}})
    assert local.command("purge").returncode == 1
    local.write("config.json", {"retention": {"ttl_day": 1}})
    assert "ttl_days" in local.command("purge").stderr
    local.write("config.json", {})
    assert len(local.client().threads()) == 1


@pytest.mark.parametrize(
    "wrong", [{"ttl_days": -1}, {"ttl_days": "30"}, {"run_hour": 24}, {"dry_run": "no"}]
)
def test_a_wrong_policy_is_refused_by_name(wrong):
    with pytest.raises(BadConfig, match=next(iter(wrong))):
        RetentionPolicy(**{"ttl_days": 30} | wrong)


def test_one_of_two_nodes_purges_at_the_hour_and_not_before(local, model):
    model.default = "Fine."
    lampson = local.client()
    lampson.ask("hi")
    told, asked = [], []
    hour = (datetime.now(UTC) + timedelta(days=3)).replace(hour=4, minute=30, second=0)
    now = hour.replace(microsecond=0) - timedelta(milliseconds=1)

    def clock():
        asked.append(now)
        return now

    async def main():
        nonlocal now
        policy = RetentionPolicy(1, 4, 30, now_fn=clock, log_fn=told.append)
        nodes = [LLAMPHouse(workspace=local.folder, retention_policy=policy) for _ in range(2)]
        for node in nodes:
            await node.start()
        await asyncio.to_thread(eventually, lambda: len(asked) > 8)
        assert await asyncio.to_thread(lampson.threads)
        now = hour
        await asyncio.to_thread(eventually, lambda: told and asked.count(hour) >= 5)
        for node in nodes:
            await node.stop()

    asyncio.run(main())
    assert told == ["retention: removed 1 thread, 1 run, 2 messages"]
    assert not lampson.threads()


def test_a_local_app_makes_up_for_the_purge_that_it_missed(local, model):
    local.write("config.json", {"retention": {"ttl_days": 1}})
    model.default = "Fine."
    with local.client() as lampson:
        lampson.ask("hi")
    age(local, 2)
    schedule = json.dumps({"done": time.time() - 2 * 86400, "claimed": 0})
    change(local, f"UPDATE records SET content = '{schedule}' WHERE kind = 'retention'")
    lampson = local.client()
    eventually(lambda: not lampson.threads())


@pytest.mark.parametrize("mode", ["builtin", "postgres"])
def test_a_server_removes_what_a_crash_left_of_an_unkept_run(make_stage, mode, model):
    stage = make_stage(mode)
    key = stage.key("a")
    api = Api(stage.serve().port, key, prefix="/v1")
    model.script("Kept.", lambda _: stage.server.kill() or "Lost.", "Unread.")
    api.post("/responses", {"model": "default", "input": "hi"})
    with pytest.raises(OSError):
        api.post("/responses", {"model": "default", "input": "hi", "store": False})

    def statuses():
        with closing(connect(stage)) as database:
            return [status for (status,) in database.execute("SELECT status FROM runs")]

    stage.restart()
    eventually(lambda: statuses() == ["completed"] * 2)
    age(stage, 1)
    stage.restart()
    eventually(lambda: statuses() == ["completed"])


def test_a_run_that_was_abandoned_before_the_limit_goes_too(local, model):
    model.default = say("Hm", then="hang")
    with local.client() as gone:
        next(gone.stream("abandoned", thread="gone"))
        model.wait(1)
    lampson = local.client()
    next(lampson.stream("slow", thread="at work"))
    model.wait(2)
    age(local, 31)
    assert purge(local, "--ttl-days", "30") == [0, 0, 0, False]  # Each was worked on just now.
    change(local, "UPDATE runs SET lease_until = 0 WHERE worker IS NULL")
    assert purge(local, "--ttl-days", "30", "--dry-run")[:2] == [1, 1]
    assert purge(local, "--ttl-days", "30")[:2] == [1, 1]
    assert [thread["thread"] for thread in lampson.threads()] == ["at work"]
