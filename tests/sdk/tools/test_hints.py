from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, NotRequired, Required, TypedDict

import pytest
from pydantic import BaseModel

from llamphouse.tools.definition import as_tool, tool
from llamphouse.tools.shapes import Shape
from tests.sdk.tools.calling import output

if TYPE_CHECKING:
    from nowhere import Ctx, Row


class Shop:
    class Size(Enum):
        S = "s"

    def list(self): ...

    def pick(self, sizes: list[Size]):
        return repr(sizes)


def test_the_hints_of_ctx_and_the_result_are_never_resolved():
    @tool
    def pick(size: Literal["s", "m"], ctx: Ctx) -> Row: ...

    properties = as_tool(pick).declaration["parameters"]["properties"]
    assert properties == {"size": {"type": "string", "enum": ["s", "m"]}}


def test_an_unresolved_hint_names_the_tool_and_the_parameter():
    with pytest.raises(TypeError, match=r"tool 'save', parameter 'rows'.*'Row' is not defined"):

        @tool
        def save(rows: list[Row]): ...


def test_local_classes_resolve_even_after_their_function_has_returned():
    def define():
        class Speed(Enum):
            FAST = "fast"

        class Spot(NamedTuple):
            speed: Speed

        class Note(BaseModel):
            speed: Speed

        @dataclass
        class Line:
            spot: Spot
            parts: list[Line]
            date: date | None = None

        class Orders:
            @tool
            def order(self, line: Line, note: Note, shop: str):
                return [line.parts[0].spot.speed.name, line.date.year, note.speed.name, shop]

        return Orders()

    part = {"spot": {"speed": "fast"}, "parts": []}
    args = {"line": {**part, "parts": [part], "date": "2026-01-02"}, "note": {"speed": "fast"}}
    assert output(partial(define().order, shop="x"), args) == ["FAST", 2026, "FAST", "x"]


def test_a_method_sees_nested_classes_but_not_its_sibling_methods():
    assert output(Shop().pick, {"sizes": ["s"]}) == "[<Size.S: 's'>]"


def test_a_plain_closure_sees_the_classes_that_it_uses():
    def define():
        @dataclass
        class Box:
            n: int

        def unbox(box: Box):
            return isinstance(box, Box)

        return unbox

    assert output(define(), {"box": {"n": 1}}) is True


def test_required_and_not_required_are_seen_inside_strings():
    class Base(TypedDict, total=False):
        a: Annotated[Required[int], "A."]
        b: int

    class Child(Base):
        c: NotRequired[Base]
        d: "date"  # noqa: UP037

    assert Shape(Child).schema["required"] == ["a", "d"]
    assert Shape(Child).convert({"a": "1", "d": "2026-01-02"}) == {"a": 1, "d": date(2026, 1, 2)}
