"""A sample of `tests.fuzz.faces`: no odd value gives a crash, a hang or a broken thread."""

import pytest

from tests.fuzz import faces


@pytest.fixture(scope="module")
def api():
    with faces.target() as serving:
        yield serving


@pytest.mark.parametrize("face", faces.FACES)
def test_odd_values_are_taken_or_refused(api, face):
    assert list(faces.faults(api, face, most=40)) == []
