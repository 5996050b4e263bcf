"""`llamphouse store copy` and `backup`."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

from llamphouse import tool
from llamphouse.testing import call
from llamphouse_server.store import chunks, spaces, vectors
from llamphouse_server.workspace import Workspace
from tests.sdk.rig import texts
from tests.services import postgres, sql


@tool(approval=True)
def refund() -> str:
    """Pay back."""
    return "refunded"


def contents(file):
    with closing(sqlite3.connect(file)) as store:
        tables = ["threads", "messages", "setups", "runs", "steps", "events", "waits", "api_keys"]
        return {table: set(store.execute(f"SELECT * FROM {table}")) for table in tables}


def refusal(stage, *words):
    done = stage.command("store", *map(str, words))
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_a_workspace_moves_to_postgres_and_back_whole(served, model, tmp_path):
    model.script("Hello, a\x00b.", call("refund"), "Done.")
    key, url = served.key("shop")["key"], postgres().database()
    lampson = served.client(key=key, tools=[refund])
    lampson.ask("hi", thread="t")
    [approval] = lampson.ask("refund me", thread="t")["approvals"]
    assert "stop its servers" in refusal(served, "copy", url)
    served.server.stop()

    assert "1 threads" in served.command("store", "copy", url).stdout
    assert "copy into an empty one" in refusal(served, "copy", url)
    served.env["LLAMPHOUSE_DATABASE_URL"] = url
    served.serve()
    assert served.command("store", "backup", str(tmp_path / "back.db")).returncode == 0
    before = contents(served.folder / ".lampson/state/llamphouse.db")
    assert contents(tmp_path / "back.db") == before and all(before.values())

    lampson = served.client(key=key, tools=[refund])
    assert lampson.approve(approval["id"])["text"] == "Done."
    assert texts(lampson.history("t"))[:2] == ["hi", "Hello, a\x00b."]
    other = postgres().database()
    assert served.command("store", "copy", other, "--from", tmp_path / "back.db").returncode == 0
    assert sql(other, "SELECT status FROM waits") == [("pending",)]


def test_documents_are_found_after_a_move_in_each_direction(served, tmp_path):
    def fill(tx):
        space = spaces.create(tx, "ann", "manual")
        id = spaces.reserve(tx, space, 1)
        chunks.add(tx, space, id, "a.md", chunks.Chunk(":1", "", "…"), "rye 麺 bread rye")
        vectors.add(tx, space, {id: vectors.packed([0, 1])})

    async def prepare():
        database = await Workspace(served.folder).open_database()
        await database.write(fill)
        await database.close()

    asyncio.run(prepare())
    url = served.env["LLAMPHOUSE_DATABASE_URL"] = postgres().database()
    assert "1 chunk_terms" in served.command("store", "copy").stdout
    found = "chunks JOIN chunk_terms ON rowid = id WHERE terms @@ '麺 <-> bread'::tsquery"
    assert sql(url, f"SELECT document FROM {found}") == [("a.md",)]
    assert sql(url, "SELECT pgvector::text FROM vectors") == [("[0,32767]",)]
    assert sql(url, "INSERT INTO spaces (owner, id) VALUES ('ann', 'b') RETURNING number") == [(2,)]

    assert served.command("store", "backup", tmp_path / "back.db").returncode == 0
    with closing(sqlite3.connect(tmp_path / "back.db")) as back:
        found = "SELECT document, terms FROM chunks JOIN chunk_terms ON chunk_terms.rowid = id"
        assert back.execute(found).fetchall() == [("a.md", "rye 麺 bread rye")]


def test_a_backup_of_a_live_workspace_is_a_workspace(make_stage, model, tmp_path):
    model.default = "ok"
    live, restored, file = make_stage("local"), make_stage("local", "restored"), tmp_path / "b.db"
    assert "no store" in refusal(live, "backup", file)
    live.client().ask("hi", thread="t")
    assert live.command("store", "backup", str(file)).returncode == 0
    assert "exists" in refusal(live, "backup", file)
    assert "cannot use" in refusal(live, "backup", tmp_path / "absent" / "b.db")
    assert file.stat().st_mode & 0o077 == 0
    shutil.copy(file, restored.write("state/llamphouse.db", b""))
    assert texts(restored.client().history("t")) == ["hi", "ok"]


def test_a_command_without_the_url_does_not_work_on_the_file_that_was_left(make_stage):
    stage = make_stage("postgres")
    url = stage.env.pop("LLAMPHOUSE_DATABASE_URL")
    stage.key("shop")
    stage.env["LLAMPHOUSE_DATABASE_URL"] = url
    assert stage.command("store", "copy").returncode == 0
    stage.serve().stop()
    del stage.env["LLAMPHOUSE_DATABASE_URL"]
    for words in ("key remove shop", "erase ann", f"store backup {stage.folder / 'b.db'}"):
        done = stage.command(*words.split())
        assert done.returncode == 1 and "set LLAMPHOUSE_DATABASE_URL" in done.stderr
    stage.serve()
    assert stage.command("key", "remove", "shop").returncode == 0
