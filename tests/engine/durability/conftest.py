from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.engine.durability.rig import Rig
from tests.engine.durability.till import Till
from tests.stage import MODES


@pytest.fixture
def make_rig(tmp_path, model):
    rigs = []

    def make(mode):
        rigs.append(Rig(mode, tmp_path / mode, model))
        return rigs[-1]

    yield make
    for each in rigs:
        each.close()


@pytest.fixture(params=MODES[:2])
def rig(request, make_rig):
    return make_rig(request.param)


@pytest.fixture
def till():
    made = Till()
    yield made
    made.release.set()


@pytest.fixture
def later():
    """`later(function, …)` calls it on another thread, and gives its future."""
    pool = ThreadPoolExecutor(16)
    yield pool.submit
    pool.shutdown(wait=False)
