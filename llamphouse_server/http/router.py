"""From a method and a path to a handler."""

import re
from typing import Generic, TypeVar
from urllib.parse import unquote

from llamphouse_server.domain.errors import Fault, Invalid, NotFound

Handler = TypeVar("Handler")

_PARAMETER = re.compile(r"\{(\w+)\}")


class MethodNotAllowed(Fault):
    status, code = 405, "method_not_allowed"

    def __init__(self, method: str, allowed: list[str]) -> None:
        super().__init__(f"This path takes {', '.join(allowed)}, not {method}.")
        self.allowed = allowed


class Router(Generic[Handler]):
    """A `{name}` in a pattern matches within one segment. The most literal pattern wins."""

    def __init__(self) -> None:
        self._handlers: dict[str, dict[str, Handler]] = {}
        self._compiled: dict[int, list[tuple[re.Pattern[str], dict[str, Handler]]]] = {}

    @property
    def routes(self) -> list[tuple[str, str]]:
        return [(method, path) for path, methods in self._handlers.items() for method in methods]

    def add(self, method: str, pattern: str, handler: Handler) -> None:
        methods = self._handlers.setdefault(pattern, {})
        if method in methods:
            raise ValueError(f"{method} {pattern} already has a handler.")
        methods[method] = handler
        self._compiled.clear()

    def match(self, method: str, path: str) -> tuple[Handler, dict[str, str]]:
        """`path` is as sent, so that `%2F` stays inside an id. HEAD falls back on GET."""
        allowed: set[str] = set()
        for expression, methods in self._at_depth(path.count("/")):
            if found := expression.fullmatch(path):
                chosen = "GET" if method == "HEAD" and method not in methods else method
                if chosen in methods:
                    return methods[chosen], _decoded(found.groupdict())
                allowed.update(methods)
        if allowed:
            raise MethodNotAllowed(
                method, sorted(allowed | {"HEAD"} if "GET" in allowed else allowed)
            )
        raise NotFound(f"There is no route {method} {path[:200]}.")

    def _at_depth(self, depth: int) -> list[tuple[re.Pattern[str], dict[str, Handler]]]:
        # Compiled on first need: a hundred expressions would slow the server's start.
        if depth not in self._compiled:
            patterns = [pattern for pattern in self._handlers if pattern.count("/") == depth]
            if not patterns:
                return []
            patterns.sort(key=lambda pattern: -len(_PARAMETER.sub("", pattern)))
            self._compiled[depth] = [(_compile(each), self._handlers[each]) for each in patterns]
        return self._compiled[depth]


def _compile(pattern: str) -> re.Pattern[str]:
    parts = _PARAMETER.split(pattern)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>[^/]+)" for name in parts[1::2])
    return re.compile("".join(parts))


def _decoded(params: dict[str, str]) -> dict[str, str]:
    try:
        return {name: unquote(value, errors="strict") for name, value in params.items()}
    except UnicodeDecodeError:
        raise Invalid("The path must be percent-encoded UTF-8.") from None
