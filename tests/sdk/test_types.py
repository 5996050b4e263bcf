from pydantic import TypeAdapter

from llamphouse import Approval, Event, Result, tool
from llamphouse.tools.toolbox import Toolbox


def test_pydantic_takes_the_types_so_that_a_route_can_return_them(local):
    local.model.script("Hello!")
    events = list(local.client().stream("Hi"))
    assert TypeAdapter(list[Event]).validate_python(events) == events
    assert TypeAdapter(Result).validate_python(events[-1]["data"]) == events[-1]["data"]


def test_as_a_tools_parameter_one_keeps_its_keys():
    @tool
    def review(approval: Approval) -> None: ...

    (declared,) = Toolbox([review]).declarations
    assert "expires_at" in declared["parameters"]["properties"]["approval"]["required"]
