"""Tables as people save them."""

import datetime
import random
import sys

import pytest

from llamphouse.errors import ToolError
from tests.knowledge.tables.conftest import book

HEAD, NORTH, SOUTH = (
    "day,region,zip,amount",
    "2024-01-05,North,01234,1234.5",
    "2024-02-13,South,10115,-80",
)
CLEAN = f"{HEAD}\n{NORTH}\n{SOUTH}\n"
ROWS = [
    ["day", "region", "zip", "amount"],
    ["2024-01-05", "North", "01234", 1234.5],
    ["2024-02-13", "South", "10115", -80],
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        f"```csv\n{CLEAN}```\n",
        "day;region;zip;amount\n05.01.2024;North;01234;1.234,50 €\n13.02.24;South;10115;-80,00 €",
        f'{HEAD}\n1/5/2024, North ,="01234","$1,234.50"\n2/13/2024 12:00 AM,South,10115,($80.00)',
        f'{HEAD}\n5 Jan 2024,North,01234,1\'234.5\n"February 13th, 2024",South,10115,80-',
        f"Sales, all shops\nExported:,2024-03-01\n\n{HEAD}\n\n{NORTH}\n,,,\n{SOUTH}\n\nBy Ann\n",
        f"Sales,,,\n{CLEAN}Total,,,1154.5\nAverage,,,577.25\nSource: the tills,,,\n",
        f"{HEAD}\n{NORTH}\n,North Total,,1234.5\n{HEAD}\n{SOUTH}\n,South Total,,-80\n,,,1154.5",
        f"{HEAD}\n,Total,,1154.5\n{NORTH}\n{SOUTH}",
        "".join(f",{line},,\n" for line in CLEAN.split()),
    ],
)
def test_each_way_of_saving_gives_the_same_rows(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize(
    ("cells", "message", "options", "values"),
    [
        (
            "1.234 2.500",
            "row 2, column 'b': '1.234' may be 1.234 or 1234",
            {"decimal": ","},
            [1234, 2500],
        ),
        ("01/02/2024", '2024-02-01 or 2024-01-02; set "dates"', {"dates": "mdy"}, ["2024-01-02"]),
        ("1,5 2.25", 'row 3.*does not fit "decimal"', {"text": ["b"]}, ["1,5", "2.25"]),
        ("13/01/2024 01/13/2024", "does not fit", {"text": ["b"]}, ["13/01/2024", "01/13/2024"]),
        ("1 2 many", "row 4.*'many' is not a number", {"text": ["b"]}, ["1", "2", "many"]),
        ("$5 €6", r"is not in \$", {"text": ["b"]}, ["$5", "€6"]),
    ],
)
def test_an_unclear_column_is_named_and_an_option_settles_it(read, cells, message, options, values):
    content = "a;b\n" + "\n".join(f"x;{cell}" for cell in cells.split())
    with pytest.raises(ToolError, match=message):
        read(content)
    assert [value for _, value in read(content, **options)[1:]] == values


@pytest.mark.parametrize(
    ("content", "message", "options", "last"),
    [
        ("firm,n\nBP,1\nTotal,5\nShell,2", 'row 3.*"totals"', {"totals": "keep"}, ["Shell", 2]),
        ("firm,n\nBP,1\nShell,2\nTotal sales,4", '"totals"', {"totals": "drop"}, ["Shell", 2]),
        (
            "a,b\nx,1\nOld Kent Road East,",
            "a note",
            {"totals": "keep"},
            ["Old Kent Road East", None],
        ),
        ("Ann,1\nBob,2", 'row 1.*"header_row"', {"header_row": 0}, ["Bob", 2]),
        ("n\n1,5\n2,5", '"delimiter"|"header_row"', {"delimiter": ";"}, [2.5]),
        ("a,b\nCafé,1".encode("cp1252"), '"encoding"', {"encoding": "cp1252"}, ["Café", 1]),
    ],
)
def test_so_is_an_unclear_file(read, content, message, options, last):
    with pytest.raises(ToolError, match=message):
        read(content)
    assert read(content, **options)[-1] == last


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a;b\n1.234;0,5", [["a", "b"], [1234, 0.5]]),
        (
            "land,n,share\nNA,n/a,12%\nDE,3,7.5%",
            [["land", "n", "share"], ["NA", None, 0.12], ["DE", 3, 0.075]],
        ),
        ("v,tel\n1.2.10,+4930123456789", [["v", "tel"], ["1.2.10", "+4930123456789"]]),
        ("date,n\n45296,45296", [["date", "n"], ["2024-01-05", 45296]]),
        ("a,2023,2024\nx,1,2", [["a", "2023", "2024"], ["x", 1, 2]]),
        ("a,A,\nx,y,z", [["a", "A_2", "column_3"], ["x", "y", "z"]]),
        ("a,b\n,kg\nx,1\ny,2", [["a", "b kg"], ["x", 1], ["y", 2]]),
        ("a,b\n,1999\nx,2000\ny,2001", [["a", "b"], [None, 1999], ["x", 2000], ["y", 2001]]),
        ("a,b\nx,\ny,\n\nz,3", [["a", "b"], ["x", None], ["y", None], ["z", 3]]),
        (
            "a,b,c\nx,,\ny,,\nz,u,\n\nv,w,3",
            [
                ["a", "b", "c"],
                ["x", None, None],
                ["y", None, None],
                ["z", "u", None],
                ["v", "w", 3],
            ],
        ),
        (
            "a,b\nTotal Gym,1\nTotal Recall,2\ny,3",
            [["a", "b"], ["Total Gym", 1], ["Total Recall", 2], ["y", 3]],
        ),
    ],
)
def test_what_only_looks_odd_is_kept(read, content, rows):
    assert read(content) == rows


def test_numbers_come_back_from_any_spelling(read):
    chance = random.Random(8)
    for marks in (",.", ".,", " ,", "'.", "\u202f,"):
        values = [round(chance.uniform(-1, 1) * 10 ** chance.randrange(9), 2) for _ in range(50)]
        spelled = (f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values)
        assert read("a;b\n" + "\n".join(f"x;{text}" for text in spelled))[1:] == [
            ["x", v] for v in values
        ]


def test_a_workbook_with_sheets_merged_cells_formats_and_a_total(read):
    made = book(
        ["Budget"],
        ["region", "zip", "Q1", None, "Q2", None],
        [None, None, "plan", "real", "plan", "real"],
        ["North", 1234, 1, 2, 3, 4],
        [None, 10115, 5, 6, 7, 8],
        ["Total", None, "=SUM(C4:C5)"],
    )
    for cells in ("A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5"):
        made.active.merge_cells(cells)
    made.active["B4"].number_format = "00000"
    for row in (["day"], [datetime.date(2024, 1, 5)]):
        (made["Due dates"] if "Due dates" in made else made.create_sheet("Due dates")).append(row)
    assert read(made, "t_Sheet") == [
        ["region", "zip", "Q1 plan", "Q1 real", "Q2 plan", "Q2 real"],
        ["North", "01234", 1, 2, 3, 4],
        ["North", "10115", 5, 6, 7, 8],
    ]
    assert read(made, "t_Due_dates") == read(made, sheet="Due dates") == [["day"], ["2024-01-05"]]


def test_a_workbook_that_cannot_be_read_says_why(read, monkeypatch):
    with pytest.raises(ToolError, match=r"row 2, column 'b'.*no saved result"):
        read(book(["a", "b"], ["x", "=1+1"], ["y", 3]))
    with pytest.raises(ToolError, match="not a sound XLSX"):
        read(b"PK\x03\x04 and no more")
    made = book(["a"])
    with pytest.raises(ToolError, match="no sheet 'x', only: Sheet"):
        read(made, sheet="x")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ToolError, match="pip install openpyxl"):
        read(b"PK\x03\x04")
