"""A tool written as a class: its fields are the parameters, and `handle` runs the call."""

import json
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from types import MemberDescriptorType
from typing import Any, get_origin

from llamphouse.tools.definition import Tool
from llamphouse.tools.forms import Form, Reading, construct
from llamphouse.tools.hints import Scope, is_typing
from llamphouse.tools.kinds.objects import NO_DEFAULT, field_of, object_of
from llamphouse.tools.kinds.records import annotations_in
from llamphouse.tools.results import to_json
from llamphouse.tools.shapes import Compiler, Shape
from llamphouse.tools.signatures import Signature
from llamphouse.wire.strict_json import Json

_INSTANCE = ""  # Its key among the arguments, which no field can have.


class ClassTool(Tool):
    function: Any

    def _read(self) -> tuple[Signature, str, str | None]:
        cls = self.function
        handle = getattr(cls, "handle_async", None) or getattr(cls, "handle", None)
        if not callable(handle):
            raise TypeError(f"{cls.__name__} is a class with no handle(); add that method")
        signature = Signature(handle)
        for name, parameter in list(signature.parameters.items())[1:]:
            if name != "ctx" and parameter.default is NO_DEFAULT:
                raise TypeError(f"{cls.__name__}.handle takes {name!r}; it may take only ctx")
        # These describe the tool, and are not the model's to fill.
        self._fixed = {key: text for key in ("request", "purpose") if (text := _text(cls, key))}
        if "request" in self._fixed and _text(cls, "id") == "":
            self._fixed["id"] = ""
        doc = vars(cls).get("__doc__") or ""
        doc = "" if doc.startswith(f"{cls.__name__}(") else doc  # A dataclass's own making.
        name = self._fixed.get("request", cls.__name__)
        return signature, name, self._fixed.get("purpose") or doc or handle.__doc__

    def _compile(self, notes: dict[str, str]) -> Shape:
        cls, compiler, scope = self.function, Compiler(), Scope(None, self._local_names)
        if hasattr(cls, "__dataclass_fields__") or hasattr(cls, "model_fields"):
            form = compiler.compile(cls, scope)
        else:
            form = _plain(cls, notes, compiler, scope)
        shape = Shape(form, compiler)
        schema = shape.schema
        schema.pop("description", None)
        schema["properties"] = self._without_fixed(schema["properties"])
        if "ctx" in schema["properties"]:
            raise TypeError(f"{cls.__name__} has a field 'ctx'; make it a parameter of handle()")
        names: Any = getattr(cls, "model_fields", schema["properties"])  # Not Pydantic's aliases.
        self._defaults = self._without_fixed(dict.fromkeys(names))
        return shape

    def _described(self, description: str) -> str:
        return "\n".join(filter(None, (description, *self._examples())))

    def _examples(self) -> Iterator[str]:
        examples = getattr(self.function, "examples", None)
        for example in examples() if callable(examples) else ():
            thought, given = example if isinstance(example, tuple) else ("", example)
            if isinstance(given, self.function) and not hasattr(given, "model_dump"):
                given = {name: getattr(given, name) for name in self._defaults}
            written = json.dumps(self._without_fixed(to_json(given)), ensure_ascii=False)
            yield f"Example ({thought}): {written}" if thought else f"Example: {written}"

    def _without_fixed(self, values: Json) -> Json:
        return {key: value for key, value in values.items() if key not in self._fixed}

    def convert(self, args: Any) -> dict[str, Any]:
        given = self._without_fixed(args or {}) if isinstance(args, dict | None) else args
        instance = self._shape.convert(given)
        fields = {name: getattr(instance, name, None) for name in self._defaults}
        return fields | {_INSTANCE: instance}

    def call(self, arguments: dict[str, Any], ctx: Json) -> Any:
        wanted = {"ctx": ctx} if "ctx" in self.signature.parameters else {}
        return self.signature.function(arguments[_INSTANCE], **wanted)


def _text(cls: Any, name: str) -> str | None:
    fields = getattr(cls, "model_fields", None) or getattr(cls, "__dataclass_fields__", {})
    value = fields[name].default if name in fields else getattr(cls, name, None)
    return value if isinstance(value, str) else None


def _plain(cls: Any, notes: dict[str, str], compiler: Compiler, outer: Scope) -> Form:
    fields = {}
    for name, (annotation, scope) in annotations_in(cls, outer).items():
        if name.startswith("_"):
            continue
        try:
            hint = scope.resolve(annotation)
            if not is_typing(get_origin(hint) or hint, "ClassVar"):
                default = getattr(cls, name, NO_DEFAULT)
                default = NO_DEFAULT if isinstance(default, MemberDescriptorType) else default
                compile = partial(compiler.compile, scope=scope)
                fields[name] = field_of(hint, default, notes.get(name), compile)
        except TypeError as error:
            raise TypeError(f"field {name!r} of {cls.__name__}: {error}") from error
    inside = object_of(fields, dropped="ctx")

    def convert(value: Any, reading: Reading) -> Any:
        given = inside.convert(value, reading)
        if cls.__init__ is not object.__init__:
            return construct(cls, **given)
        instance = cls()
        for name in fields:  # A default is copied, or one call's list would reach the next.
            setattr(instance, name, given[name] if name in given else deepcopy(getattr(cls, name)))
        return instance

    return Form(inside.schema, convert)
