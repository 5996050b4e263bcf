from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def stage(make_stage, model):
    model.default = "ok"
    return make_stage("postgres")


@pytest.fixture
def pool():
    with ThreadPoolExecutor(16) as threads:
        yield threads
