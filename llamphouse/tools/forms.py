"""What every kind of hint compiles to, and how it says that a value does not fit."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json

# What a reading costs. Of a union's members the cheapest wins.
WIDENED = 1  # Valid under the schema, but of another type: 3 for a float.
RESPELLED = 1000  # Not valid under the schema, but nothing is lost: "3" for an int.

MAX_PROBLEMS = 10
_MAX_LINE = 400

Path = tuple[str | int, ...]
# Where it is; what is allowed there; and what was found or, if nothing is listed, the complaint.
Problem = tuple[Path, tuple[str, ...], str]


class Mismatch(ValueError):
    """A JSON value does not fit a type. The text tells a model what to correct."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems[: MAX_PROBLEMS + 1]

    def under(self, key: str | int) -> list[Problem]:
        return [((key, *path), allowed, text) for path, allowed, text in self.problems]

    def __str__(self) -> str:
        lines = [_line(*problem) for problem in self.problems[:MAX_PROBLEMS]]
        return "\n".join(lines + ["and more"] * (len(self.problems) > MAX_PROBLEMS))


def _line(path: Path, allowed: tuple[str, ...], text: str) -> str:
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{_cut(key, 64)}" for key in path)
    if allowed:
        text = f"expected {_cut(' or '.join(allowed), _MAX_LINE)}, got {text}"
    else:
        text = _cut(text, _MAX_LINE)
    return f"{_cut(place.removeprefix('.'), _MAX_LINE)}: {text}" if path else text


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 2 :]}"


def preview(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return f"an array of {len(value)}"
    return _cut(json.dumps(value, ensure_ascii=False, default=repr), 60)


def expected(allowed: str, value: object) -> Mismatch:
    return Mismatch([((), (allowed,), preview(value))])


def complaint(text: str) -> Mismatch:
    return Mismatch([((), (), text)])


class Reading:
    """The state of one conversion."""

    __slots__ = ("cost", "decided")

    def __init__(self) -> None:
        self.cost = 0
        # What each union made of each value. Without it, recursive unions take exponential time.
        self.decided: dict[tuple[int, int], Any] = {}

    def unquoted(self, value: Any) -> Any:
        """Models often send a number, an array or an object as a string that holds its JSON."""
        if isinstance(value, str):
            with suppress(ValueError):
                value = strict_json.decode(value)
                self.cost += RESPELLED
        return value


Convert = Callable[[Any, Reading], Any]


class Form:
    """A hint's schema, and the function that makes its values from JSON or raises Mismatch."""

    __slots__ = ("convert", "schema")

    def __init__(self, schema: Json, convert: Convert) -> None:
        self.schema = schema
        self.convert = convert

    def described(self, note: str | None) -> "Form":
        if not note:
            return self
        earlier = self.schema.get("description")
        if earlier and earlier != note:
            note = f"{note}\n{earlier}"
        return Form({**self.schema, "description": note}, self.convert)


def construct(make: Callable[..., Any], /, *args: Any, **fields: Any) -> Any:
    """A class's own checks, such as those in `__post_init__`, are the model's to satisfy too."""
    try:
        return make(*args, **fields)
    except (ValueError, TypeError, AssertionError) as error:
        raise complaint(str(error) or "this value is not allowed") from error


def json_types(schema: Json) -> set[str]:
    """The JSON types that a schema names. Empty when it takes anything, or is a reference."""
    if "anyOf" in schema:
        return {name for member in schema["anyOf"] for name in json_types(member)}
    return {schema["type"]} if "type" in schema else set()
