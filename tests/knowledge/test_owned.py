"""Users' own spaces, in a cluster whose machines share nothing but the database."""

import io
import os

import pytest
from PIL import Image

from llamphouse_server.domain.errors import Conflict, Invalid, NotFound
from llamphouse_server.store import records
from llamphouse_server.store.interface import acting_for
from llamphouse_server.workspace import Workspace
from tests import services
from tests.knowledge.rig import furnish, opened, pdf, synchronous


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """`machine(name)` opens the workspace with that machine's state folder."""
    monkeypatch.setenv("LLAMPHOUSE_DATABASE_URL", services.postgres().database())

    def open_on(name):
        monkeypatch.setenv("LAMPSON_HOME", str(tmp_path / name))
        return opened(tmp_path)

    return open_on


async def found(knowledge, query):
    result = await knowledge.library.search(await knowledge.spaces.shelves("a"), query, 5)
    return [hit.chunk.text for hit in result.hits]


@synchronous
async def test_a_space_is_its_owners_on_every_machine_and_goes_whole(machine):
    async with machine("one") as one, machine("other") as other:
        with acting_for("a"):
            id = (await one.spaces.create("a", "Notes"))["id"]
            await one.spaces.add_file("a", id, "trips/rome.md", b"We saw the Senate.")
            await other.spaces.add_file("a", id, "trips\\rome.md", b"We saw the Forum.")
            await other.spaces.add_file("a", id, "old.txt", "café".encode("latin-1"))
            assert await found(one, "saw") == await found(other, "saw") == ["We saw the Forum."]
            [space] = await one.spaces.listing("a")
            assert [(file["path"], file["problem"]) for file in space["files"]] == [
                ("old.txt", "is not UTF-8 text; save it as UTF-8"),
                ("trips/rome.md", None),
            ]
            for path in ("../x", "/x", "a//b", ".env", "x\0", "prod.env"):
                with pytest.raises(Invalid):
                    await one.spaces.add_file("a", id, path, b"x")
            await one.spaces.remove_file("a", id, "old.txt")
            with pytest.raises(NotFound):
                await other.spaces.remove_file("a", id, "old.txt")
        with acting_for("b"), pytest.raises(NotFound):
            await one.spaces.delete("b", id)
        with acting_for("a"):
            await other.spaces.delete("a", id)
    for table in ("records", "uploads", "chunks", "spaces"):
        assert services.sql(os.environ["LLAMPHOUSE_DATABASE_URL"], f"SELECT * FROM {table}") == []


@synchronous
async def test_files_that_a_release_left_in_a_state_folder_are_taken_in(machine, tmp_path):
    (file := tmp_path / "one/state/spaces/space_1/trips/rome.md").parent.mkdir(parents=True)
    file.write_text("We saw the Forum.")
    database, record = await Workspace(tmp_path).open_database("a"), {"id": "space_1"}
    record |= {"name": "Notes", "created_at": 1}
    await database.write(lambda tx: records.put(tx, "a", "space", "space_1", record))
    await database.close()
    async with machine("one") as one, machine("other") as other:
        with acting_for("a"):
            assert "server that made it" in (await other.spaces.listing("a"))[0]["problem"]
            with pytest.raises(Conflict):
                await found(other, "saw")
            assert await found(one, "saw") == await found(other, "saw") == ["We saw the Forum."]
    assert not list(tmp_path.rglob("rome.md"))


@synchronous
async def add_space(folder, owner, files):
    async with opened(folder) as knowledge:
        id = (await knowledge.spaces.create(owner, "Notes"))["id"]
        for path, content in files.items():
            await knowledge.spaces.add_file(owner, id, path, content)
    return id


def test_an_agent_searches_and_reads_only_its_owners_spaces(local):
    use = furnish(local, {}, knowledge=["@owner"])
    Image.new("RGB", (8, 8)).save(image := io.BytesIO(), "png")
    files = {
        "my days/a.md": b"A diary\r\nof mine",
        "b.pdf": pdf("Tulips"),
        "c.png": image.getvalue(),
    }
    mine = add_space(local.folder, "local", files)
    theirs = add_space(local.folder, "other", {"a.md": b"Their diary"})
    shown = use("knowledge_search", query="diary")
    assert f"kb://{mine}/my%20days/a.md:1-2" in shown and "Their" not in shown
    for inner, wanted in {
        "my%20days/a.md": "1\tA diary\n2\tof mine",
        "my%20days/a.md:2-2": "2\tof mine",
        "my%20days": "- my%20days/a.md",
        "b.pdf#page=1": "[page=1]\nTulips",
        "c.png": "The image 'c.png'.",
        "a.md": "ERROR: not_found",
    }.items():
        assert use("read", path=f"kb://{mine}/{inner}").startswith(wanted), inner
    assert "knowledge_space_not_found" in use("read", path=f"kb://{theirs}/a.md")
