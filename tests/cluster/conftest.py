from contextlib import ExitStack, closing

import pytest

from tests.app.conftest import folder as folder
from tests.cluster.rig import Cluster
from tests.engine.durability.conftest import till as till


@pytest.fixture
def make_cluster(tmp_path, model):
    """With no worker yet."""
    with ExitStack() as ends:
        yield lambda mode: ends.enter_context(
            closing(Cluster(mode, tmp_path / "workspace", model, with_worker=False))
        )


@pytest.fixture
def cluster(make_cluster):
    return make_cluster("postgres")
