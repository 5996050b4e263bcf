"""Answers are held to the caller's JSON Schema."""

import json

import jsonschema
import openai
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llamphouse_server.engine.schemas.schema_check import problems

NAMES, SMALL = st.sampled_from("ab"), st.integers(0, 2)
SCALARS = st.none() | st.booleans() | SMALL | st.sampled_from([0.5, 1.0, "", "a", "ab"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=5
)
TYPES = st.sampled_from(["string", "boolean", "integer", "number", "array", "object", "null"])
BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems"


def schemas_of(inner):
    several = st.lists(inner, min_size=1, max_size=2)
    keywords = {
        "type": TYPES | st.lists(TYPES, min_size=1, unique=True),
        "enum": st.lists(SCALARS, min_size=1),
        "const": SCALARS,
        "required": st.lists(NAMES, unique=True),
        "properties": st.dictionaries(NAMES, inner),
        **dict.fromkeys(("items", "additionalProperties"), inner),
        **dict.fromkeys(("prefixItems", "anyOf", "allOf"), several),
        **dict.fromkeys(BOUNDS.split(), SMALL),
    }
    pairs = st.one_of(st.tuples(st.just(key), values) for key, values in keywords.items())
    return st.lists(pairs, max_size=3).map(dict)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.recursive(st.booleans(), schemas_of, max_leaves=6), st.lists(VALUES, max_size=6))
def test_it_agrees_with_a_whole_validator(schema, values):
    for value in values:
        fits = jsonschema.Draft202012Validator(schema).is_valid(value)
        assert (not problems(schema, value)) == fits


def test_a_schema_cannot_stand_for_endless_work():
    doubling = {f"{n}": {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)}
    for schema in ({"$ref": "#"}, {"$ref": "#/$defs/0", "$defs": doubling}):
        assert "too intricate" in problems(schema, 1)[0]


class Line(pydantic.BaseModel):
    count: int = pydantic.Field(ge=1)


class Order(pydantic.BaseModel):
    lines: list[Line] | None


def parse_chat(client):
    asked = {"messages": [{"role": "user", "content": "Order."}], "response_format": Order}
    return client.chat.completions.parse(model="plain", **asked).choices[0].message.parsed


def parse_response(client):
    return client.responses.parse(model="plain", input="Order.", text_format=Order).output_parsed


@pytest.mark.parametrize("parse", [parse_chat, parse_response])
def test_a_wrong_field_is_asked_for_again(rig, parse):
    wrong, right = (json.dumps({"lines": [{"count": count}]}) for count in (0, 2))
    rig.model.script(wrong, f"```json\n{right}\n```")
    assert parse(rig.openai) == Order(lines=[Line(count=2)])
    assert "'lines[0].count' must be at least 1" in rig.model.requests[-1].text
    rig.model.script(wrong, wrong, "{}")
    with pytest.raises(openai.InternalServerError, match="'lines' is missing"):
        parse(rig.openai)
