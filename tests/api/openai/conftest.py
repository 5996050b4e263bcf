from contextlib import closing

import pytest

from llamphouse.testing import ScriptedModel
from tests.api.openai.rig import Rig


def echo(request):
    return f"Got: {request.text}"


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    with (
        ScriptedModel(respond=echo) as model,
        closing(Rig(tmp_path_factory.mktemp("openai"), model)) as rig,
    ):
        yield rig


@pytest.fixture
def rig(shared):
    yield shared
    assert not shared.model.pending
    assert not shared.model.violations


@pytest.fixture
def own_rig(tmp_path, model):
    """For a test that kills its server."""
    model.respond = echo
    with closing(Rig(tmp_path, model)) as rig:
        yield rig
