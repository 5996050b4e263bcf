import pytest

from llamphouse import LampsonError


def test_a_number_too_large_for_json_is_refused_by_its_file(local):
    local.write("agents/shop.agent.json", '{"temperature": 1e999}')
    with pytest.raises(LampsonError, match=r"shop\.agent\.json.*1e999 is not a finite number"):
        local.client().ask("Hi", agent="shop")
