import pytest

from tests.engine.durability.rig import Rig


@pytest.fixture(params=["local", "builtin"])
def rig(request, tmp_path, model):
    rig = Rig(request.param, tmp_path / "workspace", model)
    yield rig
    rig.close()
