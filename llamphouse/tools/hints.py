"""Turn annotations, strings included, into the hints that they meant where they were written."""

import sys
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, ForwardRef, TypeVar, get_args, get_origin

# The local names that each function's or class's annotations used. A tool keeps them, because
# the frame that held them may be gone by the time that the tool is bound to an object.
LocalNames = dict[Any, dict[str, Any]]


def annotations_of(owner: Any) -> dict[str, Any]:
    """A function's or class's own annotations, with nothing evaluated that could fail."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format, get_annotations

        return get_annotations(owner, format=Format.FORWARDREF)
    if isinstance(owner, type):
        return dict(vars(owner).get("__annotations__", {}))
    return dict(getattr(owner, "__annotations__", {}))


def is_typing(hint: Any, *names: str) -> bool:
    """Whether this is one of the named objects of `typing`, or its twin in `typing_extensions`."""
    modules = (sys.modules["typing"], sys.modules.get("typing_extensions"))
    return any(hint is getattr(module, name, ...) for module in modules for name in names)


class Scope:
    """The names and type variables that the annotations of one function, class or alias see."""

    def __init__(self, owner: Any, local_names: LocalNames, arguments: tuple[Any, ...] = ()):
        self._owner = owner
        self._local_names = local_names
        self._variables = dict(zip(getattr(owner, "__parameters__", ()), arguments, strict=False))

    def enter(self, hint: Any) -> "Scope":
        """The scope inside a class or alias that is used here, perhaps with type arguments."""
        arguments = tuple(self.resolve(argument) for argument in get_args(hint))
        return Scope(get_origin(hint) or hint, self._local_names, arguments)

    def resolve(self, hint: Any) -> Any:
        """Evaluate a string and fill in type variables. Strings further inside stay as they are."""
        texts = []
        while isinstance(hint, str | ForwardRef):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            if text in texts:
                raise TypeError(f"the hint {text!r} names only itself")
            texts.append(text)
            hint = self._evaluate(text, getattr(hint, "__forward_module__", None))
        if isinstance(hint, TypeVar):
            return self._variables.get(hint, hint)
        if self._variables and get_origin(hint) and getattr(hint, "__parameters__", ()):
            return hint[tuple(self._variables.get(each, each) for each in hint.__parameters__)]
        return hint

    def _evaluate(self, text: str, module: str | None) -> Any:
        owner = self._owner
        home = sys.modules.get(module or getattr(owner, "__module__", ""))
        module_names = getattr(owner, "__globals__", None) or getattr(home, "__dict__", {})
        used = self._local_names.setdefault(owner, {})
        nearby = ChainMap(used, *self._enclosing(module_names))
        try:
            code = compile(text.strip(), "<hint>", "eval")
            used.update({name: nearby[name] for name in code.co_names if name in nearby})
            return eval(code, module_names, used)
        except Exception as error:
            raise TypeError(
                f"the hint {text!r} cannot be resolved ({error}); define or import its names "
                "before this point, and not only under TYPE_CHECKING"
            ) from error

    def _enclosing(self, module_names: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The names between the owner and its module, innermost first."""
        owner = self._owner
        yield {each.__name__: each for each in getattr(owner, "__type_params__", ())}
        if isinstance(owner, type):
            yield _types_among(vars(owner)) | {owner.__name__: owner}
        if cells := getattr(owner, "__closure__", None):
            for name, cell in zip(owner.__code__.co_freevars, cells, strict=True):
                with suppress(ValueError):  # Not assigned yet.
                    yield {name: cell.cell_contents}
        place = getattr(owner, "__qualname__", "")
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_globals is module_names:
                around = frame.f_code.co_qualname
                if place.startswith(f"{around}.<locals>."):
                    yield dict(frame.f_locals)
                elif place.startswith(f"{around}."):
                    yield _types_among(frame.f_locals)
            frame = frame.f_back
        outer = module_names
        for name in place.split(".")[:-1]:
            if not isinstance(outer.get(name), type):
                break
            outer = _types_among(vars(outer[name]))
            yield outer


def _types_among(members: Any) -> dict[str, Any]:
    """A class's nested types. Its method `list`, or its field `date`, must not hide the type."""
    return {
        name: member
        for name, member in members.items()
        if isinstance(member, type) or get_origin(member) or is_alias(member)
    }


def is_alias(hint: Any) -> bool:
    return is_typing(type(hint), "TypeAliasType")
