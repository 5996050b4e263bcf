"""A folder's text leaves the index with the folder."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from llamphouse import LampsonError
from llamphouse.testing import call
from tests import services
from tests.knowledge.rig import furnish
from tests.stage import eventually

FILES = {"docs/a.md": "walrus", "more/a.md": "narwhal"}
HASTY_APP = """
from llamphouse.core import LLAMPHouse
from llamphouse_server.workspace import assembly

assembly.FIRST_INDEXING_SECONDS = 0
app = LLAMPHouse()
"""
TEXTS = "SELECT text FROM chunks ORDER BY text"


def indexed(stage):
    if stage.database_url:
        return [text for (text,) in services.sql(stage.database_url, TEXTS)]
    with closing(sqlite3.connect(stage.folder / ".lampson/state/llamphouse.db")) as file:
        return [text for (text,) in file.execute(TEXTS)]


def test_a_folder_that_is_no_longer_listed_or_no_longer_there(local):
    furnish(local, FILES, knowledge=["docs", "more"])("knowledge_search", query="x")
    assert indexed(local) == ["narwhal", "walrus"]
    furnish(local, {}, knowledge=["docs", "more", 7])
    assert local.command("index").returncode and indexed(local) == ["narwhal", "walrus"]
    use = furnish(local, {}, knowledge=["docs"])
    use("knowledge_search", query="x")
    assert indexed(local) == ["walrus"]
    shutil.rmtree(local.folder / "docs")
    with pytest.raises(LampsonError, match="is missing"):
        use("knowledge_search", query="x")
    assert indexed(local) == []


def test_the_folder_of_an_apps_own_agent_stays_while_it_is_there(local):
    furnish(local, FILES)
    local.model.script(call("knowledge_search", query="x"), "Done.")
    local.client(agents=[{"id": "own", "knowledge": ["more"]}]).ask("Go", agent="own")
    local.command("index")
    assert indexed(local) == ["narwhal", "walrus"]
    shutil.rmtree(local.folder / "more")
    (local.folder / ".lampson/agents/clerk.agent.json").unlink()
    local.command("index")
    assert indexed(local) == []


def test_a_server_tidies_when_no_agent_has_knowledge_any_more(served):
    furnish(served, FILES)
    served.command("index")
    assert indexed(served) == ["walrus"]
    served.write("agents/clerk.agent.json", {})
    served.serve(str(served.write("app.py", HASTY_APP)))
    eventually(lambda: indexed(served) == [])


def test_in_a_cluster_another_machines_folder_stays_until_its_claim_runs_out(make_stage):
    stage = make_stage("postgres")
    for folder in ("more", "docs"):
        furnish(stage, FILES, knowledge=[folder])
        stage.command("index")
    assert indexed(stage) == ["narwhal", "walrus"]
    expired = "regexp_replace(content, '\"until\":[0-9.]+', '\"until\":1')"
    services.sql(stage.database_url, f"UPDATE records SET content = {expired}")
    stage.command("index")
    assert indexed(stage) == ["walrus"]
