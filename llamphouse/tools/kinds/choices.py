"""Hints that offer a choice: unions, literals and enums."""

import json
from enum import Enum
from typing import Any

from llamphouse.tools.forms import RESPELLED, WIDENED, Form, Mismatch, Reading, expected
from llamphouse.tools.kinds import scalars
from llamphouse.tools.results import to_json
from llamphouse.wire.strict_json import Json


def union(members: list[Form]) -> Form:
    """The member that needs the least respelling wins; of equals, the one written first."""

    def convert(value: Any, reading: Reading) -> Any:
        key, before = (id(members), id(value)), reading.cost
        if key not in reading.decided:
            fits, failures = [], []
            for member in members:
                reading.cost = 0
                try:
                    fits.append((member.convert(value, reading), reading.cost))
                except Mismatch as failure:
                    failures.append(failure)
                    continue
                if not reading.cost:
                    break
            best = min(fits, key=lambda fit: fit[1]) if fits else _nearest(failures)
            reading.decided[key] = (best, value)  # Holding the value keeps its id from reuse.
        best = reading.decided[key][0]
        if not isinstance(value, list | dict):  # Equal scalars share an id, but not a result.
            del reading.decided[key]
        reading.cost = before
        if isinstance(best, Mismatch):
            raise Mismatch(best.problems)
        reading.cost += best[1]
        return best[0]

    return Form({"anyOf": [member.schema for member in members]}, convert)


def _nearest(failures: list[Mismatch]) -> Mismatch:
    """The problems of the member that came closest, with what its equals allow in those places."""

    def distance(failure: Mismatch) -> tuple[bool, int]:
        path, allowed, _ = failure.problems[0]
        return bool(allowed) and not path, len(failure.problems)

    closest = min(failures, key=distance)
    rivals = [
        each for one in failures if distance(one) == distance(closest) for each in one.problems
    ]
    problems = []
    for path, allowed, text in closest.problems:
        options = (option for place, more, _ in rivals if place == path for option in more)
        problems.append((path, allowed and tuple(dict.fromkeys(options)), text))
    return Mismatch(problems)


def one_of(choices: tuple[Any, ...]) -> Form:
    """A Literal's values, or an Enum's members."""
    if not choices:
        raise TypeError("an Enum with no members allows no value")
    values = [to_json(choice) for choice in choices]
    by_text = {_text(value): choice for value, choice in zip(values, choices, strict=True)}
    by_name = {choice.name: choice for choice in choices if isinstance(choice, Enum)}
    allowed = ("one of " if len(values) > 1 else "") + ", ".join(by_text)

    def convert(value: Any, reading: Reading) -> Any:
        if (text := _text(value)) in by_text:
            return by_text[text]
        before = reading.cost
        for kind in (int, float, bool, type(None), str):
            reading.cost = before + WIDENED
            try:
                text = _text(scalars.FORMS[kind].convert(value, reading))
            except Mismatch:
                continue
            if text in by_text:
                return by_text[text]
        if isinstance(value, str) and value in by_name:
            reading.cost = before + RESPELLED
            return by_name[value]
        raise expected(allowed, value)

    schema: Json = {"enum": values}
    kinds = {type(value) for value in values}
    if len(kinds) == 1 and (scalar := scalars.FORMS.get(kinds.pop())):
        schema = scalar.schema | schema
    if by_name and schema.get("type") != "string":  # Bare numbers tell a model nothing.
        meanings = (f"{_text(to_json(member))} = {name}" for name, member in by_name.items())
        schema["description"] = ", ".join(meanings)
    return Form(schema, convert)


def _text(value: Any) -> str:
    """Values are compared as JSON, where true is not 1."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
