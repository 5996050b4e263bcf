import array
import itertools
import sqlite3
from collections import UserString, namedtuple
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntFlag, StrEnum
from pathlib import PurePosixPath
from types import MappingProxyType
from uuid import UUID

import pytest
from pydantic import BaseModel, SecretStr

from llamphouse.tools.results import MAX_DEPTH, to_json
from llamphouse.wire import strict_json


@dataclass(slots=True)
class Price:
    amount: Decimal


class Account(BaseModel):
    token: SecretStr
    raw: bytes = b""


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        *((same, same) for same in (0, False, [], "", None, 2**70, {"a": [1.5]})),
        (datetime(2026, 1, 2), "2026-01-02T00:00:00"),
        (timedelta(0), "PT0S"),
        (timedelta(days=2, seconds=10), "P2DT10S"),
        (-timedelta(minutes=90, microseconds=500), "-PT1H30M0.0005S"),
        (Price(Decimal("0.10")), {"amount": "0.10"}),
        (["é".encode(), b"\xff", bytearray(b"\0")], ["é", "base64:/w==", "base64:AA=="]),
        (b"base64:", "base64:YmFzZTY0Og=="),
        ({10, 9}, [9, 10]),
        ({"b", "a", None}, [None, "a", "b"]),
        ({"b": 1, "a": 2}.keys(), ["b", "a"]),
        ([float("nan"), float("inf"), -float("inf")], ["NaN", "Infinity", "-Infinity"]),
        (Account(token="hush"), {"token": "**********", "raw": ""}),
        (Account(token="hush", raw=b"\xff"), {"token": "**********", "raw": "base64:/w=="}),
        (Enum("Day", {"ONE": date(2026, 1, 1)}).ONE, "2026-01-01"),
        ([StrEnum("Size", "s").s, IntFlag("Mode", "R W")(3)], ["s", 3]),
        ({1: 0, None: 0, (1, "a"): 0}, {"1": 0, "null": 0, '[1,"a"]': 0}),
        (MappingProxyType({date(2026, 1, 1): (1,)}), {"2026-01-01": [1]}),
        (namedtuple("Point", "x y")(1, 2), {"x": 1, "y": 2}),
        ((n * n for n in range(3)), [0, 1, 4]),
        (array.array("d", [float("nan")]), ["NaN"]),
        ([PurePosixPath("a/b"), UserString("ab"), 1j], ["a/b", "ab", "1j"]),
        (UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (Price, str(Price)),
    ],
)
def test_values_become_strict_json(value, wanted):
    converted = to_json(value)
    assert repr(converted) == repr(wanted)
    assert strict_json.decode(strict_json.encode(converted)) == wanted


def test_a_database_row_keeps_its_column_names():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        assert to_json(database.execute("select 1 as n")) == [{"n": 1}]


def test_a_value_may_appear_twice_but_not_inside_itself():
    shared = [1]
    assert to_json([shared, shared]) == [[1], [1]]
    shared.append(Price(shared))
    with pytest.raises(ValueError, match="list contains itself"):
        to_json(shared)


def test_the_deepest_result_still_fits_in_a_message():
    value = []
    for _ in range(MAX_DEPTH - 1):
        value = [value]
    message = {"data": {"result": {"output": to_json(value)}}}
    assert strict_json.decode(strict_json.encode(message)) == message
    with pytest.raises(ValueError, match="nested deeper than the limit"):
        to_json([value])


def test_what_would_be_lost_or_never_end_is_refused():
    for value, cause in [
        ({1: "a", "1": "b"}, "two keys"),
        (itertools.repeat(0), "more than 1,000,000 items"),
        (10**5000, "digits"),
    ]:
        with pytest.raises(ValueError, match=cause):
            to_json(value)
