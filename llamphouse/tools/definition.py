"""`@tool`: what the model is told of a function, and how its arguments reach it."""

import re
from collections.abc import Callable
from functools import partial, wraps
from types import MethodType
from typing import Any, TypedDict, TypeVar, Unpack, overload

from llamphouse.tools import docstrings
from llamphouse.tools.hints import LocalNames, Scope
from llamphouse.tools.kinds.objects import NO_DEFAULT, field_of, object_of
from llamphouse.tools.shapes import Compiler, Shape
from llamphouse.tools.signatures import Signature, layers, own
from llamphouse.wire.routes import DEFAULT_TIMEOUT
from llamphouse.wire.strict_json import Json

_MARK = "__llamphouse_tool__"

Function = TypeVar("Function", bound=Callable[..., Any])


class ToolOptions(TypedDict, total=False):
    name: str | None
    description: str | None
    timeout: float | None
    approval: bool | Callable[..., Any] | None
    idempotent: bool | None


class Tool:
    """A callable with its declaration. Options that a layer inside it was given still hold."""

    def __init__(
        self, function: Callable[..., Any], options: ToolOptions, schema: Json | None = None
    ) -> None:
        """A `schema` stands in place of the function's, which then takes the whole of `args`."""
        self.function, self._schema = function, schema
        self.signature, name, self.doc = self._read()
        self._defaults = {key: each.default for key, each in self.signature.parameters.items()}
        self._options: dict[str, Any] = {}
        self._local_names: LocalNames = {}
        if inner := _marked(function):
            self._options |= inner._options
            self._local_names |= inner._local_names
            self._schema = schema or inner._schema
        self._options |= {key: value for key, value in options.items() if value is not None}
        self.name: str = self._options.get("name", name)
        _check(self.name, self._options)
        self.timeout: float = self._options.get("timeout", DEFAULT_TIMEOUT)
        description, notes = docstrings.parse(self.doc)
        self._shape = self._compile(notes)
        self.declaration: Json = {
            "name": self.name,
            "description": self._described(self._options.get("description", description)),
            "parameters": self._schema or self._shape.schema,
        }
        if "timeout" in self._options:
            self.declaration["timeout"] = self.timeout
        if self._options.get("idempotent"):
            self.declaration["idempotent"] = True
        approval = self._options.get("approval", False)
        self.predicate = Signature(approval) if callable(approval) else None
        self._gets_all = self._parameter_for_all()
        if self.predicate or approval:
            self.declaration["approval"] = "ask" if self.predicate else "always"

    @property
    def unbound(self) -> str | None:
        """The name of `self` or `cls`, if this is a method that has not been given its object."""
        first = next(iter(self.signature.parameters), None)
        around = self.signature.source.__qualname__.rpartition(".")[0]
        in_class = around and not around.endswith("<locals>")
        return first if in_class and first in ("self", "cls") else None

    def _read(self) -> tuple[Signature, str, str | None]:
        """What is called, and the name and the docstring that it comes with."""
        signature = Signature(self.function)
        return signature, signature.name, signature.doc

    def _described(self, description: str) -> str:
        return description

    def _compile(self, notes: dict[str, str]) -> Shape:
        compiler, scope = Compiler(), Scope(self.signature.source, self._local_names)
        compile = partial(compiler.compile, scope=scope)
        fields = {}
        for name, parameter in self.signature.parameters.items():
            if name in ("ctx", self.unbound):
                continue
            try:
                hint = scope.resolve(parameter.hint)
                fields[name] = field_of(hint, parameter.default, notes.get(name), compile)
            except TypeError as error:
                raise TypeError(f"tool {self.name!r}, parameter {name!r}: {error}") from error
        return Shape(object_of(fields, dropped="ctx"), compiler)

    def _parameter_for_all(self) -> str | None:
        """The predicate's `args`. Were any name taken for it, a typo would skip approvals."""
        known = {"ctx", *self._defaults, *self.signature.bound}
        wanted = self.predicate.parameters if self.predicate else {}
        others = [
            name for name in wanted if name not in known and wanted[name].default is NO_DEFAULT
        ]
        if others not in ([], ["args"], ["arguments"]):
            raise TypeError(
                f"tool {self.name!r}: its approval predicate takes {', '.join(others)}, "
                "which the tool does not; name the tool's parameters, or take them all as `args`"
            )
        return others[0] if others else None

    def convert(self, args: Any) -> dict[str, Any]:
        """The model's arguments as the annotated types. Raises Mismatch."""
        if self._schema:
            return {"args": args or {}}
        arguments: dict[str, Any] = self._shape.convert({} if args is None else args)
        return arguments

    def call(self, arguments: dict[str, Any], ctx: Json) -> Any:
        wants_ctx = "ctx" in self.signature.parameters
        return self.signature.call(arguments | {"ctx": ctx} if wants_ctx else arguments)

    def needs_approval(self, arguments: dict[str, Any], ctx: Json) -> Any:
        """The predicate's answer, perhaps awaitable. It sees the defaults that the tool would."""
        if not self.predicate:
            return "approval" in self.declaration
        complete = {
            name: arguments.get(name, default)
            for name, default in self._defaults.items()
            if name != "ctx"
        }
        offered = self.signature.bound | complete | {"ctx": ctx}
        if self._gets_all:
            offered[self._gets_all] = complete
        named = {name: offered[name] for name in self.predicate.parameters if name in offered}
        return self.predicate.call(complete | named if self.predicate.takes_any_name else named)


def _check(name: object, options: dict[str, Any]) -> None:
    if not isinstance(name, str) or not re.fullmatch("[a-zA-Z0-9_-]{1,64}", name):
        raise TypeError(
            f"{name!r} cannot be a tool's name; give tool(name=...) 1 to 64 ASCII letters, "
            "digits, underscores or hyphens"
        )
    for key, value in options.items():
        if key == "timeout":
            valid = type(value) in (int, float) and 0 < value <= 1e6
            allowed = "a number of seconds above 0, and a million at most"
        elif key == "approval":
            valid, allowed = isinstance(value, bool) or callable(value), "a bool or a function"
        elif key == "idempotent":
            valid, allowed = isinstance(value, bool), "a bool"
        else:
            valid, allowed = isinstance(value, str), "a string"
        if not valid:
            raise TypeError(f"tool {name!r}: {key} must be {allowed}, not {value!r}")


def _marked(function: object) -> Tool | None:
    inside = [function] if isinstance(function, type) else layers(function)
    return next(filter(None, (own(layer, _MARK) for layer in inside)), None)


def _made(function: Callable[..., Any], options: ToolOptions) -> Tool:
    if not isinstance(function, type):
        return Tool(function, options)
    from llamphouse.tools.classes import ClassTool

    return ClassTool(function, options)


def is_tool(value: object) -> bool:
    """Whether `tool` has marked this very object."""
    return callable(value) and isinstance(own(value, _MARK), Tool)


def as_tool(function: Callable[..., Any]) -> Tool:
    """The tool of a callable, whether or not it was decorated."""
    if not callable(function):
        raise TypeError(
            f"a tool is a function, not {function!r:.60}; give the function itself, whose hints"
            " make its schema"
        )
    made = _marked(function)
    if not made or made.function is not function:
        made = _made(function, {})
    if made.unbound and not isinstance(function, type):
        raise TypeError(
            f"tool {made.name!r} is a method with no {made.unbound}; take it from an instance"
        )
    return made


def with_schema(function: Function, schema: Json, options: ToolOptions) -> Function:
    """Make a tool of a function of `args`, which checks them by itself."""
    vars(function)[_MARK] = Tool(function, options, schema)
    return function


@overload
def tool(function: Function, /, **options: Unpack[ToolOptions]) -> Function: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Let a model call a function, or a class with `handle`. It is registered nowhere.

    Args:
        name: What the model calls it; by default the function's name.
        description: By default the docstring, less its sections on parameters and results.
        timeout: Seconds that a call may take; 60 by default.
        approval: True, or a predicate over the arguments, to hold a call until it is approved.
        idempotent: True if a call whose outcome is unknown may safely run again.
    """
    if unknown := options.keys() - ToolOptions.__optional_keys__:
        known = ", ".join(sorted(ToolOptions.__optional_keys__))
        raise TypeError(f"tool() has no option {min(unknown)!r}; it has {known}")
    if function is None:
        return partial(tool, **options)
    if isinstance(function, classmethod | staticmethod):
        return type(function)(tool(function.__func__, **options))
    if not callable(function):
        raise TypeError(f"tool() takes a function, not {function!r}; a name goes in name=")
    made = _made(function, options)
    if isinstance(function, type):
        if is_tool(function):  # It is another tool already, and stays that.
            namespace = {"__doc__": function.__doc__, "__module__": function.__module__}
            function = made.function = type(function.__name__, (function,), namespace)
        setattr(function, _MARK, made)
        return function
    if isinstance(function, MethodType) or is_tool(function) or not hasattr(function, "__dict__"):
        function = _stand_in(made)
    vars(function)[_MARK] = made
    return function


def _stand_in(made: Tool) -> Callable[..., Any]:
    """An equal function, for one that is another tool already or cannot carry the mark."""
    function = made.signature.function

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    stand_in = wraps(function, updated=())(call_async if made.signature.is_coroutine else call)
    stand_in.__name__, stand_in.__doc__ = made.signature.name, made.doc
    return stand_in
