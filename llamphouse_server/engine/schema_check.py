"""What is wrong with a value, by a JSON Schema that came from elsewhere.

`pattern` is not checked, as one expression could keep the whole server busy. Nor are `format`,
`not`, conditions and references to other documents; and `oneOf` is read as `anyOf`.
"""

import operator
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import unquote

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import KINDS
from llamphouse_server.store.interface import dump

MOST_PROBLEMS = 10
MOST_STEPS = 200_000
TYPES: dict[str, type] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": float,
    "array": list,
    "object": dict,
    "null": type(None),
}
_BOUNDS = (
    ("minimum", (int, float), operator.ge, "be at least {}"),
    ("maximum", (int, float), operator.le, "be at most {}"),
    ("exclusiveMinimum", (int, float), operator.gt, "be above {}"),
    ("exclusiveMaximum", (int, float), operator.lt, "be below {}"),
    ("minLength", (str,), operator.ge, "have at least {} characters"),
    ("maxLength", (str,), operator.le, "have at most {} characters"),
    ("minItems", (list,), operator.ge, "have at least {} items"),
    ("maxItems", (list,), operator.le, "have at most {} items"),
)


def problems(schema: Any, value: Any, root: Json | None = None) -> list[str]:
    """`root` is the document that `schema` is a part of."""
    try:
        return list(islice(_Walk(root or schema).problems(schema, value, ""), MOST_PROBLEMS))
    except RecursionError:
        return ["the schema is circular, or too intricate to check"]


def listed(schema: Json, key: str) -> list[Any]:
    value = schema.get(key)
    return value if isinstance(value, list) else [value] * isinstance(value, str)


class _Walk:
    def __init__(self, root: Any) -> None:
        self._root, self._steps = root, 0

    def problems(self, schema: Any, value: Any, path: str) -> Iterator[str]:
        self._spend(1)
        it = f"'{path}'" if path else "it"
        if schema is False:
            yield f"{it} is not allowed"
        if not isinstance(schema, dict):
            return
        kinds = [kind for name, kind in TYPES.items() if name in self._listed(schema, "type")]
        if kinds and not any(_is(kind, value) for kind in kinds):
            wanted = " or ".join(KINDS[kind] for kind in kinds)
            yield f"{it} must be {wanted}, not {KINDS[type(value)]}"
            return
        for choices in (self._listed(schema, "enum"), [schema.get("const")] * ("const" in schema)):
            if choices and not any(_equal(choice, value) for choice in choices):
                yield f"{it} must be one of {dump(choices)}"
        size = len(value) if isinstance(value, str | list) else value
        for key, measured, holds, words in _BOUNDS:
            bound: Any = schema.get(key)
            if type(bound) in (int, float) and type(value) in measured and not holds(size, bound):
                yield f"{it} must {words.format(bound)}"
        if isinstance(value, list):
            first = self._listed(schema, "prefixItems")
            for index, item in enumerate(value):
                inner = first[index] if index < len(first) else schema.get("items")
                yield from self.problems(inner, item, f"{path}[{index}]")
        elif isinstance(value, dict):
            yield from self._in_object(schema, value, f"{path}." * bool(path))
        yield from self._combined(schema, value, path)

    def _in_object(self, schema: Json, value: Json, below: str) -> Iterator[str]:
        known = given if isinstance(given := schema.get("properties"), dict) else {}
        others = None if "patternProperties" in schema else schema.get("additionalProperties")
        for name in self._listed(schema, "required"):
            if isinstance(name, str) and name not in value:
                yield f"'{below}{name}' is missing"
        for name, item in value.items():
            if others is False and name not in known:
                self._spend(len(known))
                yield f"'{below}{name}' is not one of its parameters: {', '.join(known)}"
            else:
                yield from self.problems(known.get(name, others), item, below + name)

    def _combined(self, schema: Json, value: Any, path: str) -> Iterator[str]:
        if "$ref" in schema:
            yield from self.problems(self._target(schema["$ref"]), value, path)
        for part in listed(schema, "allOf"):
            yield from self.problems(part, value, path)
        for key in ("anyOf", "oneOf"):
            misfits = []
            for option in listed(schema, key):
                if not (misfit := next(self.problems(option, value, path), None)):
                    break
                misfits.append(misfit)
            else:
                if misfits:
                    yield ", or ".join(dict.fromkeys(misfits))[:1000]

    def _target(self, reference: object) -> Any:
        document, *steps = unquote(str(reference)).split("/")
        self._spend(len(steps))
        found = self._root if document == "#" else None
        for step in steps:
            if isinstance(found, list):
                self._spend(len(found))
                found = {str(index): item for index, item in enumerate(found)}
            name = step.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if isinstance(found, dict) else None
        return found

    def _listed(self, schema: Json, key: str) -> list[Any]:
        self._spend(len(found := listed(schema, key)) // 10)
        return found

    def _spend(self, steps: int) -> None:
        """References can make a small schema stand for endless work."""
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise RecursionError


def _is(kind: type, value: object) -> bool:
    if kind is int and type(value) is float:
        return value.is_integer()
    return type(value) is kind or (kind is float and type(value) is int)


def _equal(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)
