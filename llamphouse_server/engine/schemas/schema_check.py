"""What is wrong with a value, by a JSON Schema that came from elsewhere.

`unevaluatedItems`, `unevaluatedProperties` and `$dynamicRef` are not checked, nor is a pattern that
cannot be read.
"""

import operator
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any
from urllib.parse import unquote

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import KINDS
from llamphouse_server.engine.schemas import formats, patterns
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


class Uncheckable(Exception):
    """Its text completes "the schema …"."""


def _is_multiple(number: float, of: float) -> bool:
    """By their digits, since as floats 0.3 is no multiple of 0.1."""
    return not of or not Fraction(str(number)) % Fraction(str(of))


_BOUNDS = (
    ("multipleOf", (int, float), _is_multiple, "be a multiple of {}"),
    ("minimum", (int, float), operator.ge, "be at least {}"),
    ("maximum", (int, float), operator.le, "be at most {}"),
    ("exclusiveMinimum", (int, float), operator.gt, "be above {}"),
    ("exclusiveMaximum", (int, float), operator.lt, "be below {}"),
    ("minLength", (str,), operator.ge, "have at least {} characters"),
    ("maxLength", (str,), operator.le, "have at most {} characters"),
    ("minItems", (list,), operator.ge, "have at least {} items"),
    ("maxItems", (list,), operator.le, "have at most {} items"),
    ("minProperties", (dict,), operator.ge, "have at least {} properties"),
    ("maxProperties", (dict,), operator.le, "have at most {} properties"),
)


def problems(schema: Any, value: Any) -> list[str]:
    """No value passes a schema that cannot be checked."""
    try:
        return misfits(schema, value)
    except Uncheckable as why:
        return [f"the schema {why}"]


def misfits(schema: Any, value: Any, root: Json | None = None) -> list[str]:
    """`root` is the document that `schema` is a part of. Raises Uncheckable."""
    walk = _Walk(root or schema)
    try:
        found = list(islice(walk.problems(schema, value, ""), MOST_PROBLEMS))
    except RecursionError:
        raise Uncheckable("is circular, or too intricate to check") from None
    if walk.dangling:
        raise Uncheckable(f"refers to {walk.dangling[0][:200]}, which is no path within it")
    return found


def listed(schema: Json, key: str) -> list[Any]:
    value = schema.get(key)
    return value if isinstance(value, list) else [value] * isinstance(value, str)


class _Walk:
    def __init__(self, root: Any) -> None:
        self._root, self._steps = root, 0
        self._patterns: set[str] = set()
        # False once a pattern is passed over. Then a seeming fit must not count against a value.
        self._is_sure = True
        self.dangling: list[str] = []

    def problems(self, schema: Any, value: Any, path: str) -> Iterator[str]:
        self._spend(1)
        if schema is False:
            yield f"{_named(path)} is not allowed"
        if not isinstance(schema, dict):
            return
        kinds = [kind for name, kind in TYPES.items() if name in self._listed(schema, "type")]
        if kinds and not any(_is(kind, value) for kind in kinds):
            wanted = " or ".join(KINDS[kind] for kind in kinds)
            yield f"{_named(path)} must be {wanted}, not {KINDS[type(value)]}"
            return
        for demand in self._demands(schema, value):
            yield f"{_named(path)} must {demand}"
        if isinstance(value, list):
            first = self._listed(schema, "prefixItems")
            for index, item in enumerate(value):
                inner = first[index] if index < len(first) else schema.get("items")
                yield from self.problems(inner, item, f"{path}[{index}]")
        elif isinstance(value, dict):
            yield from self._in_object(schema, value, path)
        yield from self._combined(schema, value, path)

    def _fits(self, schema: Any, value: Any) -> bool:
        return not any(self.problems(schema, value, ""))

    def _demands(self, schema: Json, value: Any) -> Iterator[str]:
        """Those that the value as a whole does not meet."""
        for choices in (self._listed(schema, "enum"), [schema.get("const")] * ("const" in schema)):
            if choices and self._identity(value) not in map(self._identity, choices):
                yield f"be one of {dump(choices)}"
        size = len(value) if isinstance(value, str | list | dict) else value
        for key, measured, holds, words in _BOUNDS:
            bound: Any = schema.get(key)
            if type(bound) in (int, float) and type(value) in measured and not holds(size, bound):
                yield words.format(bound)
        if isinstance(value, str):
            pattern = schema.get("pattern")
            if isinstance(pattern, str) and self._has(pattern, value) is False:
                yield f"match the regular expression {pattern}"
            if isinstance(format := schema.get("format"), str):
                self._spend(len(value) // 100)
                yield from filter(None, [formats.misfit(format, value)])
        elif isinstance(value, list):
            if schema.get("uniqueItems") and len(set(map(self._identity, value))) < size:
                yield "have no item twice"
            if "contains" in schema:
                count = sum(self._fits(schema["contains"], item) for item in value)
                most = schema.get("maxContains") if self._is_sure else None
                bounds = {"minimum": schema.get("minContains", 1), "maximum": most}
                for demand in self._demands(bounds, count):
                    yield f"have items that fit 'contains', and their number must {demand}"
        if "not" in schema and self._fits(schema["not"], value) and self._is_sure:
            yield f"not fit {dump(schema['not'])[:200]}"

    def _in_object(self, schema: Json, value: Json, path: str) -> Iterator[str]:
        known, others = self._table(schema, "properties"), schema.get("additionalProperties")
        by_pattern, below = self._table(schema, "patternProperties"), f"{path}." * bool(path)
        for name in self._listed(schema, "required"):
            if isinstance(name, str) and name not in value:
                yield f"'{below}{name}' is missing"
        for key in ("dependentRequired", "dependentSchemas"):
            for name, then in self._table(schema, key).items():
                if name in value:
                    inner = {"required": then} if isinstance(then, list) else then
                    yield from self.problems(inner, value, path)
        for name, item in value.items():
            if "propertyNames" in schema:
                for problem in self.problems(schema["propertyNames"], name, ""):
                    yield f"the name '{below}{name}' is wrong: {problem}"
            judged = [(self._has(pattern, name), each) for pattern, each in by_pattern.items()]
            inners = [each if fits else True for fits, each in judged if fits is not False]
            inners += [known[name]] if name in known else []
            if others is False and not inners:
                self._spend(len(known))
                yield f"'{below}{name}' is not one of its parameters: {', '.join(known)}"
                continue
            for inner in inners or [others]:
                yield from self.problems(inner, item, below + name)

    def _combined(self, schema: Json, value: Any, path: str) -> Iterator[str]:
        if "$ref" in schema:
            yield from self.problems(self._target(schema["$ref"]), value, path)
        for part in listed(schema, "allOf"):
            yield from self.problems(part, value, path)
        if "if" in schema:
            branch = "then" if self._fits(schema["if"], value) else "else"
            yield from self.problems(schema.get(branch) if self._is_sure else True, value, path)
        for key, enough in (("anyOf", 1), ("oneOf", 2)):
            failures, fits = [], 0
            for option in listed(schema, key):
                if misfit := next(self.problems(option, value, path), None):
                    failures.append(misfit)
                elif (fits := fits + 1) == enough:
                    break
            if fits > 1 and self._is_sure:
                yield f"{_named(path)} must fit only one of the choices in 'oneOf'"
            elif failures and not fits:
                yield ", or ".join(dict.fromkeys(failures))[:1000]

    def _has(self, pattern: str, text: str) -> bool | None:
        if pattern not in self._patterns:
            self._patterns.add(pattern)
            self._spend(patterns.weight(pattern))
        found = patterns.found(pattern, text, self._spend)
        self._is_sure &= found is not None
        return found

    def _identity(self, value: Any) -> object:
        """Equal for the values that JSON holds equal: 1 and 1.0, but not 1 and true."""
        if not isinstance(value, list | dict):
            return isinstance(value, bool), value
        self._spend(1 + len(value) // 10)
        if isinstance(value, list):
            return tuple(map(self._identity, value))
        return frozenset((name, self._identity(item)) for name, item in value.items())

    def _table(self, schema: Json, key: str) -> Json:
        table = given if isinstance(given := schema.get(key), dict) else {}
        self._spend(len(table) // 100)
        return table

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
        if found is None:
            self.dangling.append(str(reference))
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


def _named(path: str) -> str:
    return f"'{path}'" if path else "it"
