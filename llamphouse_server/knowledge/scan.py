"""Finding near vectors quickly, with nothing but Python's big integers.

Each dimension of each vector is kept in two bits. One such bit of all the vectors is one integer,
a plane, so a single `&` or `^` does a step of the arithmetic for every vector at once. The best
by that rough score are then scored exactly.
"""

import math
import re
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from llamphouse_server.store import spaces, vectors
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.spaces import Space

BLOCK = 8192  # Vectors read at a time.
SAMPLE = 1024  # Vectors that set the levels.
RESCORED = 250  # At least; and four for each that is wanted.
USUAL_WEIGHT = 1.6  # More is more exact and slower, as each set bit of a weight is an addition.


class _Levels(NamedTuple):
    """One dimension's four levels: tables from a value's high byte to each digit of its level."""

    step: float
    digits: tuple[bytes, bytes]


class Scan:
    """One space's vectors. It reads the new ones as they come, and notices those that have gone."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._clear()

    def nearest(
        self, tx: Tx, space: Space, query: bytes, count: int, only: Sequence[int] | None
    ) -> dict[int, float]:
        """Chunks and their cosines, best first."""
        point = vectors.unpacked(query)
        with self._turn:
            self._catch_up(tx, space)
            digits = self._scores(point)
            among = self._alive if only is None else self._alive & self._mask(only)
            while True:
                rows = _highest(digits, among, max(RESCORED, 4 * count))
                found = vectors.of(tx, space, [self._chunks[row] for row in rows])
                if not (gone := sum(1 << row for row in rows if self._chunks[row] not in found)):
                    break
                among &= ~gone
                # An older snapshot lacks the vectors that a newer one has brought.
                if self._last <= spaces.last_id(tx, space):
                    self._alive &= ~gone
        far = sorted((math.dist(point, vectors.unpacked(v)), chunk) for chunk, v in found.items())
        return {chunk: 1 - (apart / vectors.UNIT) ** 2 / 2 for apart, chunk in far[:count]}

    def _clear(self) -> None:
        self._last, self._alive, self._settled = 0, 0, 0
        self._chunks = array("q")
        self._levels: list[_Levels] = []
        self._planes: list[list[int]] = []

    def _catch_up(self, tx: Tx, space: Space) -> None:
        self._read(tx, space)
        if len(self._chunks) > 2 * self._settled > 0:  # The levels were set for other data.
            self._clear()
            self._read(tx, space)
        self._settled = self._settled or len(self._chunks)

    def _read(self, tx: Tx, space: Space) -> None:
        while rows := vectors.after(tx, space, self._last, BLOCK):
            width, before = len(rows[0][2]) // 2, len(self._chunks)
            # The last row first, since the first digit of a number is its highest.
            high_bytes = b"".join(row[2] for row in reversed(rows))[1::2]
            columns = [high_bytes[at::width] for at in range(width)]
            if not self._levels:
                self._levels = list(map(_levels_of, columns))
                self._planes = [[0, 0] for _ in columns]
            for column, levels, planes in zip(columns, self._levels, self._planes, strict=True):
                for digit, table in enumerate(levels.digits):
                    planes[digit] |= int(column.translate(table), 2) << before
            self._alive |= (1 << len(rows)) - 1 << before
            self._chunks.extend(row[1] for row in rows)
            self._last = rows[-1][0]

    def _mask(self, chunks: Sequence[int]) -> int:
        wanted = set(chunks)
        return int("0" + "".join("01"[chunk in wanted] for chunk in reversed(self._chunks)), 2)

    def _scores(self, point: Sequence[int]) -> list[int]:
        """The binary digits of every vector's rough score, lowest first."""
        weights = [value * levels.step for value, levels in zip(point, self._levels, strict=False)]
        scale = USUAL_WEIGHT * len(weights) / (sum(map(abs, weights)) or 1)
        addends: defaultdict[int, list[int]] = defaultdict(list)
        for weight, planes in zip(weights, self._planes, strict=True):
            size = round(abs(weight) * scale)
            for digit, plane in enumerate(planes if size else ()):
                signed = plane if weight > 0 else plane ^ self._alive
                for bit in range(size.bit_length()):
                    if size >> bit & 1:
                        _add(addends, digit + bit, signed)
        digits: list[int] = []
        while addends:
            if len(addends[len(digits)]) == 2:
                _add(addends, len(digits), 0)
            digits.append(sum(addends.pop(len(digits))))
        return digits


def _add(addends: defaultdict[int, list[int]], place: int, plane: int) -> None:
    """A carry-save adder: three planes of one place become one, and one of the next."""
    while len(waiting := addends[place]) == 2:
        a, b = waiting
        either = a ^ b
        waiting[:] = [either ^ plane]
        place, plane = place + 1, a & b | either & plane
    waiting.append(plane)


def _highest(digits: list[int], among: int, count: int) -> list[int]:
    """The rows of `among` that have the `count` highest scores."""
    chosen = 0
    for plane in reversed(digits):
        higher = among & plane
        if (chosen | higher).bit_count() > count:
            among = higher
        else:
            chosen, among = chosen | higher, among ^ higher
    rows = list(_rows(chosen))
    return rows + [row for row, _ in zip(_rows(among), range(count - len(rows)), strict=False)]


def _rows(mask: int) -> Iterable[int]:
    return (found.start() for found in re.finditer("1", f"{mask:b}"[::-1]))


def _levels_of(column: bytes) -> _Levels:
    """Steps of one deviation about the mean, which is far from 0 in many models' dimensions."""
    sample = array("b", column[:: len(column) // SAMPLE + 1])
    mean = sum(sample) / len(sample)
    step = max(math.dist(sample, [mean] * len(sample)) / math.sqrt(len(sample)), 1)
    levels = [
        (v > mean - step) + (v > mean) + (v > mean + step) for v in array("b", bytes(range(256)))
    ]
    low, high = (bytes(b"01"[level >> digit & 1] for level in levels) for digit in (0, 1))
    return _Levels(step, (low, high))
