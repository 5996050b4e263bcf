import pytest

from llamphouse import LampsonError


def test_too_much_of_done_sequences_is_refused_before_any_is_compiled(served):
    agent = {"id": "a", "done_sequences": ["C[(]", *["C[a|b]"] * 2000]}
    with pytest.raises(LampsonError, match="at most 10,000 characters"):
        served.client(agents=[agent]).agents()
