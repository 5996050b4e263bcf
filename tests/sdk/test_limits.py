import json

import pytest

from llamphouse import LampsonError


def test_json_depth_holds_in_both_modes(stage, model):
    stage.write("config.json", {"limits": {"json_depth": 20}})
    model.default, lampson = "Fine.", stage.client()
    shallow, deep = (json.loads('{"a":' * depth + "1" + "}" * depth) for depth in (10, 30))
    with pytest.raises(LampsonError, match="limit of 20 levels") as refusal:
        lampson.ask("Hi", meta=deep)
    assert refusal.value.status == 400
    assert lampson.ask("Hi", meta=shallow)["text"] == "Fine."
