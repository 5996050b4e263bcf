"""One server for all the tests that need no other, with a strict client."""

import pytest

from llamphouse.testing import ScriptedModel
from tests.api.assistants.client import connect
from tests.stage import Stage


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    with ScriptedModel(default="OK.") as model:
        stage = Stage("builtin", tmp_path_factory.mktemp("assistants") / "workspace", model)
        stage.write("agents/poet.agent.json", {"instructions": "Rhyme.", "temperature": 0.5})
        stage.write("agents/desk.agent.json", {"handover": ["poet"]})
        stage.write("agents/boss.agent.json", {"delegates": ["poet"]})
        stage.serve()
        yield stage
        stage.close()


@pytest.fixture
def llm(shared):
    shared.model.requests.clear()
    yield shared.model
    assert not shared.model.pending


@pytest.fixture
def beta(shared, llm):
    with connect(shared.server.url + "/v1") as client:
        yield client.beta
