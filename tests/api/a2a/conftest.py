import os
import sys

import pytest

from tests.api.a2a.calling import Rest
from tests.api.native.calling import obey
from tests.stage import ROOT, Server

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"


@pytest.fixture(autouse=True)
def obedient_model(model):
    model.respond = obey


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """The server of the Python agent, with no keys."""
    folder = tmp_path_factory.mktemp("office")
    argv = [sys.executable, "-m", "tests.api.a2a.agents", str(folder)]
    server = Server(argv, os.environ | {"PYTHONPATH": str(ROOT)}, folder / "log")
    yield server
    server.kill()
    assert "Traceback" not in server.output


@pytest.fixture
def clerk(office):
    return Rest(office.port)
