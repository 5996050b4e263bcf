"""What a callable is called and takes, seen through wrappers, methods and partials.

`inspect` would cost every app 8 ms and 1.5 MB, and does not tell which values are already bound.
"""

from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType, MethodType
from typing import Any

from llamphouse.tools.hints import annotations_of
from llamphouse.tools.kinds.objects import NO_DEFAULT

# Flags of a code object.
_VAR_POSITIONAL, _VAR_KEYWORD, _COROUTINE = 0x04, 0x08, 0x80
# How a parameter can be passed, numbered as `inspect` numbers them.
_BY_POSITION, _EITHER_WAY, _ANY_POSITIONS, _BY_NAME, _ANY_NAMES = range(5)


class Parameter:
    __slots__ = ("default", "hint", "kind", "name")

    def __init__(self, name: str, kind: int, hint: Any, default: Any) -> None:
        self.name = name
        self.kind = kind
        self.hint = hint
        self.default = default


def layers(function: Any) -> Iterator[Any]:
    """The callable, then whatever it calls in its turn, down to a plain function."""
    for _ in range(100):
        yield function
        if isinstance(function, MethodType):
            function = function.__func__
        elif isinstance(function, partial):
            function = function.func
        elif "__wrapped__" in getattr(function, "__dict__", ()) or isinstance(
            function, staticmethod
        ):
            function = function.__wrapped__
        elif isinstance(function, FunctionType):
            return
        elif isinstance(function, type):
            raise TypeError(f"{function.__name__} is a class; pass a function or an instance")
        elif callable(function) and isinstance(function.__call__, MethodType | FunctionType):
            function = function.__call__
        else:
            break
    raise TypeError(f"the parameters of {function!r} cannot be read; wrap it in a function")


def own(layer: object, attribute: str) -> Any:
    """An attribute of this very object, not one that its class gives every instance."""
    if isinstance(layer, FunctionType):
        return getattr(layer, attribute, None)
    return None if isinstance(layer, MethodType) else getattr(layer, "__dict__", {}).get(attribute)


class Signature:
    """The `parameters` that are still open, and the values that are `bound` already."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.layers = list(layers(function))
        self.source: FunctionType = self.layers[-1]
        self.bound: dict[str, Any] = {}
        self._all: list[Parameter] = []
        for layer in reversed(self.layers):
            self._apply(layer)
        self.parameters = {
            each.name: each for each in self._all if each.kind not in (_ANY_POSITIONS, _ANY_NAMES)
        }
        self.takes_any_name = any(each.kind == _ANY_NAMES for each in self._all)
        # The outermost function decides: a plain wrapper may well run a coroutine to its end.
        code = next(layer for layer in self.layers if isinstance(layer, FunctionType)).__code__
        self.is_coroutine = bool(code.co_flags & _COROUTINE)

    @property
    def name(self) -> str:
        name: str = next(filter(None, (own(layer, "__name__") for layer in self.layers)))
        return getattr(self._callable_class(), "__name__", name) if name == "__call__" else name

    @property
    def doc(self) -> str | None:
        cls = self._callable_class()
        docs = [*(own(layer, "__doc__") for layer in self.layers), cls and cls.__doc__]
        # `wraps` around a partial copies the docstring of the class `partial`.
        return next((doc for doc in docs if isinstance(doc, str) and doc != partial.__doc__), None)

    def _callable_class(self) -> type | None:
        if self.source.__name__ != "__call__":
            return None
        methods = [layer for layer in self.layers if isinstance(layer, MethodType)]
        return type(methods[-1].__self__) if methods else None

    def _apply(self, layer: Any) -> None:
        if isinstance(layer, MethodType):
            self._bind((layer.__self__,), {})
        elif isinstance(layer, partial):
            self._bind(layer.args, layer.keywords)
        elif stated := getattr(layer, "__dict__", {}).get("__signature__"):
            self._all = [_from_inspect(each) for each in stated.parameters.values()]
        elif isinstance(layer, FunctionType):
            own = _from_code(layer)
            passed_on = {each.kind for each in own} & {_ANY_POSITIONS, _ANY_NAMES}
            if layer is self.source or not passed_on:
                self._all = own
            elif passed_on == {_ANY_POSITIONS}:
                self._all = [each for each in self._all if each.kind < _BY_NAME]
                for each in self._all:
                    each.kind = _BY_POSITION if each.kind == _EITHER_WAY else each.kind

    def _bind(self, by_position: tuple[Any, ...], by_name: dict[str, Any]) -> None:
        names = [each.name for each in self._all if each.kind <= _EITHER_WAY]
        bound = dict(zip(names, by_position, strict=False)) | by_name
        self._all = [each for each in self._all if each.name not in bound]
        self.bound |= bound

    def call(self, arguments: dict[str, Any]) -> Any:
        by_name = dict(arguments)
        by_position = [
            by_name.pop(each.name, each.default) for each in self._all if each.kind == _BY_POSITION
        ]
        return self.function(*by_position, **by_name)


def _from_code(function: FunctionType) -> list[Parameter]:
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults |= function.__kwdefaults__ or {}
    kinds = [
        *[_BY_POSITION] * code.co_posonlyargcount,
        *[_EITHER_WAY] * (code.co_argcount - code.co_posonlyargcount),
        *[_BY_NAME] * code.co_kwonlyargcount,
        *[_ANY_POSITIONS] * bool(code.co_flags & _VAR_POSITIONAL),
        *[_ANY_NAMES] * bool(code.co_flags & _VAR_KEYWORD),
    ]
    hints = annotations_of(function)
    return [
        Parameter(name, kind, hints.get(name, Any), defaults.get(name, NO_DEFAULT))
        for name, kind in zip(code.co_varnames, kinds, strict=False)
    ]


def _from_inspect(stated: Any) -> Parameter:
    hint = Any if stated.annotation is stated.empty else stated.annotation
    default = NO_DEFAULT if stated.default is stated.empty else stated.default
    return Parameter(stated.name, int(stated.kind), hint, default)
