"""Tools written as classes."""

from dataclasses import dataclass, field
from datetime import date
from typing import ClassVar

import pytest
from pydantic import BaseModel

from llamphouse import tool
from llamphouse.tools.toolbox import Toolbox
from tests.sdk.tools.calling import outcome, output


class Booking:
    def handle(self, ctx):
        self.notes.append(self.purpose)
        return [self.day.year, self.seats, self.notes, ctx["run"]]

    @classmethod
    def examples(cls):
        return [{"day": "2030-01-02"}]


class Plain(Booking):
    request = "book"
    purpose: str = "Book a table."
    shared: ClassVar[int] = 0
    day: "date"
    seats: int = 2
    notes: list[str] = []  # noqa: RUF012


@dataclass
class Data(Booking):
    day: date
    seats: int = 2
    notes: list[str] = field(default_factory=list)
    request: str = "book"
    purpose: str = "Book a table."


class Model(BaseModel, Booking):
    request: str = "book"
    purpose: str = "Book a table."
    id: str = ""
    day: date
    seats: int = 2
    notes: list[str] = []


every_kind = pytest.mark.parametrize("cls", [Plain, Data, Model])


@every_kind
def test_fields_are_the_parameters(cls):
    [declared] = Toolbox([cls]).declarations
    assert declared["name"] == "book"
    assert declared["description"] == 'Book a table.\nExample: {"day": "2030-01-02"}'
    assert list(declared["parameters"]["properties"]) == ["day", "seats", "notes"]
    assert declared["parameters"]["required"] == ["day"]
    for _ in range(2):
        args = {"day": "2030-01-02", "purpose": "Mine."}
        assert output(cls, args, ctx={"run": "r"}) == [2030, 2, ["Book a table."], "r"]
    assert "day" in outcome(cls, {"day": "soon"})["error"]


@every_kind
def test_options_and_predicates_apply(cls):
    marked = tool(type("Large", (cls,), {}), approval=lambda seats: seats > 1)
    renamed = tool(marked, name="other")
    assert [d["name"] for d in Toolbox([marked, renamed]).declarations] == ["book", "other"]
    for each in (marked, renamed):
        assert output(each, {"day": "2030-01-02"}, purpose="approval") is True
        assert output(each, {"day": "2030-01-02", "seats": 1}, purpose="approval") is False


def test_the_async_handler_wins_and_the_class_gives_name_and_words():
    @tool
    @dataclass
    class Square:
        """Square a number."""

        n: int

        def handle(self):
            return 0

        async def handle_async(self):
            return self.n**2

        @classmethod
        def examples(cls):
            return [("three", cls(3))]

    [declared] = Toolbox([Square]).declarations
    assert declared["name"] == "Square"
    assert declared["description"] == 'Square a number.\nExample (three): {"n": 3}'
    assert output(Square, {"n": 4}) == 16


def test_what_cannot_be_filled_is_refused():
    with pytest.raises(TypeError, match="takes 'agent'"):
        tool(type("Needy", (), {"handle": lambda self, agent: None}))
    with pytest.raises(TypeError, match="field 'ctx'"):
        tool(type("Forged", (Booking,), {"__annotations__": {"ctx": dict}}))
