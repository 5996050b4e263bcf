"""Rows that sum up others, and would be counted twice. A company, too, may be called Total."""

import math
import re

from llamphouse_server.knowledge.tables import numbers
from llamphouse_server.knowledge.tables.grids import UNCALCULATED, Cell, Row, is_value
from llamphouse_server.knowledge.tables.options import Unreadable

LONG_ODDS = 50

_TOTAL = (
    r"(?:grand |sub-? ?|sous-)?total(?:s|e|es| général)?|totaal|sum|summe|somme|suma|soma|razem"
    r"|(?:gesamt|zwischen)(?:summe|ergebnis)?|insgesamt|итого|всего|合计|总计|合計|小计|小計"
    r"|totalt|totali|summa|yhteensä|celkem|összesen|toplam|ukupno|i alt|합계|σύνολο"
)
_IS_TOTAL = re.compile(rf"(?:{_TOTAL}) ?:?", re.IGNORECASE)
_HAS_TOTAL = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
# "All regions", but neither "All Saints" nor "All others".
_ALL = re.compile(r"(?i:all|overall|combined|alle|tous|todos)(?: (?!others)[a-z]+s)?:?")
_ANY_ALL = re.compile(r"(?:all|overall|combined|alle|tous|todos)\b(?! other)", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?:average|mean|median|count|min|max|mittelwert|moyenne) ?:?", re.IGNORECASE
)


def split(body: list[Row], wish: str | None) -> tuple[list[Row], list[Row]]:
    """The data, and the totals."""
    if wish == "keep" or len(body) < 2:
        return body, []
    kept, totals, since = list[Row](), list[Row](), 0
    for row in body:
        texts = [cell for cell in row.cells if isinstance(cell, str) and cell]
        is_last, follows_total = row is body[-1], bool(totals and since == len(kept))
        if not (is_last or follows_total or _HAS_TOTAL.search("\n".join(texts))):
            kept.append(row)
            continue
        words = [text for text in texts if text != UNCALCULATED and not is_value(text)]
        label = next(filter(_HAS_TOTAL.search, words), "")
        is_named = bool(_IS_TOTAL.fullmatch(label))
        is_bare = len(words) <= 1 and row.filled < (kept[-1] if kept else body[-1]).filled
        is_total = is_suspect = False
        if label and len(words) <= 2:
            groups = [kept[since:], kept] if kept else [body[1:]]
            # Equal to a single row, it may be chance.
            least = 1 if is_named or is_bare else 2
            is_total = any(len(rows) >= least and _adds_up(row, rows) for rows in groups)
            is_total |= is_named and is_bare and is_last
            is_suspect = is_bare or (is_named + is_last + (len(words) == 1) > 1)
        elif is_last and len(words) == 1 and _is_unnamed_total(row, words[0], kept, wish):
            is_total = True
        elif words:
            is_total = follows_total and bool(_SUMMARY.fullmatch(words[0]))
            is_suspect = is_last and len(words) == 1 and bool(_SUMMARY.fullmatch(words[0]))
        elif is_last and is_bare:
            is_total = len(kept) > 1 and _adds_up(row, kept)
        if is_total or (is_suspect and wish == "drop"):
            totals.append(row)
            since = len(kept)
        elif is_suspect:
            raise Unreadable(
                f"row {row.number} ({row.shown}) looks like a total, but is not the sum of the"
                ' rows above; set "totals" to "drop" or "keep"'
            )
        else:
            kept.append(row)
    return kept, totals


def doubts(body: list[Row]) -> list[str]:
    """What the model should know of a last row that was kept. No long table adds up by chance."""
    if not 3 < len(body) < 200 or not _own_sums(body[-1], body[:-1]):
        return []
    return [f"The last row equals the sum of the others, and may be their total: {body[-1].shown}"]


def _is_unnamed_total(row: Row, label: str, above: list[Row], wish: str | None) -> bool:
    """No list has every word for a total. A sum that can hardly be chance is asked about."""
    if len(above) < 2 or not (sums := _own_sums(row, above)):
        return False
    if _ALL.fullmatch(label) or (len(above) > 2 and _ANY_ALL.match(label)):
        return True
    if wish == "drop":
        return len(above) > 2
    is_small = len(sums) == 1 and abs(sum(sums[0])) < 100
    if len(above) > 2 and not is_small and _odds(sums) >= LONG_ODDS:
        raise Unreadable(
            f'row {row.number} ({row.shown}) is the sum of the rows above; set "totals" to "drop"'
            ' or "keep"'
        )
    return False


def _own_sums(row: Row, above: list[Row]) -> list[list[float]]:
    """The columns that it sums up. None if it has an id or a date of its own, as data do."""
    sums = _sums_in(row, above)
    return [] if is_value(row.cells[0]) and 0 not in sums else list(sums.values())


def _odds(columns: list[list[float]]) -> float:
    """Roughly against such sums by chance. Round amounts often add up: 100, 200, 300 and 600.

    Columns in proportion count once, and each row after the third makes so large a value rarer.
    """
    shapes = set()
    for column in columns:
        cents = [abs(round(amount * 100)) for amount in column]
        step = math.gcd(*cents) or 1
        shapes.add(tuple(each // step for each in cents))
    rows = max(sum(map(bool, shape)) for shape in shapes)
    return math.prod(map(sum, shapes)) * 2.0 ** min(rows - 3, 10) if rows > 1 else 0


def _adds_up(total: Row, rows: list[Row]) -> bool:
    return UNCALCULATED in total.cells or bool(_sums_in(total, rows))


def _sums_in(total: Row, rows: list[Row]) -> dict[int, list[float]]:
    """The amounts of each column whose sum it has, by place."""

    def amount(cell: Cell, mark: str) -> float:
        if not isinstance(cell, str):
            return cell
        return number.by_mark.get(mark, 0) if (number := numbers.read(cell)) else 0

    return {
        at: amounts
        for at, cell in enumerate(total.cells)
        for mark in ".,"
        if (stated := amount(cell, mark))
        and abs(stated - sum(amounts := [amount(row.cells[at], mark) for row in rows])) < 0.011
    }
