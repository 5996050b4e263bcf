"""Reading a JSON object that a person wrote, with errors that name the key and the remedy."""

from collections.abc import Collection, Iterator
from typing import Any, NoReturn, TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)

KINDS: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
    type(None): "null",
}
LONGEST_NAME = 512
# Larger counts and durations overflow a database's integers or a timer.
LARGEST = 10**9


def nearest(name: str, known: Collection[str]) -> str:
    """The end of a sentence about an unknown name: what was probably meant, or what there is."""
    import difflib

    if close := difflib.get_close_matches(name[:100], known, 1):
        return f"did you mean '{close[0]}'?"
    return f"choose from: {', '.join(sorted(known))}" if known else "there are none"


class Fields:
    """`source` is the file or request, and `path` leads from its top to this object.

    A null counts as absent. Errors quote no value, as it may be a secret.
    """

    def __init__(
        self, value: object, source: str, path: str = "", error: type[Invalid] = Invalid
    ) -> None:
        self.source, self.path, self.error = source, path, error
        if not isinstance(value, dict):
            self.refuse("", f"must be an object, not {KINDS[type(value)]}")
        self.values: Json = value

    def refuse(self, key: str, problem: str) -> NoReturn:
        name = self._name(key)
        raise self.error(
            f"{self.source}: '{name}' {problem}" if name else f"{self.source} {problem}"
        )

    def only(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                self.refuse(key[:100], f"is not a known key; {nearest(key, known)}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value: Any = self.values.get(key)
        if kind is int and type(value) is float and value.is_integer():
            value = int(value)
        if not (value is None or type(value) is kind or (kind is float and type(value) is int)):
            self.refuse(key, f"must be {KINDS[kind]}, not {KINDS[type(value)]}")
        return value  # type: ignore[return-value]

    def require(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            self.refuse(key, f"is missing; give {KINDS[kind]}")
        return value

    def count(self, key: str) -> int | None:
        value = self.get(key, int)
        if value is not None and not 0 < value <= LARGEST:
            self.refuse(key, f"must be from 1 to {LARGEST:,}")
        return value

    def seconds(self, key: str) -> float | None:
        value = self.get(key, float)
        if value is not None and not 0 < value <= LARGEST:
            self.refuse(key, f"must be a number of seconds above 0, at most {LARGEST:,}")
        return value

    def choice(self, key: str, options: Collection[Choice]) -> Choice | None:
        value = self.get(key, str)
        for option in options:
            if option == value:
                return option
        if value is not None:
            self.refuse(key, f"must be one of: {', '.join(options)}")
        return None

    def name(self, key: str) -> str | None:
        """An opaque id: kept exactly or refused, never tidied."""
        value = self.get(key, str)
        if value is not None and not storable(value):
            self.refuse(
                key, f"must have 1 to {LONGEST_NAME} characters, with no NUL or lone surrogate"
            )
        return value

    def strings(self, key: str) -> list[str] | None:
        items = self.get(key, list)
        if items and not all(isinstance(item, str) for item in items):
            self.refuse(key, "must be a list of strings")
        return items

    def child(self, key: str) -> "Fields":
        """The object under `key`, or an empty one."""
        return self.nested(self.get(key, dict) or {}, key)

    def children(self, key: str) -> Iterator["Fields"]:
        for index, item in enumerate(self.get(key, list) or ()):
            yield self.nested(item, f"{key}[{index}]")

    def nested(self, value: object, key: str) -> "Fields":
        return Fields(value, self.source, self._name(key), self.error)

    def _name(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path and key else self.path or key


def storable(name: str) -> bool:
    """Whether every database keeps this id exactly, and can index it."""
    return (
        0 < len(name) <= LONGEST_NAME
        and "\0" not in name
        and name.encode(errors="replace").decode() == name
    )
