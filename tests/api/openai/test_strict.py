from llamphouse.testing import call
from tests.api.openai.test_responses import TOOLS, create


def test_a_strict_function_whose_schema_cannot_be_checked_is_still_called(rig):
    schema = {"type": "object", "properties": {"city": {"$ref": "#city"}}}
    rig.model.script(call("weather", city="Oslo"))
    made = create(rig, tools=[TOOLS[0] | {"parameters": schema, "strict": True}])
    assert made.output[0].type == "function_call"
