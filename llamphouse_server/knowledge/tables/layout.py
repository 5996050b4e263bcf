"""Finding the table in a grid: its header, and the rows that are data and not titles or totals."""

import re
from bisect import bisect
from itertools import pairwise, takewhile
from typing import NamedTuple

from llamphouse_server.knowledge.tables import stacking, totals
from llamphouse_server.knowledge.tables.grids import Cell, Row, is_value
from llamphouse_server.knowledge.tables.options import Options, Unreadable

# Among numbers or dates these are no value. Among words they are words: NA is Namibia.
_MISSING = re.compile(
    r"n/?a|n\.a\.|nan|null|none|nil|#n/a|\\n|\?|\.|[$€£]? ?[-\u2013\u2014]+ ?€?", re.I
)
_NOTE = re.compile(r"[#*(©]|\w+:|(?:generated|exported|printed|created) (?:by|on|at) ", re.I)
_HEADING = re.compile(r"(?:19|20)[0-9]{2}")  # A number that may well name a column.


class Layout(NamedTuple):
    names: list[str]
    rows: list[Row]  # Each has a cell for each name.
    left_out: list[Row]
    remarks: list[str]  # For the model.


def find(grid: list[Row], options: Options) -> Layout | None:
    if not (rows := [row for row in grid if row.filled]):
        return None
    width = max(len(row.cells) for row in rows)
    lengths = {row.number: len(row.cells) for row in rows}
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    above, headers, body = _split(rows, options.header_row)
    body, titles = stacking.as_one_page(above, headers, body)
    body, notes = _without_notes(body, headers, options.totals)
    remarks = (
        stacking.check_is_one(headers[-1], body) if headers and options.totals != "keep" else []
    )
    for row in body if headers else ():
        if Row(0, row.cells[max(lengths[header.number] for header in headers) :]).filled:
            raise Unreadable(
                f"row {row.number} has more values than the header has names; put quotes around"
                ' a value that holds the delimiter, or set "delimiter" or "header_row"'
            )
    body, sums = totals.split(body, options.totals)
    remarks += totals.doubts(body) if not options.totals else []
    used = [at for at in range(width) if any(row.cells[at] != "" for row in (*headers, *body))]
    if len(used) < width:
        headers, body = (
            [Row(n, [c[at] for at in used]) for n, c in each] for each in (headers, body)
        )
    table = Layout(_names(headers, len(used)), body, above + sums + notes, remarks)
    return _with_sections(table, titles) if titles else table


def is_missing(cell: Cell) -> bool:
    return bool(_MISSING.fullmatch(str(cell)))


def _with_sections(table: Layout, titles: list[Row]) -> Layout:
    """Each row gets the title that it stands under, or the sections could not be told apart."""
    starts, shown = [title.number for title in titles], ["", *(title.shown for title in titles)]
    rows = [Row(n, [*cells, shown[bisect(starts, n)]]) for n, cells in table.rows]
    names = _names([Row(0, [*table.names, "section"])], len(table.names) + 1)
    remark = f"The file has several titled tables, told apart by {names[-1]}: "
    remark += "; ".join(dict.fromkeys(shown[1:]))
    left_out = [row for row in table.left_out if row not in titles]
    return Layout(names, rows, left_out, [*table.remarks, remark])


def _is_words(row: Row) -> bool:
    """Or years among words, as a header may have."""
    values = [cell for cell in row.cells if is_value(cell)]
    return len(values) < row.filled and all(_HEADING.fullmatch(str(cell)) for cell in values)


def _split(rows: list[Row], given: int | None) -> tuple[list[Row], list[Row], list[Row]]:
    """What is above the header, its one or two rows, and what is below."""
    if given == 0:
        return [], [], rows
    numbered = [row.number for row in rows]
    if given and given not in numbered:
        raise Unreadable(f'row {given} is empty; correct "header_row"')
    at = numbered.index(given or _header(rows[:200]).number)
    start, end, header = at, at + 1, rows[at].cells
    below = rows[end : end + 20]
    gaps = [
        i for i, cell in enumerate(header) if cell == "" and any(r.cells[i] != "" for r in below)
    ]
    if (
        len(below) > 1
        and _is_words(below[0])
        and below[0].cells[0] in ("", header[0])
        and _names_values(below[0], below[1:])
    ):
        end += 1
    elif at and numbered[at - 1] == numbered[at] - 1:
        upper, named = rows[at - 1].cells, [cell for cell in header if cell != ""]
        completes = len(set(named)) < len(named) or any(upper[i] != "" for i in gaps)
        if (completes or upper[0] == header[0] != "") and any(cell != "" for cell in upper[1:]):
            start -= 1
    return rows[:start], rows[start:end], rows[end:]


def _names_values(row: Row, below: list[Row]) -> bool:
    """Whether it has a name or a unit where all the rows below have numbers or dates."""
    for at, cell in enumerate(row.cells):
        column = [other.cells[at] for other in below if other.cells[at] != ""]
        is_name = cell != "" and not is_missing(cell) and not is_value(cell)
        if column and all(map(is_value, column)) and (is_name or _HEADING.fullmatch(str(cell))):
            return True
    return False


def _header(rows: list[Row]) -> Row:
    sizes = sorted(row.filled for row in rows)
    usual = sizes[len(sizes) * 3 // 4]
    # A title fills little of its row.
    wide = [row for row in rows if row.filled * 2 > usual or _has_only_corner_empty(row, usual)]
    wide = [row for row in wide if not str(row.cells[0]).startswith("# ")] or wide
    while len(wide) > 2 and _is_remark(wide[0], wide[1:], usual):
        wide = wide[1:]
    if not (leading := list(takewhile(_is_words, wide))):
        raise Unreadable(
            f"row {wide[0].number} ({wide[0].shown}) looks like data, not like the columns' names;"
            ' set "header_row" to the header\'s row, or to 0 if there is none'
        )
    return leading[0]


def _has_only_corner_empty(row: Row, usual: int) -> bool:
    return usual == 2 and row.cells[0] == "" and row.filled == 1


def _is_remark(row: Row, later: list[Row], usual: int) -> bool:
    """Such as `Exported:, 2024-01-05` above the header of a narrow table."""
    if row.filled > 2 or row.cells[0] == "":
        return False
    if sum(str(cell).endswith(":") for cell in row.cells) == str(row.cells[0]).endswith(":") == 1:
        return True
    return any(
        _is_words(header)
        and header.filled >= usual
        and (row.filled < usual or header.number > before.number + 1)
        and not _is_words(first)
        for before, (header, first) in zip([row, *later], pairwise(later[:6]), strict=False)
        if before is row or before.filled < usual or _is_words(before)
    )


def _names(headers: list[Row], width: int) -> list[str]:
    names: dict[str, str] = {}
    group = ""
    for at in range(width):
        words = [" ".join(str(header.cells[at]).replace("\0", "").split()) for header in headers]
        if len(words) == 2:  # The upper name also holds for the unnamed columns after it.
            words[1] = words[1].strip("-")  # In a row of units, it stands for none.
            words[0] = group = words[0] or group
            group = group if words[1] not in ("", group) else ""
        name = base = " ".join(dict.fromkeys(filter(None, words))) or f"column_{at + 1}"
        count = 1
        while name.lower() in names:
            name = f"{base}_{(count := count + 1)}"
        names[name.lower()] = name
    return list(names.values())


def _without_notes(
    body: list[Row], headers: list[Row], wish: str | None
) -> tuple[list[Row], list[Row]]:
    """Last rows with one text each are notes, unless they could be data with values missing."""
    if not body or (model := (headers or body)[0]).filled < 2:
        return body, []
    first, end = next(at for at, cell in enumerate(model.cells) if cell != ""), len(body)
    for row in reversed(body):
        if row.filled > 1 or not _is_words(row) or not any(row.cells[: first + 1]):
            break
        end -= 1
    for at in range(max(end, 1), len(body)):
        row = body[at]
        is_apart = row.number > body[at - 1].number + 1
        if is_apart or _NOTE.match(row.shown) or is_value(body[0].cells[first]):
            return body[:at], body[at:]
        if len(row.shown.split()) > 3 and wish != "keep":
            if wish == "drop":
                return body[:at], body[at:]
            raise Unreadable(
                f'row {row.number} ({row.shown}) may be a note or data; set "totals" to "drop" or'
                ' "keep"'
            )
    return body, []
