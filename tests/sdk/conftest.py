from uuid import uuid4

import pytest

from llamphouse.testing import ScriptedModel
from tests.sdk.rig import Script
from tests.stage import Stage


@pytest.fixture(scope="module")
def shared(engine, tmp_path_factory):
    """One stage for a module's tests, of the kind that its `engine` fixture names."""
    with ScriptedModel() as model:
        stage = Stage(engine, tmp_path_factory.mktemp(engine) / "workspace", model)
        stage.env |= {"LLAMPHOUSE_MODEL_RETRIES": "1"}
        yield stage
        stage.close()


@pytest.fixture
def script(shared):
    yield Script(shared.model)
    violations = list(shared.model.violations)
    shared.model.violations.clear()
    assert not violations


@pytest.fixture
def thread():
    return uuid4().hex
