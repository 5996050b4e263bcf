import pytest

from tests.api.native.calling import obey


@pytest.fixture(autouse=True)
def obedient_model(model):
    model.respond = obey


@pytest.fixture(params=["builtin", "uvicorn"])
def either(request, make_stage):
    """On each of the two HTTP servers."""
    return make_stage(request.param)
