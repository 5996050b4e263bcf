import os

import pytest

from tests.tracing.collector import Collector


@pytest.fixture(autouse=True)
def no_collector_of_the_developers(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OTEL_", "TRACING_")):
            monkeypatch.delenv(name)


@pytest.fixture
def collector():
    started = Collector()
    yield started
    started.close()
