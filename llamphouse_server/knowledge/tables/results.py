"""The caps on a query, and its rows as the model reads them."""

import json
from collections.abc import Iterable, Sequence

SECONDS = 10
MOST_ROWS = 200
ROOM = 20_000  # Characters of a result, or of the schema.
LONGEST_VALUE = 2000
SAMPLE_ROWS = 3
SAMPLE_VALUE = 60
TOO_SLOW = f"the query was stopped after {SECONDS} s; make it simpler"


def table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [line(names)]
    size = len(lines[0])
    for row in rows:
        size += len(text := line(row)) + 1
        if len(lines) > MOST_ROWS or size > ROOM:
            more = f"[Only the first {len(lines) - 1} rows are shown. Aggregate, or use OFFSET.]"
            return "\n".join([*lines, more])
        lines.append(text)
    return "\n".join(lines if len(lines) > 1 else [*lines, "(No rows.)"])


def line(row: Sequence[object], longest: int = LONGEST_VALUE) -> str:
    return f"[{', '.join(_value(value, longest) for value in row)}]"


def described(definition: str, samples: Iterable[Sequence[object]]) -> str:
    return "\n".join([definition, *(f"-- {line(row, SAMPLE_VALUE)}" for row in samples)])


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _value(value: object, longest: int) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # A sum's last digits are noise.
    if isinstance(value, bytes):
        value = f"({len(value)} bytes)"
    if isinstance(value, str) and len(value) > longest:
        value = value[:longest] + "…"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | None) else str(value)
