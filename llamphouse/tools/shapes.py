"""From a type hint to a JSON Schema, and from JSON back to a value of that type."""

import re
from collections.abc import Callable
from enum import Enum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    NewType,
    TypeVar,
    Union,
    get_args,
    get_origin,
    is_typeddict,
)

from llamphouse.tools.forms import Form, Mismatch, Reading, complaint
from llamphouse.tools.hints import Scope, is_alias, is_typing
from llamphouse.tools.kinds import scalars
from llamphouse.wire.strict_json import Json

__all__ = ["Compiler", "Mismatch", "Shape"]

QUALIFIERS = ("Required", "NotRequired", "ReadOnly", "Final")


class Shape:
    """A hint's finite JSON Schema and its conversion. A hint that has none is a TypeError."""

    def __init__(self, hint: Any, compiler: "Compiler | None" = None) -> None:
        compiler = compiler or Compiler()
        form = compiler.compile(hint, Scope(None, {}))
        self._convert = form.convert
        self.schema: Json = compiler.standalone(form.schema)

    def convert(self, value: Any) -> Any:
        """The annotated type's value for this JSON value. Raises Mismatch."""
        try:
            return self._convert(value, Reading())
        except RecursionError:
            raise complaint("the value is nested too deeply") from None


class Compiler:
    """Picks each hint's kind, and gathers the `$defs` of one schema."""

    def __init__(self) -> None:
        self._definitions: Json = {}
        # Lists, since a hint need not be hashable.
        self._open: list[tuple[Any, Form]] = []
        self._recursive: list[tuple[Any, Form]] = []

    def standalone(self, schema: Json) -> Json:
        if not self._definitions:
            return dict(schema)
        root = dict(schema)
        if "$ref" in root:  # Providers want to see the type at the top.
            root = self._definitions[root.pop("$ref").rpartition("/")[2]] | root
        return root | {"$defs": self._definitions}

    def named(self, key: Any, name: str, build: Callable[[], Form]) -> Form:
        """Build something that may contain itself. Only if it does is it put in `$defs`."""
        for known, reference in self._recursive + self._open:
            if known == key:
                if not reference.schema:
                    reference.schema["$ref"] = f"#/$defs/{self._reserve(name)}"
                    self._recursive.append((key, reference))
                return reference
        if len(self._open) > 40:
            raise TypeError(f"{name} grows without end, so it has no finite schema")
        reference = Form({}, lambda value, reading: form.convert(value, reading))
        self._open.append((key, reference))
        form: Form = build()
        self._open.pop()
        if not reference.schema:
            return form
        self._definitions[reference.schema["$ref"].rpartition("/")[2]] = form.schema
        return reference

    def _reserve(self, name: str) -> str:
        name = stem = re.sub(r"[^A-Za-z0-9_]+", "_", name)
        number = 1
        while name in self._definitions:
            number += 1
            name = f"{stem}{number}"
        self._definitions[name] = {}
        return name

    def compile(self, hint: Any, scope: Scope) -> Form:
        """Each kind's module is imported only when a hint needs it."""
        if isinstance(hint, Form):
            return hint
        if isinstance(hint, str | ForwardRef):
            meant = scope.resolve(hint)
            if isinstance(get_origin(meant) or meant, type) and not get_args(meant):
                return self.compile(meant, scope)
            name = hint if isinstance(hint, str) else hint.__forward_arg__
            return self.named([meant], name, lambda: self.compile(meant, scope))
        if hint is None:
            hint = NoneType
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if isinstance(hint, type) and hint in scalars.FORMS:
            return scalars.FORMS[hint]
        if is_typing(hint, "Any"):
            return scalars.FORMS[object]
        if is_typing(hint, "LiteralString"):
            return scalars.FORMS[str]
        if isinstance(hint, NewType):
            return self.compile(hint.__supertype__, scope)
        if isinstance(hint, TypeVar):
            limits: Any = hint.__constraints__ or (hint.__bound__ or Any,)
            return self.compile(Union[limits], scope.enter(hint))  # noqa: UP007
        if is_alias(origin):
            inner = scope.enter(hint)
            return self.named(
                hint, origin.__name__, lambda: self.compile(inner.resolve(origin.__value__), inner)
            )
        if arguments and is_typing(origin, *QUALIFIERS):
            return self.compile(arguments[0], scope)
        if arguments and origin is Annotated:
            from llamphouse.tools.kinds.annotated import annotated

            return annotated(arguments[0], arguments[1:], self, scope)
        if arguments and (origin is Union or origin is UnionType):
            from llamphouse.tools.kinds.choices import union

            return union([self.compile(member, scope) for member in arguments])
        if arguments and is_typing(origin, "Literal"):
            from llamphouse.tools.kinds.choices import one_of

            return one_of(arguments)
        if isinstance(origin, type) and (form := self._compile_class(hint, origin, scope)):
            return form
        raise TypeError(
            f"{hint.__qualname__ if isinstance(hint, type) else repr(hint)} has no JSON Schema; "
            "use JSON's own types, a dataclass, a TypedDict or a Pydantic model"
        )

    def _compile_class(self, hint: Any, cls: type, scope: Scope) -> Form | None:
        hooked = hasattr(cls, "__get_pydantic_core_schema__") and not is_typeddict(cls)
        if hooked or "__pydantic_validator__" in vars(cls):
            from llamphouse.tools.kinds.pydantic_types import through_pydantic

            return through_pydantic(hint, self)
        if issubclass(cls, Enum):
            from llamphouse.tools.kinds.choices import one_of

            return one_of(tuple(cls))
        from llamphouse.tools.kinds import containers, records, textual

        if records.is_record(cls):
            return self.named(hint, cls.__name__, lambda: records.record(hint, self, scope))
        return (
            containers.container(hint, lambda member: self.compile(member, scope))
            or textual.written_as_text(cls)
            or scalars.subclass(cls)
        )
