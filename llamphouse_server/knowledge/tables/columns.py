"""A column's type and values. What could be read in two ways is settled by the file, or refused."""

import re
import statistics
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, NoReturn, TypeVar

from llamphouse_server.knowledge.tables import dates, numbers, spelling
from llamphouse_server.knowledge.tables.grids import UNCALCULATED, Cell, Padded
from llamphouse_server.knowledge.tables.layout import Layout, is_missing
from llamphouse_server.knowledge.tables.options import Options, Unreadable

T = TypeVar("T")
Readings = Mapping[str, Cell]  # By decimal mark, or by the order of a date's parts.

_DATED = re.compile(r"(?<![a-z])(?<!to.)(?:date|datum|fecha|timestamp)$|^date(?![a-z])", re.I)
_ANY_MEASURE = re.compile(r"values?|results?|figure|wert|valeur|valor|(?:19|20)[0-9]{2}", re.I)
_WAYS = {"decimal": (".", ","), "dates": dates.ORDERS}


class Column(NamedTuple):
    name: str
    type: str
    values: list[Cell | None]
    remark: str = ""


class _Draft:
    def __init__(self, name: str, layout: Layout, at: int, options: Options) -> None:
        self._name, self._cells = name, [row.cells[at] for row in layout.rows]
        self._rows, self._is_first = layout.rows, at == 0 and len(layout.names) > 1
        self._is_mixed = False  # Percentages among other measures.
        self._readings: dict[Cell, Readings] = {}
        self.option, self._unit = "", ""  # The option says how to read it. Text has none.
        cells = [cell for cell in dict.fromkeys(self._cells) if cell != ""]
        if UNCALCULATED in cells:
            self._refuse(UNCALCULATED, "cannot be read; save the file from a spreadsheet program")
        given = [cell for cell in cells if not is_missing(cell)]
        # By spelling, since a workbook's 1.1 and 1.10 are equal as cells.
        is_padded = Padded in map(type, self._cells)
        spelled = (c for c in self._cells if c != "" and not is_missing(c)) if is_padded else given
        self._spelled = {str(cell): cell for cell in spelled}
        if name not in (options.text or ()) and not spelling.are_labels(
            name, given, self._spelled.keys()
        ):
            self._read_as_numbers(given)
            if not self.option:
                self._read_as_dates(given)
        self.ways = list(_WAYS.get(self.option, ()))
        if self.option and (chosen := getattr(options, self.option)):
            self.ways = [chosen]
        for cell, readings in self._readings.items():
            if not (ways := [way for way in self.ways if way in readings]):
                self._refuse(
                    cell,
                    f'does not fit "{self.option}": "{self.ways[0]}", as the rest of the column'
                    f" must; correct it, or {self._as_text}",
                )
            self.ways = ways

    @property
    def _as_text(self) -> str:
        return f'set "text": ["{self._name}"]'

    def finish(self, elsewhere: set[str], taken: set[str]) -> list[Column]:
        """`elsewhere` are the ways that the table's other columns must be read in."""
        if not self.option:
            return [self._written(self._name)]
        ways = [way for way in self.ways if {way} == elsewhere] or self.ways
        for cell, readings in self._readings.items() if len(ways) > 1 else ():
            if len({readings[way] for way in ways}) > 1:
                meanings = " or ".join(str(readings[way]) for way in ways)
                choices = " or ".join(f'"{way}"' for way in ways)
                self._refuse(cell, f'may be {meanings}; set "{self.option}" to {choices}')
        read = {cell: readings[ways[0]] for cell, readings in self._readings.items()}
        if is_serial := self._counts_days(read.values()):
            read = {cell: dates.from_serial(float(value)) for cell, value in read.items()}
        if self.option == "dates" or is_serial:
            if all(str(value)[10:] in ("", " 00:00:00") for value in read.values()):
                read = {cell: str(value)[:10] for cell, value in read.items()}
            return [Column(self._name, "TEXT", list(map(read.get, self._cells)), "ISO 8601")]
        is_whole = all(isinstance(value, int) and abs(value) < 2**63 for value in read.values())
        if not is_whole:
            read = {cell: float(value) for cell, value in read.items()}
        remark = "a fraction: 0.5 is 50%" if self._unit == "%" else self._unit
        kind = "INTEGER" if is_whole else "REAL"
        column = Column(self._name, kind, list(map(read.get, self._cells)), remark)
        return self._without_loss(column, read, taken)

    def _without_loss(
        self, column: Column, read: dict[Cell, Cell], taken: set[str]
    ) -> list[Column]:
        """Where the file does not say whether the spelling matters, the model gets both."""
        values = {text: read[cell] for text, cell in self._spelled.items()}
        is_lossy = self._is_mixed or spelling.drops_digits(values)
        if not self._unit and not spelling.is_amount(self._name):
            merges = spelling.merges(values)
            if merges and self._is_first and len(values) == len(self._cells):  # The rows' key.
                return [self._written(self._name)]
            is_lossy = is_lossy or merges or spelling.drops_signs(values)
        if not is_lossy:
            return [column]
        name = f"{self._name}_text"
        while name.lower() in taken:
            name += "_"
        remark = "the column before, as written; use it to tell ids, versions and units apart"
        if self._is_mixed:
            column = column._replace(remark="of several units; a percentage is a fraction")
        return [column, self._written(name)._replace(remark=remark)]

    def _written(self, name: str) -> Column:
        values = [str(cell) or None for cell in self._cells]
        if {value.lower() for value in set(values) if value} <= {"true", "false"}:
            values = [value and value.lower() for value in values]
        return Column(name, "TEXT", list(values))

    def _counts_days(self, values: Iterable[Cell]) -> bool:
        """By its name, and by numbers that would lie between 1982 and 2064."""
        is_dated = self.option == "decimal" and not self._unit and _DATED.search(self._name)
        return bool(is_dated) and all(30_000 <= float(value) < 60_000 for value in values)

    def _read_as_numbers(self, cells: list[Cell]) -> None:
        def read(cell: Cell) -> numbers.Number | None:
            is_text = isinstance(cell, str)
            return numbers.read(str(cell)) if is_text else numbers.Number(dict.fromkeys(".,", cell))  # type: ignore[arg-type]

        found = self._all(cells, read, "a number")
        for cell, number in found:
            self.option, self._readings[cell] = "decimal", number.by_mark
            self._unit = self._unit or number.unit
            if number.unit not in ("", self._unit):
                self._refuse(
                    cell,
                    f"is not in {self._unit}, as those above are; convert it, or {self._as_text}",
                )
        if self._unit == "%":
            self._check_bare(dict(found))

    def _check_bare(self, found: dict[Cell, numbers.Number]) -> None:
        """Among percentages, 15 may have lost its sign. 0.15 is a fraction, and 1200 is neither."""
        sizes = {cell: abs(min(number.by_mark.values())) for cell, number in found.items()}
        shares = [size for cell, size in sizes.items() if found[cell].unit]
        fraction = min(10 * statistics.median(shares), 1)
        bare = [cell for cell in found if isinstance(cell, str) and not found[cell].unit]
        if bare := [cell for cell in bare if sizes[cell] and sizes[cell] >= fraction]:
            is_large = max(map(sizes.__getitem__, bare)) > max(100, 300 * max(shares))
            self._is_mixed = is_large or bool(_ANY_MEASURE.fullmatch(self._name))
            if not self._is_mixed:
                self._refuse(bare[0], f"has no %, as others there have; add it, or {self._as_text}")

    def _read_as_dates(self, cells: list[Cell]) -> None:
        for cell, readings in self._all(
            cells, lambda cell: dates.read(str(cell)) or None, "a date"
        ):
            self.option, self._readings[cell] = "dates", readings

    def _all(
        self, cells: list[Cell], read: Callable[[Cell], T | None], kind: str
    ) -> Iterable[tuple[Cell, T]]:
        """Every cell's reading, or nothing if the column is of another kind."""
        found = {cell: value for cell in cells if (value := read(cell)) is not None}
        if found and (others := {cell: None for cell in cells if cell not in found}):
            fitting, odd = (sum(map(each.__contains__, self._cells)) for each in (found, others))
            if fitting >= odd:
                problem = f"is not {kind}, as others there are; correct it, or {self._as_text}"
                self._refuse(next(iter(others)), problem)
            return ()
        return found.items()

    def _refuse(self, cell: Cell, problem: str) -> NoReturn:
        number = self._rows[self._cells.index(cell)].number
        raise Unreadable(f"row {number}, column '{self._name}': '{str(cell)[:80]}' {problem}")


def typed(layout: Layout, options: Options) -> list[Column]:
    drafts = [_Draft(name, layout, at, options) for at, name in enumerate(layout.names)]
    settled = [draft for draft in drafts if len(draft.ways) == 1]
    taken, columns = {name.lower() for name in layout.names}, []
    for draft in drafts:
        elsewhere = {other.ways[0] for other in settled if other.option == draft.option}
        columns += draft.finish(elsewhere, taken)
    return columns
