import pytest

from tests.engine.durability.rig import Rig


@pytest.fixture(params=["local", "builtin"])
def rig(request, make_stage):
    return make_stage(request.param, kind=Rig)
