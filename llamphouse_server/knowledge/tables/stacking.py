"""One table below another: the pages and sections of a report, or a table with other columns."""

import re
from itertools import pairwise

from llamphouse_server.knowledge.tables.grids import Cell, Row, is_value
from llamphouse_server.knowledge.tables.options import Unreadable

_PAGE = re.compile(
    r"(?:page|seite|página|pagina) \d+(?: ?(?:of|von|sur|de|di|/) ?\d+)?|.*\bcontinued\b.*"
    r"|(?:generated|exported|printed|created)(?::| by | on | at ).*",
    re.I,
)
_COLUMN = re.compile(
    r"(?:\w+[ _])?(?:name|id|code|type|kind|category|status|title|description|note|comment|role"
    r"|e-?mail|phone|address|city|town|country|region|location|department|team|manager|owner"
    r"|employee|person|contact|customer|client|supplier|vendor|company|product|item|project|task"
    r"|colou?r|size|language|capital|currency|author|genre|term|definition|question|answer|key"
    r"|value|date|url|priority|stadt|ort|land|produkt|nom|ville|pays|nombre|ciudad|país)s?",
    re.I,
)


def as_one_page(
    above: list[Row], headers: list[Row], body: list[Row]
) -> tuple[list[Row], list[Row]]:
    """The rows without what each page repeats, and the titles, if its sections have their own."""
    repeated, kept, sections = [header.cells for header in headers], list[Row](), list[Row]()
    titles = [row.cells for row in above]
    for row in body:
        if row.cells not in repeated:
            kept.append(row)
            continue
        again = []  # The first section's title, where that section goes on.
        while len(kept) > 1 and (kept[-1].cells in titles or _is_page_mark(kept[-1])):
            if [(title := kept.pop()).cells] == titles[-1:]:
                again = [title]
        is_apart = len(kept) > 1 and kept[-1].number > kept[-2].number + 1
        if is_apart and kept[-1].filled == 1 < row.filled:
            sections.append(kept.pop())
        elif sections:
            sections += again
    first = [row for row in above[-1:] if sections and row.filled == 1]
    return kept, first + sections


def _is_page_mark(row: Row) -> bool:
    return row.filled <= 2 and bool(_PAGE.fullmatch(row.shown))


def check_is_one(header: Row, body: list[Row]) -> list[str]:
    """Refuses a second header among words, where no column's type gives it away.

    Gives a remark where only an empty row suggests one.
    """
    if header.filled < 2 or any(_has_values(body[:20], at) for at in range(len(header.cells))):
        return []
    doubts = []
    for at, (before, row) in enumerate(pairwise(body[:-1]), 1):
        is_apart = _follows_gap(body, at) or (before.filled == 1 and _follows_gap(body, at - 1))
        if row.filled < 2 or not (is_apart or _COLUMN.fullmatch(str(row.cells[0]))):
            continue
        above = [other for other in body[max(at - 20, 0) : at] if other.filled > 1]
        if above and _is_header(row, header, above, body[at + 1 : at + 21], is_apart):
            raise Unreadable(
                f"row {row.number} ({row.shown}) looks like the header of another table; give each"
                ' a sheet or a file of its own, or set "totals" to "keep" if it is data'
            )
        if is_apart:
            doubts.append(f"Set apart in the file, and may begin another table: {row.shown}")
    return doubts if len(doubts) < 3 else []  # Many gaps are just spacing.


def _has_values(rows: list[Row], at: int) -> bool:
    cells = [row.cells[at] for row in rows if row.cells[at] != ""]
    return sum(map(is_value, cells)) * 2 > len(cells)


def _follows_gap(body: list[Row], at: int) -> bool:
    return at > 0 and body[at].number > body[at - 1].number + 1


def _is_header(row: Row, header: Row, above: list[Row], below: list[Row], is_apart: bool) -> bool:
    def names_in(row: Row) -> int:
        return sum(c in header.cells or bool(_COLUMN.fullmatch(str(c))) for c in row.cells if c)

    named, others = names_in(row), above + below
    if is_apart:
        shares_a_name = any(cell in header.cells for cell in row.cells if cell)
        is_named = (shares_a_name or named * 2 > row.filled) and all(
            names_in(other) < named for other in others
        )
        width, style = _width(row), _style(row)
        is_narrower = all(_width(other) > width for other in above) and len(below) > 1
        is_narrower = is_narrower and width == max(map(_width, below))
        # Written as the header is, and as neither table's rows are.
        is_alike = style == _style(header) and style not in map(_style, others)
        is_header = is_named or is_narrower or is_alike
    else:
        is_header = named == row.filled and not any(map(names_in, others))
    return is_header and not any(map(is_value, row.cells))


def _width(row: Row) -> int:
    return max(at for at, cell in enumerate(row.cells) if cell != "")


def _style(row: Row) -> set[tuple[bool, bool, bool]]:
    def of(cell: Cell) -> tuple[bool, bool, bool]:
        return str(cell).islower(), str(cell).isupper(), bool(re.search("[0-9@/]", str(cell)))

    return {of(cell) for cell in row.cells if cell != ""}
