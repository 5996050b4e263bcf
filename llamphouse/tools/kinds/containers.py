"""Lists, sets, tuples and mappings, and their abstract classes."""

import json
from collections import Counter, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any, get_args, get_origin

from llamphouse.tools.forms import (
    MAX_PROBLEMS,
    Form,
    Mismatch,
    Problem,
    Reading,
    construct,
    expected,
    json_types,
)
from llamphouse.wire.strict_json import Json

_ARRAYS: dict[type, Callable[[list[Any]], Any]] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    frozenset: frozenset,
    tuple: tuple,
    deque: deque,
}
_MAPPINGS: dict[type, Callable[[dict[Any, Any]], Any]] = {
    **dict.fromkeys((dict, abc.Mapping, abc.MutableMapping), dict),
    OrderedDict: OrderedDict,
    Counter: Counter,
    defaultdict: lambda items: defaultdict(None, items),
}
_KEY_PATTERNS = {
    "integer": "-?(0|[1-9][0-9]*)",
    "number": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?",
    "boolean": "true|false",
    "null": "null",
}


def container(hint: Any, compile: Callable[[Any], Form]) -> Form | None:
    cls, arguments = get_origin(hint) or hint, get_args(hint)
    if cls is tuple and ... not in arguments and getattr(hint, "__args__", None) is not None:
        if any(getattr(argument, "__unpacked__", False) for argument in arguments):
            return None
        return _fixed_tuple([compile(argument) for argument in arguments])
    if cls in _ARRAYS:
        return _array(_ARRAYS[cls], compile(arguments[0] if arguments else Any))
    if cls in _MAPPINGS:
        key, value = (*(arguments or (Any,)), int if cls is Counter else Any)[:2]
        return _mapping(_MAPPINGS[cls], compile(key), compile(value))
    return None


def _each(entries: Iterable[tuple[str | int, Form, Any]], reading: Reading) -> list[Any]:
    converted = []
    problems: list[Problem] = []
    for place, form, value in entries:
        try:
            converted.append(form.convert(value, reading))
        except Mismatch as mismatch:
            problems += mismatch.under(place)
            if len(problems) > MAX_PROBLEMS:
                break
    if problems:
        raise Mismatch(problems)
    return converted


def _array(make: Callable[[list[Any]], Any], item: Form) -> Form:
    def convert(value: Any, reading: Reading) -> Any:
        items = reading.unquoted(value)
        if not isinstance(items, list):
            raise expected("an array", value)
        return construct(make, _each(zip(range(len(items)), repeat(item), items), reading))

    unique = {"uniqueItems": True} if make in (set, frozenset) else {}
    return Form({"type": "array", "items": item.schema, **unique}, convert)


def _fixed_tuple(members: list[Form]) -> Form:
    size = len(members)

    def convert(value: Any, reading: Reading) -> Any:
        items = reading.unquoted(value)
        if not isinstance(items, list) or len(items) != size:
            raise expected(f"an array of {size}", value)
        return tuple(_each(zip(range(size), members, items, strict=True), reading))

    schemas = [member.schema for member in members]
    distinct = [schema for index, schema in enumerate(schemas) if schema not in schemas[:index]]
    # `items` is given even beside `prefixItems`, since some providers refuse an array without it.
    schema: Json = {"type": "array", "minItems": size, "maxItems": size}
    if len(distinct) > 1:
        return Form(schema | {"prefixItems": schemas, "items": {"anyOf": distinct}}, convert)
    return Form(schema | {"items": distinct[0] if distinct else {}}, convert)


def _mapping(make: Callable[[dict[Any, Any]], Any], key: Form, item: Form) -> Form:
    def convert_key(name: str, reading: Reading) -> Any:
        try:
            return key.convert(name, Reading())  # Keys have to be strings: that costs nothing.
        except Mismatch as mismatch:
            problems = mismatch.problems
            raise Mismatch([(at, ok, f"the key {got}") for at, ok, got in problems]) from None

    keys = Form({}, convert_key)

    def convert(value: Any, reading: Reading) -> Any:
        entries = reading.unquoted(value)
        if not isinstance(entries, dict):
            raise expected("an object", value)
        parts = _each(
            (part for at, each in entries.items() for part in ((at, keys, at), (at, item, each))),
            reading,
        )
        converted = construct(dict, zip(parts[::2], parts[1::2], strict=True))
        if len(converted) < len(entries):
            raise Mismatch([((), (), "two of the keys mean the same")])
        return make(converted)

    schema: Json = {"type": "object", "additionalProperties": item.schema or True}
    if key.schema not in ({}, {"type": "string"}):
        schema["propertyNames"] = _as_key(key.schema)
    return Form(schema, convert)


def _as_key(schema: Json) -> Json:
    """The same values as JSON's keys spell them."""
    if json_types(schema) & {"array", "object"} or "$ref" in schema:
        raise TypeError("a JSON object's keys cannot be arrays or objects; use a list of pairs")
    if "anyOf" in schema:
        return {"anyOf": [_as_key(member) for member in schema["anyOf"]]}
    if "enum" in schema:
        return {"enum": [v if isinstance(v, str) else json.dumps(v) for v in schema["enum"]]}
    if pattern := _KEY_PATTERNS.get(schema.get("type", "")):
        return {"pattern": f"^({pattern})$"}
    return schema
