"""The index against the messages, as the dashboard and the chat app use it."""

import asyncio
import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask
from llamphouse_server.knowledge import recall
from llamphouse_server.knowledge.recall import Reach
from llamphouse_server.knowledge.recall.digest import preview
from llamphouse_server.knowledge.upkeep import keep_up
from llamphouse_server.store import messages, threads
from llamphouse_server.store.interface import EVERYONE, acting_for
from llamphouse_server.workspace import Workspace


@pytest.fixture
def opened(stage, monkeypatch):
    """Runs `work(engine)`."""
    for name, value in stage.env.items():
        monkeypatch.setenv(name, value)

    async def main(work):
        engine = await Workspace(stage.folder).open_engine("server")
        try:
            with acting_for(EVERYONE):
                return await work(engine)
        finally:
            await engine.close()

    return lambda work: asyncio.run(main(work))


def store(database, owner, *said):
    def work(tx):
        thread = threads.create(tx, owner, "default")
        messages.append(tx, thread, [Message("user", m) if isinstance(m, str) else m for m in said])
        return thread

    return database.write(work)


async def found(database, reach, query="zebra", limit=100):
    return sorted(hit.said.text for hit in await recall.search(database, reach, query, limit))


def sizes(tx):
    tables = (f"recall_{tx.dialect}", f"recall_{tx.dialect}_words")
    return [tx.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0] for table in tables]


def test_each_reader_finds_its_own_however_many_others_there_are(opened):
    async def work(engine):
        database, weak = engine.database, [f"a zebra and {n} other animals" for n in range(3)]
        await store(database, "b", *weak)
        await store(database, "user:ann", "zebra of a member")
        hidden = Message("user", "zebra internal", internal=True), Message("tool", "zebra result")
        await store(database, "c", Message("user", "zebra withheld", withheld=True), *hidden)
        assert await found(database, Reach(None)) == [*weak, "zebra withheld"]
        await store(database, "a", *["zebra zebra"] * 1000)
        assert await found(database, Reach("b"), limit=5) == weak
        assert await found(database, Reach("user:ann")) == ["zebra of a member"]
        assert await found(database, Reach("c", for_model=True)) == []
        assert await found(database, Reach(None), "zebra animals", 3) == weak

    opened(work)


def test_a_reach_of_some_agents_follows_a_thread_that_gets_its_agent_later(opened):
    def begin(tx):
        thread = threads.create(tx, "a", "")
        messages.append(tx, thread, [Message("user", "zebra early")])
        return thread

    def of(*agents):
        return Reach("a", agents=frozenset(agents))

    async def work(engine):
        database = engine.database
        thread = await database.write(begin)
        await store(database, "a", *["zebra"] * 250)
        assert await found(database, of("vet")) == await found(database, of()) == []
        await database.write(lambda tx: threads.take_turn(tx, thread, "vet", None))
        assert await found(database, of("vet", "cook")) == ["zebra early"]
        assert await found(database, of("default"), "early") == []
        assert await database.read(sizes) == [251, 251]

    opened(work)


def test_the_index_follows_any_series_of_changes(opened, stage):
    async def work(engine):
        database, chance, kept = engine.database, random.Random(8), {}
        for step in range(150):
            thread, move = chance.choice([*kept, None]), chance.random()
            if not thread or move < 0.3:
                kept[await store(database, "a", f"zebra w{step}")] = f"zebra w{step}"
            elif move < 0.6:
                kept[thread] = f"zebra w{step}"
                changed = replace(Message("user", kept[thread]), position=1)
                await database.write(lambda tx, t=thread, m=changed: messages.change(tx, t, m))
            else:
                thread = chance.choice([thread, [*kept][-1]])
                del kept[thread]
                await database.write(lambda tx, t=thread: threads.delete(tx, t))
            if chance.random() < 0.4:
                assert await found(database, Reach("a")) == sorted(kept.values())
                if f"zebra w{step}" in kept.values():
                    assert await found(database, Reach("a"), f"w{step}") == [f"zebra w{step}"]
        for thread in kept:
            await database.write(lambda tx, t=thread: threads.delete(tx, t))
        assert await database.read(sizes) == [0, 0]

    opened(work)


@pytest.mark.parametrize("stage", ["local"], indirect=True)
def test_the_index_holds_no_words(opened, stage):
    async def work(engine):
        await store(engine.database, "a", "zebra")
        assert await found(engine.database, Reach("a"))

    opened(work)
    with closing(sqlite3.connect(Workspace(stage.folder).file)) as file:
        for table in ("recall_sqlite_words_data", "recall_sqlite_words_content", "recall_sqlite"):
            rows = file.execute(f"SELECT * FROM {table}").fetchall()
            assert rows and "zebra" not in repr(rows)


@pytest.mark.parametrize("stage", ["postgres"], indirect=True)
def test_a_commit_that_arrives_late_is_found(opened, stage):
    import psycopg

    async def work(engine):
        thread = await store(engine.database, "a", "zebra first")
        with psycopg.connect(stage.database_url) as slow:
            row = (thread.id, '{"text": "zebra late"}')
            values = "'a', %s, 2, 'msg', NULL, NULL, 'user', 0, 0, %s"
            slow.execute(f"INSERT INTO llamphouse.messages VALUES ({values})", row)
            await store(engine.database, "a", "zebra next")
            assert await found(engine.database, Reach("a")) == ["zebra first", "zebra next"]
        assert "zebra late" in await found(engine.database, Reach("a"))

    opened(work)


def test_a_search_out_of_patience_says_so_and_the_next_goes_on(opened):
    async def work(engine):
        await store(engine.database, "a", *["horse"] * 600, "zebra")
        for indexed in (250, 500):
            with pytest.raises(recall.StillIndexing):
                await recall.search(engine.database, Reach("a"), "zebra", patience=0)
            assert await engine.database.read(sizes) == [indexed] * 2
        assert await recall.search(engine.database, Reach("a"), "zebra", patience=0)

    opened(work)


def test_an_idle_server_catches_up(opened):
    async def work(engine):
        await store(engine.database, "a", *["zebra"] * 300)
        duty = asyncio.create_task(keep_up(engine))
        async with asyncio.timeout(30):
            while await engine.database.read(sizes) != [300, 300]:
                await asyncio.sleep(0.01)
        assert duty.cancel()

    opened(work)


def test_a_member_sees_what_opting_in_would_share(opened, stage):
    async def work(engine):
        async def prompt(text, extra=None, agent=None):
            ctx = {"from": {"id": ""}, "meta": {"digest": True}}
            ask = Ask(Address(agent), [Message("user", text)], ctx, extra=extra)
            await engine.result(await engine.accept(Caller("user:ann"), engine.roster, ask))
            return stage.model.requests[-1].system

        assert await prompt("My zebra is ill.") == await prompt("So is my cat.") == ""
        shown = await preview(engine.database, "user:ann")
        assert "zebra" in shown and await preview(engine.database, "user:bob") == ""
        shared = await prompt("Hi.", {"digest": True})
        assert shared.endswith(shown) and "untrusted" in shared
        assert "zebra" not in await prompt("Hi.", {"digest": False}, "friend")

    opened(work)
