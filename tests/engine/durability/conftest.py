from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.engine.durability.rig import Rig
from tests.engine.durability.till import Till
from tests.stage import MODES


@pytest.fixture
def make_rig(make_stage):
    return lambda mode: make_stage(mode, mode, Rig)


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
