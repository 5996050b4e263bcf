"""A schema is the caller's own, and reaches the provider unchecked."""

import json
from itertools import product

import pytest

from llamphouse_server.models.calling import dialect_of
from llamphouse_server.models.interface import Prompt
from tests.fuzz.odd import ODD, places, replaced
from tests.models.harness import STRICT, TOOLS, Caller, user
from tests.models.wires import CHECKS

SCHEMA = STRICT | {"anyOf": [{"type": "array", "items": {"type": "string"}}]}


@pytest.mark.parametrize("kind", CHECKS)
def test_any_schema_can_be_sent(server, kind):
    dialect = dialect_of(Caller(server, kind).model)
    for change in product(list(places(SCHEMA))[1:], ODD):
        schema = replaced(SCHEMA, *change)
        for use in ({"output": schema}, {"tools": [TOOLS[0]._replace(parameters=schema)]}):
            assert "Hello" in str(json.loads(dialect.body(Prompt("", [user()], **use))))


@pytest.mark.parametrize("required", [True, 1, "product", [[]], [None]])
def test_a_prompted_tool_may_have_a_malformed_required(server, required):
    caller = Caller(server, entry={"toolCalls": "prompt"})
    tool = TOOLS[0]._replace(parameters=STRICT | {"required": required})
    assert caller.ask("Fine.", tools=[tool]).text == "Fine."
    assert '{"name": "stock", "arguments": {}}' in server.requests[0].system


def test_parameters_with_no_type_are_called_an_object(server):
    dialect = dialect_of(Caller(server, "anthropic").model)
    tool = TOOLS[0]._replace(parameters={"properties": {}})
    [sent] = json.loads(dialect.body(Prompt("", [user()], [tool])))["tools"]
    assert sent["input_schema"] == {"type": "object", "properties": {}}
