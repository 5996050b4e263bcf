import pytest

from tests.app.programs import Folder


@pytest.fixture
def folder(tmp_path, model):
    """A user's folder, for programs and the processes that run them."""
    made = Folder(tmp_path, model)
    yield made
    made.close()
