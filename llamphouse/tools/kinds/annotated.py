"""`Annotated`: notes become the description, and constraints are both shown and enforced."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

from llamphouse.tools.forms import Form, Reading, expected, json_types
from llamphouse.tools.hints import Scope
from llamphouse.tools.kinds.pydantic_types import through_pydantic
from llamphouse.tools.results import to_json
from llamphouse.tools.shapes import Compiler
from llamphouse.wire.strict_json import Json

Test = Callable[[Any, Any], Any]


def _is_multiple(value: Any, step: Any) -> bool:
    from fractions import Fraction

    if isinstance(value, float) or isinstance(step, float):  # As written, 0.3 is three times 0.1.
        value, step = Fraction(str(value)), Fraction(str(step))
    return not value % step


# By class of annotated-types: the attribute with the limit, the test, its wording, its keyword.
_BOUNDS: dict[str, tuple[str, Test, str, str]] = {
    "Gt": ("gt", operator.gt, "more than", "exclusiveMinimum"),
    "Ge": ("ge", operator.ge, "at least", "minimum"),
    "Lt": ("lt", operator.lt, "less than", "exclusiveMaximum"),
    "Le": ("le", operator.le, "at most", "maximum"),
    "MultipleOf": ("multiple_of", _is_multiple, "a multiple of", "multipleOf"),
}
_LENGTHS: dict[str, tuple[str, Test, str, str]] = {
    "MinLen": ("min_length", operator.ge, "a length of at least", "min"),
    "MaxLen": ("max_length", operator.le, "a length of at most", "max"),
}
_COUNTED = {"string": "Length", "array": "Items", "object": "Properties"}


def annotated(hint: Any, metadata: tuple[Any, ...], compiler: Compiler, scope: Scope) -> Form:
    items = list(_flattened(metadata))
    if any(_needs_pydantic(item) for item in items):
        whole: Any = Annotated
        form = through_pydantic(whole[(scope.resolve(hint), *metadata)], compiler)
    else:
        form = compiler.compile(hint, scope)
        for item in items:
            if _package(item) == "annotated_types":
                form = _constrained(form, item)
    for item in items:
        form = form.described(item if isinstance(item, str) else getattr(item, "documentation", ""))
    return form


def _package(item: object) -> str:
    return type(item).__module__.partition(".")[0]


def _flattened(metadata: Iterable[Any]) -> Iterator[Any]:
    for item in metadata:
        if any(base.__name__ == "FieldInfo" for base in type(item).__mro__):
            yield from _flattened([*item.metadata, item.description])
        elif getattr(item, "__is_annotated_types_grouped_metadata__", False):
            yield from _flattened(item)
        else:
            yield item


def _needs_pydantic(item: object) -> bool:
    """Patterns, validators and the like mean what Pydantic makes of them."""
    return _package(item) == "pydantic" or hasattr(item, "__get_pydantic_core_schema__")


def _constrained(form: Form, item: Any) -> Form:
    kind, types = type(item).__name__, json_types(form.schema)
    if kind in _BOUNDS:
        attribute, test, wording, keyword = _BOUNDS[kind]
        limit = getattr(item, attribute)
        shown = to_json(limit)
        numeric = type(shown) in (int, float) and types & {"integer", "number"}
        keywords = {keyword: shown} if numeric else {}
        return _checked(form, lambda value: test(value, limit), f"{wording} {shown}", keywords)
    if kind in _LENGTHS:
        attribute, test, wording, prefix = _LENGTHS[kind]
        limit = getattr(item, attribute)
        keywords = {prefix + noun: limit for name, noun in _COUNTED.items() if name in types}
        if types and not keywords:
            raise TypeError(f"{item!r} is on a type that has no length")
        return _checked(form, lambda value: test(len(value), limit), f"{wording} {limit}", keywords)
    if kind == "Predicate":
        name = getattr(item.func, "__name__", "<lambda>")
        wording = "the app's own check" if name == "<lambda>" else name
        return _checked(form, item.func, f"a value that passes {wording}", {})
    if kind == "Timezone" and item.tz in (None, ...):
        aware = item.tz is ...
        wording = f"a time {'with' if aware else 'without'} a UTC offset"
        return _checked(form, lambda value: (value.tzinfo is not None) == aware, wording, {})
    if kind == "Unit":
        return form.described(f"in {item.unit}")
    if hasattr(item, "documentation"):
        return form
    raise TypeError(f"the constraint {item!r} cannot be enforced; use a Predicate")


def _checked(form: Form, passes: Callable[[Any], Any], allowed: str, keywords: Json) -> Form:
    def convert(value: Any, reading: Reading) -> Any:
        converted = form.convert(value, reading)
        try:
            if converted is None or passes(converted):
                return converted
        except (TypeError, ValueError, ArithmeticError) as error:
            # Such as a time with no offset, held against a limit that has one.
            raise expected(f"{allowed} ({error})", value) from error
        raise expected(allowed, value)

    if keywords and not keywords.keys() & form.schema.keys():
        return Form(form.schema | keywords, convert)
    return Form(form.schema, convert).described(allowed)
