"""Cells that look like numbers or dates, and whose spelling matters."""

import random

import pytest

from llamphouse.errors import ToolError
from tests.knowledge.tables.conftest import book


def column(name, cells):
    return f"a;{name}\n" + "\n".join(f"x;{cell}" for cell in cells.split())


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("version", "1.1 1.10 2.0"),
        ("version", "1.0 1.10"),
        ("App Version", "1.2 1.2.3 1.4"),
        ("firmware", "2024.1.1 2024.01.01"),
        ("sectionID", "1.100 1.1"),
        ("clause", "4.2 4.20"),
        ("Part No.", "1E+5 100000 1e5"),
        ("price code", "01.5 1.5"),
        ("dial_code", "+44 +1"),
        ("sort code", "10-11-12 20-11-12"),
        ("id", "9007199254740993 9007199254740992"),
        ("id", "1 1.0"),
        ("b", "007 7"),
        ("b", "1e5 10e4"),
        ("b", "12345678901234567890 12345678901234567891"),
    ],
)
def test_labels_stay_as_they_are_written(read, name, cells):
    assert read(column(name, cells))[1:] == [["x", cell] for cell in cells.split()]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("price", "1.1 1.10 10", [1.1, 1.1, 10]),
        ("unitPrice", "1,1 1,10", [1.1, 1.1]),
        ("cost per code", "1.1 1.10", [1.1, 1.1]),
        ("b", "$1.1 $1.10", [1.1, 1.1]),
        ("b", "1.10 2.25 3", [1.1, 2.25, 3]),
        ("b", "+5 -3 0.30000000000000004", [5, -3, 0.3]),
        ("b", "9007199254740993 1", [9007199254740993, 1]),
        ("id", "9 10 n/a", [9, 10, None]),
        ("id", "9.0 10.0", [9, 10]),
        ("release", "05.01.2024", ["2024-01-05"]),
    ],
)
def test_amounts_stay_amounts(read, name, cells, values):
    assert read(column(name, cells))[1:] == [["x", value] for value in values]


@pytest.mark.parametrize(
    ("cells", "total"),
    [("1.1 1.10", 2.2), ("1.9 1.10", 3), ("+44 +1", 45), ("01.5 2.5", 4), ("1E+5 100000", 2e5)],
)
def test_what_may_be_either_can_be_summed_and_told_apart(read, cells, total):
    asked = "sum(b), group_concat(b_text, ' ')"
    assert read(column("b", cells), select=asked)[1] == [total, cells]
    assert '"b_text" TEXT /* the column before, as written' in read.schema


def test_a_first_column_that_only_its_spelling_makes_unique_is_a_key(read):
    assert read("task,hours\n1.1,2\n1.10,3")[1:] == [["1.1", 2], ["1.10", 3]]
    assert read("price,n\n1.1,2\n1.10,3")[1:] == [[1.1, 2], [1.1, 3]]


def test_no_two_spellings_become_one_row(read):
    chance = random.Random(3)
    forms = ["{}", "{}.1", "{}.10", "0{}", "+{}", "{}E+2", "{}00", "900719925474099{}"]
    for _ in range(150):
        cells = {chance.choice(forms).format(chance.randint(2, 3)) for _ in range(4)}
        rows = read(column("b", " ".join(sorted(cells))), select="DISTINCT *")
        assert len(rows) - 1 == len(cells), cells


def test_a_workbook_shows_a_version_by_its_format(read):
    made = book(["version", "price"], [1.1, 1.1], [1.1, 1.1])
    made.active["A3"].number_format = made.active["B3"].number_format = "0.00"
    assert read(made)[1:] == [["1.1", 1.1], ["1.10", 1.1]]


@pytest.mark.parametrize("cells", ["12% 15", "95% 110", "1.2% 2% 0.5"])
def test_a_number_that_may_have_lost_its_percent_sign_is_not_guessed(read, cells):
    with pytest.raises(ToolError, match=f"column 'share': '{cells.split()[-1]}' has no %"):
        read(column("share", cells))


def test_other_numbers_among_percentages_are_read(read):
    assert read(column("share", "12% 0 0.15"), select="share")[1:] == [[0.12], [0], [0.15]]
    assert read(column("Q1", "1200 12%"))[1:] == [["x", 1200, "1200"], ["x", 0.12, "12%"]]
    assert read(column("value", "15 12%"))[1:] == [["x", 15, "15"], ["x", 0.12, "12%"]]
