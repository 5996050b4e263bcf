"""A CSV or XLSX file as rows of cells, with nothing yet made of them."""

import csv
import datetime
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from llamphouse_server.knowledge.tables import dates, numbers
from llamphouse_server.knowledge.tables.options import Options, Unreadable
from llamphouse_server.tools.files.text import encoding_of

MOST_BYTES = 50 * 2**20
MOST_UNPACKED = 2 * MOST_BYTES
DELIMITERS = "\t;|,"  # Where two fit equally, the one less likely to be within a value.
UNCALCULATED = "(a formula with no saved result)"

Cell = str | int | float  # Text is trimmed, and "" is empty.


class Padded(float):
    """A workbook's number whose format adds zeros, as it must to show version 1.10."""

    places: int

    def __str__(self) -> str:
        return f"{self:.{self.places}f}"


class Row(NamedTuple):
    number: int  # As an editor or a spreadsheet shows it.
    cells: list[Cell]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def shown(self) -> str:
        return ", ".join(str(cell) for cell in self.cells if cell != "")[:200]


class Grid(NamedTuple):
    sheet: str | None
    rows: list[Row]


def is_value(cell: Cell) -> bool:
    """A number or a date."""
    return not isinstance(cell, str) or bool(numbers.read(cell) or dates.read(cell))


def read(file: BinaryIO, options: Options) -> list[Grid]:
    if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise _too_large()
    if data.startswith(b"PK\x03\x04"):
        return _workbook(data, options)
    if not (encoding := options.encoding or encoding_of(data[:8192])):
        raise Unreadable("it is neither CSV nor XLSX; save it as one of them, with no password")
    try:
        text = data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a")
    except UnicodeError:
        raise Unreadable(
            f'it is not {encoding} text; save it as UTF-8, or set "encoding", such as "cp1252"'
        ) from None
    return [Grid(None, _csv(text, options.delimiter))]


def _csv(text: str, delimiter: str | None) -> list[Row]:
    csv.field_size_limit(MOST_BYTES)
    if text.lstrip().startswith("```"):  # As copied from a chat.
        text = re.sub(r"(?m)^```\w*", "", text)
    if declared := re.match(r'"?sep=([^"\r\n])[^\r\n]*', text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    return list(_rows(text, delimiter or _delimiter(text[: 2**20]), strict=True))


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    lines, number = io.StringIO(text, newline=""), 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield Row(number, [_trimmed(cell) for cell in cells])
            number = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(
            f'row {number} has a stray quote ({error}); correct it, or set "delimiter"'
        ) from None


def _delimiter(start: str) -> str:
    def fit(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in islice(_rows(start, delimiter, False), 200))
        split = [count for width, count in widths.items() if width > 1]
        # Among many rows of one value, it is just part of some.
        is_rare = widths[1] > max(10, sum(split))
        return 0 if is_rare else sum(split) + max(split, default=0)

    best = max(DELIMITERS, key=fit)
    return best if fit(best) else "\x1f"


def _trimmed(text: str) -> str:
    if text.isascii() and "\r" not in text and text[:2] != '="':
        return text.strip()
    text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    text = re.sub("\r\n?", "\n", text).strip().strip("\u200b\ufeff")
    return text[2:-1] if re.fullmatch(r'="[^"]*"', text) else text  # How exports keep zeros.


def _workbook(data: bytes, options: Options) -> list[Grid]:
    try:
        from openpyxl import load_workbook  # type: ignore[import-untyped,unused-ignore]
    except ImportError:
        raise Unreadable("XLSX needs openpyxl; run: pip install openpyxl") from None
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > MOST_UNPACKED
        ):
            raise _too_large()
        book = load_workbook(io.BytesIO(data), data_only=True)
        formulas = load_workbook(io.BytesIO(data), read_only=True)
    except Unreadable:
        raise
    except Exception as error:  # It raises whatever the damage leads to.
        raise Unreadable(f"it is not a sound XLSX file ({error}); save it again") from None
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if options.sheet is not None:
        sheets = [sheet for sheet in book.worksheets if sheet.title == options.sheet]
        if not sheets:
            raise Unreadable(
                f"it has no sheet '{options.sheet}', only: {', '.join(book.sheetnames)}"
            )
    return [Grid(sheet.title, _sheet(sheet, formulas[sheet.title])) for sheet in sheets]


def _sheet(sheet: Any, formulas: Any) -> list[Row]:
    # By the cells that exist, since formatting may stretch a sheet to a million rows.
    found: dict[int, dict[int, Cell]] = {}
    formulas.reset_dimensions()
    for written in formulas.iter_rows():
        for each in written:
            if each.value is not None:
                cell = sheet.cell(each.row, each.column)
                # A formula whose result is the empty text has a type of text.
                is_lost = each.data_type == "f" and cell.value is None and cell.data_type == "n"
                value = UNCALCULATED if is_lost else cell_value(cell)
                found.setdefault(each.row, {})[each.column] = value
    for merged in sheet.merged_cells.ranges:
        # A label holds for each of its rows. A number would then be counted twice.
        label = found.get(merged.min_row, {}).get(merged.min_col)
        if label and isinstance(label, str):
            for number in found.keys() & range(merged.min_row, merged.max_row + 1):
                found[number][merged.min_col] = label
    columns = sorted({column for cells in found.values() for column in cells})
    if len(columns) * len(found) > MOST_BYTES:
        raise _too_large()
    return [Row(n, [cells.get(column, "") for column in columns]) for n, cells in found.items()]


def cell_value(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return f"{value:0{len(cell.number_format)}}"
    if isinstance(value, float) and (form := re.fullmatch(r"0\.(0+)", cell.number_format)):
        padded = Padded(value)
        padded.places = len(form[1])
        return padded if float(str(padded)) == value else value
    if isinstance(value, int | float):
        return value
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else _trimmed(str(value))


def _too_large() -> Unreadable:
    return Unreadable('it is too large for "tables"; import it into SQLite, and use "database"')
