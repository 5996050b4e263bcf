"""Agents with `knowledge`, as a user sets them up."""

import json
import subprocess
import sys

import pytest
from PIL import Image

from llamphouse import LampsonError
from llamphouse.testing import ScriptedModel, call, fail, raw
from llamphouse_server.domain.agents import read_agent
from llamphouse_server.domain.fields import Fields
from tests.knowledge.rig import embed, furnish, opened, pdf, synchronous
from tests.stage import ROOT


@pytest.mark.parametrize("mode", ["local", "postgres"])
def test_results_are_live_and_can_be_opened(make_stage, mode):
    stage = make_stage(mode)
    files = {"docs/my notes#1.md": "# Hours\nNine to five.\n", "docs/a.pdf": pdf("One", "Tulips")}
    use = furnish(stage, files | {"outside.txt": "private"})
    address = "kb://docs/my%20notes%231.md:1-2"
    assert f"{address} (Hours)\n> # Hours\n> Nine" in use("knowledge_search", query="hour")
    assert use("read", path=address) == "1\t# Hours\n2\tNine to five."
    assert "kb://docs/a.pdf#page=2\n> Tulips" in use("knowledge_search", query="tulip")
    assert use("read", path="kb://docs/a.pdf#page=2") == "[page=2]\nTulips"
    (stage.folder / "docs/my notes#1.md").write_text("# Hours\nNine to four.\n")
    assert use("knowledge_search", query="five") == "Nothing was found."
    for path in (
        "outside.txt",
        "kb://docs/../outside.txt",
        "kb://docs/%2e%2e%2Foutside.txt",
        "kb://x/a",
    ):
        assert use("read", path=path).startswith("ERROR"), path
    (stage.folder / "docs").rename(stage.folder / "moved")
    with pytest.raises(LampsonError, match="the folder of 'docs' is missing"):
        stage.client().ask("Go", agent="clerk")


def test_a_made_up_path_is_answered_with_a_search_for_the_question(local):
    files = {"docs/a.md": "The warranty lasts 26 months.", "warranty.txt": "private warranty"}
    furnish(local, files)
    local.model.script(call("read", path="warranty.txt"), "26 months (kb://docs/a.md:1-1)")
    events = list(local.client().stream("How long is the warranty?", agent="clerk"))
    [told] = local.model.requests[-1].results
    assert told.startswith("ERROR") and "knowledge_search" in told and "private" not in told
    assert "kb://docs/a.md:1-1\n> The warranty lasts 26 months." in told
    assert "warning" not in [event["kind"] for event in events]


def test_what_read_may_not_reach_is_not_indexed(local):
    secrets = dict.fromkeys(
        (".env", "prod.env", ".git/config", ".lampson/x", "../out"), "swordfish"
    )
    use = furnish(local, secrets | {"a.md": "herring"}, knowledge=["."], tools=["read"])
    (local.folder / "link.md").symlink_to(local.folder / "../out")
    (local.folder / "hard.md").hardlink_to(local.folder / ".env")
    found = use("knowledge_search", query="swordfish herring")
    assert "kb://workspace/a.md" in found and "swordfish" not in found and "prod.env" not in found
    assert use("read", path="a.md") == "1\therring"


@pytest.mark.parametrize("path", [".lampson/state", ".git"])
def test_a_protected_folder_is_no_space(local, path):
    furnish(local, {".git/config": ""}, knowledge=[path])
    with pytest.raises(LampsonError, match="is protected"):
        local.client().ask("Go", agent="clerk")


def test_each_file_is_found_or_named(local):
    files = {
        "docs/solid.txt": "x-" * 2**19 + "otter",
        "docs/wide.txt": "walrus".encode("utf-16"),
        "docs/old.txt": "café".encode("latin-1"),
        "docs/broken.pdf": pdf("One")[:200],
        "docs/scan.pdf": pdf("One", ""),
    }
    use = furnish(local, files)
    done = local.command("index")
    assert (done.returncode, done.stderr.count("Traceback")) == (1, 0)
    named = [line.split()[0] for line in done.stdout.splitlines()]
    assert named == ["docs/broken.pdf", "docs/old.txt", "docs/scan.pdf", "docs:"]
    found = use("knowledge_search", query="walrus")
    assert "kb://docs/wide.txt:1-1" in found and "kb://docs/old.txt is not UTF-8" in found
    assert "kb://docs/solid.txt:1-1" in use("knowledge_search", query="otter")


def test_a_missing_extra_is_named_until_it_is_installed(local):
    furnish(local, {"docs/a.pdf": pdf("One")})
    argv = [sys.executable, "-S", "-m", "llamphouse", "index", "--workspace", local.folder]
    bare = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert bare.stdout.startswith("docs/a.pdf needs the library pypdf; install")
    assert local.command("index").returncode == 0


def test_a_vision_model_reads_images_and_scans_once(local):
    use = furnish(local, {"docs/a.md": ""}, knowledge=[{"path": "docs", "vision": "openai:eyes"}])
    for name in ("photo.png", "scan.pdf"):
        Image.new("RGB", (8, 8)).save(local.folder / "docs" / name)
    local.model.script("A walrus.", "A narwhal.")
    assert local.command("index").returncode == 0
    assert ["data:image/" in str(seen.body) for seen in local.model.requests] == [True] * 2
    found = use("knowledge_search", query="walrus narwhal")
    assert "photo.png#part=1\n> A walrus." in found and "scan.pdf#page=1\n> A narwhal." in found


def test_an_endpoint_embeds_and_reranks(local):
    def respond(seen):
        if seen.path == "/v1/rerank":
            scores = [
                {"relevance_score": float("tulip" in text)} for text in seen.body["documents"]
            ]
            return raw(json.dumps({"results": scores}).encode())
        if max(map(len, seen.body["input"])) > 300:
            return fail(500, "input is too large to process")
        data = [{"index": at, "embedding": v} for at, v in enumerate(embed(seen.body["input"]))]
        return raw(json.dumps({"data": data[::-1]}).encode())

    files = {"docs/a": "automobile " * 50, "docs/b": "tulip", "docs/c": "physician"}
    with ScriptedModel(respond=respond) as endpoint:
        provider = {"id": "near", "type": "openai", "baseUrl": endpoint.url}
        for more, best in (({}, "a"), ({"reranker": "near:r"}, "b")):
            local.write("config.json", {"providers": [provider], "embeddings": "near:e"} | more)
            found = furnish(local, files)("knowledge_search", query="car", limit=1)
            assert f"kb://docs/{best}:1-1" in found and "Note" not in found


def test_an_application_embeds_with_its_own_function(local):
    app = (
        "from llamphouse.core import LLAMPHouse, Retrieval\nfrom tests.knowledge.rig import embed\n"
        "app = LLAMPHouse(knowledge=Retrieval(embed))"
    )
    furnish(local, {"docs/a": "automobile", "docs/b": "tulip", "app.py": app})
    local.model.script(call("knowledge_search", query="car", limit=1), lambda seen: seen.results[0])
    where = {"workspace": local.folder, "env": local.env, "app": str(local.folder / "app.py")}
    assert "> automobile" in local.client(local=where).ask("Go", agent="clerk")["text"]


@synchronous
async def test_the_app_is_warned_of_a_missing_extra(local, monkeypatch):
    furnish(local, {"docs/a.pdf": pdf("One"), "docs/b.md": "Two"})
    monkeypatch.setitem(sys.modules, "pypdf", None)
    async with opened(local.folder) as knowledge:
        agent = read_agent(Fields({"id": "clerk", "knowledge": ["docs"]}, "the agent"))
        [warning] = (await knowledge.offer(agent, "local")).warnings
    assert warning.startswith("a file in 'docs' needs the library pypdf") and "pip" in warning
