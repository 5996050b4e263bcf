"""Classes with named fields: dataclasses, TypedDicts and named tuples."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, get_args, get_origin

from llamphouse.tools import docstrings
from llamphouse.tools.forms import RESPELLED, Form, Reading, construct
from llamphouse.tools.hints import Scope, annotations_of, is_typing
from llamphouse.tools.kinds.objects import NO_DEFAULT, field_of, object_of
from llamphouse.tools.shapes import QUALIFIERS, Compiler


def is_record(cls: type) -> bool:
    return hasattr(cls, "__dataclass_fields__") or _is_typed_dict(cls) or _is_named_tuple(cls)


def _is_typed_dict(cls: type) -> bool:
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def _is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def record(hint: Any, compiler: Compiler, outer: Scope) -> Form:
    cls = get_origin(hint) or hint
    written = annotations_in(hint, outer)
    doc = vars(cls).get("__doc__") or ""
    # Dataclasses and named tuples that have no docstring are given their signature as one.
    description, notes = docstrings.parse("" if doc.startswith(f"{cls.__name__}(") else doc)
    fields = {}
    for name, default, required in _declared(cls):
        annotation, scope = written.get(name, (Any, outer))
        try:
            member = scope.resolve(annotation)
            if type(member).__name__ == "InitVar":
                member = member.type
            field = field_of(
                member, default, notes.get(name), partial(compiler.compile, scope=scope)
            )
        except TypeError as error:
            raise TypeError(f"field {name!r} of {cls.__name__}: {error}") from error
        if required is not None:
            field.required = _marked_required(member, required)
        fields[name] = field
    inside = object_of(fields)
    takes_array = _is_named_tuple(cls)

    def convert(value: Any, reading: Reading) -> Any:
        if takes_array and isinstance(value, list) and len(value) <= len(fields):
            reading.cost += RESPELLED
            value = dict(zip(fields, value, strict=False))
        return construct(cls, **inside.convert(value, reading))

    return Form(inside.schema, convert).described(description)


def _declared(cls: Any) -> Iterator[tuple[str, Any, bool | None]]:
    """Each field's name and default, and whether it is required if the default does not tell."""
    if _is_typed_dict(cls):
        for name in annotations_of(cls):
            yield name, NO_DEFAULT, name in cls.__required_keys__
    elif _is_named_tuple(cls):
        for name in cls._fields:
            yield name, cls._field_defaults.get(name, NO_DEFAULT), None
    else:
        dataclasses = sys.modules["dataclasses"]
        for field in cls.__dataclass_fields__.values():
            if not field.init or field._field_type is dataclasses._FIELD_CLASSVAR:
                continue
            default = NO_DEFAULT if field.default is dataclasses.MISSING else field.default
            yield (
                field.name,
                default,
                None if field.default_factory is dataclasses.MISSING else False,
            )


def annotations_in(hint: Any, outer: Scope) -> dict[str, tuple[Any, Scope]]:
    """Each annotation, inherited ones too, with the scope of the class that wrote it."""
    cls, scope = get_origin(hint) or hint, outer.enter(hint)
    written: dict[str, tuple[Any, Scope]] = {}
    for base in reversed(vars(cls).get("__orig_bases__", cls.__bases__)):
        if isinstance(get_origin(base) or base, type):
            written |= annotations_in(base, scope)
    for name, annotation in annotations_of(cls).items():
        # A TypedDict repeats the annotations of its bases as its own.
        if not (_is_typed_dict(cls) and name in written and written[name][0] == annotation):
            written[name] = (annotation, scope)
    return written


def _marked_required(hint: Any, otherwise: bool) -> bool:
    """A TypedDict cannot see Required and NotRequired when its annotations are strings."""
    while (origin := get_origin(hint)) is Annotated or is_typing(origin, *QUALIFIERS):
        if is_typing(origin, "Required", "NotRequired"):
            return is_typing(origin, "Required")
        hint = get_args(hint)[0]
    return otherwise
