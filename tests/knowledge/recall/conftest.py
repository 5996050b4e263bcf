import pytest

from llamphouse.testing import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel(default="Noted.") as scripted:
        yield scripted


@pytest.fixture(params=["local", "postgres"])
def stage(request, make_stage):
    stage = make_stage(request.param)
    tools = ["search_conversations", "conversation_read"]
    stage.write("agents/keeper.agent.json", {"tools": tools})
    stage.write("agents/boss.agent.json", {"delegates": ["keeper"]})
    stage.write("agents/friend.agent.json", {"instructions": "Be kind.", "digest": True})
    return stage
