"""Pydantic's models and types, checked by their own rules with the Pydantic that the app loaded."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

from llamphouse.tools.forms import RESPELLED, Form, Mismatch, Problem, Reading, json_types, preview
from llamphouse.tools.kinds import scalars
from llamphouse.tools.kinds.objects import Field, with_default
from llamphouse.tools.shapes import Compiler
from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json

# Where schemas hold schemas. Elsewhere, as in a default, `title` and `$ref` are only data.
_ONE = ("items", "additionalProperties", "propertyNames", "not", "contains", "contentSchema")
_LISTED = ("anyOf", "oneOf", "allOf", "prefixItems")
_NAMED = ("properties", "patternProperties")
_LEFT_OUT = ("$defs", "$ref", "title", "discriminator")


def through_pydantic(hint: Any, compiler: Compiler) -> Form:
    try:
        pydantic = sys.modules["pydantic"]
        adapter = pydantic.TypeAdapter(hint)
        whole = adapter.json_schema()
    except Exception as error:
        raise TypeError(f"Pydantic gives no JSON Schema for {hint!r}: {error}") from error
    definitions = whole.get("$defs", {})

    def adopt(schema: Any) -> Any:
        """The same schema, with references inlined or moved to the compiler's `$defs`."""
        if not isinstance(schema, dict):
            return schema
        adopted: Json = {}
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            anything = scalars.FORMS[object].convert
            adopted |= compiler.named(
                (hint, name), name, lambda: Form(adopt(definitions[name]), anything)
            ).schema
        for keyword, value in schema.items():
            if keyword in _ONE:
                adopted[keyword] = adopt(value)
            elif keyword in _LISTED:
                adopted[keyword] = [adopt(member) for member in value]
            elif keyword in _NAMED:
                adopted[keyword] = {key: adopt(member) for key, member in value.items()}
            elif keyword not in _LEFT_OUT:
                adopted[keyword] = value
        return adopted

    root = definitions.get(whole.get("$ref", "").rpartition("/")[2], whole)
    structured = json_types(root) in ({"object"}, {"array"})

    def convert(value: Any, reading: Reading) -> Any:
        given = reading.unquoted(value) if structured else value
        source = strict_json.encode(given)  # As JSON, where a date is rightly a string.
        try:
            converted = adapter.validate_json(source, strict=True)
        except pydantic.ValidationError:
            reading.cost += RESPELLED
            try:
                converted = adapter.validate_json(source)
            except pydantic.ValidationError as error:
                raise Mismatch([_problem(each) for each in error.errors()]) from error
        if isinstance(given, dict) and "properties" in root:
            # A model may ignore unknown keys; in a union, one that knows them should win.
            reading.cost += RESPELLED * len(given.keys() - root["properties"].keys())
        return converted

    return Form(adopt(whole), convert)


def _problem(error: Any) -> Problem:
    found = "" if error["type"] == "missing" else f", got {preview(error['input'])}"
    return error["loc"], (), error["msg"] + found


def field_with_info(
    hint: Any, info: Any, note: str | None, compile: Callable[[Any], Form]
) -> Field:
    """`limit: int = Field(10, le=100)`, whose real default is inside the `Field`."""
    form = compile(Annotated[hint, info]).described(note)
    if info.is_required():
        return Field(form, required=True)
    if info.default_factory is None:
        form = with_default(form, info.default)
    return Field(form, required=False, supply=lambda: info.get_default(call_default_factory=True))
