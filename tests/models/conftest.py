import pytest

from llamphouse.testing import ScriptedModel


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        yield scripted
