"""Which JSON Schemas a provider can hold a model to."""

from collections.abc import Iterator
from typing import Any

from llamphouse.wire.strict_json import Json

CORE = {
    "type",
    "title",
    "description",
    "enum",
    "items",
    "anyOf",
    "properties",
    "required",
    "additionalProperties",
}


def subschemas(schema: Any) -> Iterator[Json]:
    """The schema and all inside it. `true`, which allows anything, is given as `{}`."""
    if not isinstance(schema, dict):
        yield {}
        return
    yield schema
    for key, value in schema.items():
        if key in ("properties", "$defs") and isinstance(value, dict):
            children = list(value.values())
        elif key in ("anyOf", "oneOf", "prefixItems") and isinstance(value, list):
            children = value
        elif key == "items" or (key == "additionalProperties" and value is not False):
            children = [value]
        else:
            continue
        for child in children:
            yield from subschemas(child)


def is_strict(schema: Json) -> bool:
    """Whether it lies within what every provider's constrained decoding accepts."""
    return all(map(_is_closed, subschemas(schema)))


def _is_closed(schema: Json) -> bool:
    if not schema.keys() <= CORE:
        return False
    if schema.get("type") == "object":
        properties, required = schema.get("properties"), schema.get("required")
        return (
            schema.get("additionalProperties") is False
            and isinstance(properties, dict)
            and isinstance(required, list)
            and all(name in required for name in properties)
        )
    if schema.get("type") == "array":
        return "items" in schema
    return isinstance(schema.get("type"), str) or "anyOf" in schema


def named_format(schema: Json) -> Json:
    """As both of OpenAI's APIs take it."""
    return {"name": "answer", "schema": schema, "strict": is_strict(schema)}
