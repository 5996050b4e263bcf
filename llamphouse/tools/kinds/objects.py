"""An object with named fields: a tool's arguments, or the inside of a record."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from llamphouse.tools.forms import RESPELLED, Form, Mismatch, Problem, Reading, expected
from llamphouse.tools.results import to_json
from llamphouse.wire.strict_json import Json

NO_DEFAULT: Any = object()


class Field:
    """`supply` makes the value of an omitted field, where the function or class would not."""

    __slots__ = ("form", "required", "supply")

    def __init__(
        self, form: Form, *, required: bool, supply: Callable[[], Any] | None = None
    ) -> None:
        self.form = form
        self.required = required
        self.supply = supply


def field_of(hint: Any, default: Any, note: str | None, compile: Callable[[Any], Form]) -> Field:
    if any(base.__name__ == "FieldInfo" for base in type(default).__mro__):
        from llamphouse.tools.kinds.pydantic_types import field_with_info

        return field_with_info(hint, default, note, compile)
    form = with_default(compile(hint).described(note), default)
    return Field(form, required=default is NO_DEFAULT)


def with_default(form: Form, default: Any) -> Form:
    """Show a default only if sending it would mean the same, which rules out sentinels."""
    if default is not NO_DEFAULT and not isinstance(default, Iterator):
        with suppress(Exception):
            shown = to_json(default)
            if form.convert(shown, Reading()) == default:
                return Form(form.schema | {"default": shown}, form.convert)
    return form


def object_of(fields: dict[str, Field], dropped: str | None = None) -> Form:
    """Converts to a dict of the fields. The key `dropped` is passed over without complaint."""
    unknown = f"unknown name; use only {', '.join(fields)}" if fields else "no names are allowed"

    def convert(value: Any, reading: Reading) -> dict[str, Any]:
        given = reading.unquoted(value)
        if not isinstance(given, dict):
            raise expected("an object", value)
        converted = {}
        problems: list[Problem] = []
        for name, field in fields.items():
            if name in given:
                try:
                    converted[name] = field.form.convert(given[name], reading)
                    continue
                except Mismatch as mismatch:
                    if field.required or given[name] is not None:
                        problems += mismatch.under(name)
                        continue
                    reading.cost += RESPELLED  # Models write null for "leave it out".
            if field.required:
                problems.append(((name,), (), "required, but missing"))
            elif field.supply:
                converted[name] = field.supply()
        problems += [((key,), (), unknown) for key in given if key not in fields and key != dropped]
        if problems:
            raise Mismatch(problems)
        return converted

    schema: Json = {
        "type": "object",
        "properties": {name: field.form.schema for name, field in fields.items()},
        "required": [name for name, field in fields.items() if field.required],
        "additionalProperties": False,
    }
    return Form(schema, convert)
