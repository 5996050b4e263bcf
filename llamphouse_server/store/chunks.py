"""The chunks of documents, and finding them by their words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from llamphouse_server.store.interface import Tx, dump
from llamphouse_server.store.spaces import Space

_RANGE = "rowid BETWEEN ? AND ?"
_MATCH = {"sqlite": "chunk_terms MATCH ?", "postgres": "terms @@ CAST(? AS tsquery)"}


class Chunk(NamedTuple):
    place: str  # The end of its address: `:10-20` for lines, `#page=3` or `#part=3`.
    heading: str
    text: str


class Stored(NamedTuple):
    id: int
    document: str
    place: str
    heading: str
    text: str


def add(tx: Tx, space: Space, id: int, document: str, chunk: Chunk, terms: str) -> None:
    tx.execute(
        "INSERT INTO chunks VALUES (?, ?, 0, ?, ?, ?, ?)", (id, space.owner, document, *chunk)
    )
    tx.execute("INSERT INTO chunk_terms (rowid, terms) VALUES (?, ?)", (id, terms))


def remove(tx: Tx, space: Space, ids: range) -> None:
    ends = ids.start, ids.stop - 1
    tx.execute("DELETE FROM chunks WHERE owner = ? AND id BETWEEN ? AND ?", (space.owner, *ends))
    sql = "DELETE FROM vectors WHERE owner = ? AND chunk BETWEEN ? AND ?"
    tx.execute(sql, (space.owner, *ends))
    tx.execute(f"DELETE FROM chunk_terms WHERE {_RANGE}", ends)


def among(tx: Tx, column: str, ids: Sequence[int]) -> tuple[str, str]:
    """A condition and its one parameter, so that the statement is the same for any number."""
    if tx.dialect == "sqlite":
        return f"{column} IN (SELECT value FROM json_each(?))", dump(list(ids))
    return f"{column} = ANY (CAST(? AS BIGINT[]))", f"{{{','.join(map(str, ids))}}}"


def get(tx: Tx, space: Space, ids: Sequence[int]) -> list[Stored]:
    wanted, values = among(tx, "id", ids)
    return _select(tx, space, f"{wanted} ORDER BY id", values)


def unembedded(tx: Tx, space: Space, limit: int) -> list[Stored]:
    return _select(
        tx, space, "embedded = 0 AND id BETWEEN ? AND ? ORDER BY id LIMIT ?", *space.ids, limit
    )


def count_matches(tx: Tx, space: Space, expression: str, most: int) -> int:
    found = f"SELECT 1 FROM chunk_terms WHERE {_MATCH[tx.dialect]} AND {_RANGE} LIMIT ?"
    [(count,)] = tx.execute(
        f"SELECT COUNT(*) FROM ({found}) AS found", (expression, *space.ids, most)
    )
    return int(count)


def best_in_sqlite(
    tx: Tx, space: Space, expression: str, limit: int, only: Sequence[int] | None
) -> dict[int, float]:
    # With the `+` the ids filter one search, rather than each start its own.
    wanted, *values = ("true",) if only is None else among(tx, "+rowid", only)
    rows = tx.execute(
        f"SELECT rowid, -bm25(chunk_terms) AS score FROM chunk_terms WHERE {_MATCH['sqlite']}"
        f" AND {_RANGE} AND {wanted} ORDER BY score DESC, rowid LIMIT ?",
        (expression, *space.ids, *values, limit),
    )
    return dict(rows.fetchall())


def best_in_postgres(
    tx: Tx,
    space: Space,
    expression: str,
    limit: int,
    only: Sequence[int] | None,
    counts: dict[str, int],
) -> dict[int, float]:
    """`counts` has the matches of each term's query: `ts_rank` knows nothing of rarity."""
    sql = "SELECT SUM(written) FROM documents WHERE owner = ? AND space = ?"
    [(total,)] = tx.execute(sql, space[:2])
    weighted = [
        value
        for term, count in counts.items()
        for value in (term, math.log(1 + (max((total or 0) - count, 0) + 0.5) / (count + 0.5)))
    ]
    score = " + ".join(["ts_rank(terms, CAST(? AS tsquery), 1) * CAST(? AS REAL)"] * len(counts))
    wanted, *values = ("true",) if only is None else among(tx, "rowid", only)
    rows = tx.execute(
        f"SELECT rowid, {score} AS score FROM chunk_terms WHERE {_MATCH['postgres']}"
        f" AND {_RANGE} AND {wanted} ORDER BY score DESC, rowid LIMIT ?",
        (*weighted, expression, *space.ids, *values, limit),
    )
    return dict(rows.fetchall())


def _select(tx: Tx, space: Space, rest: str, *values: object) -> list[Stored]:
    sql = f"SELECT id, document, place, heading, text FROM chunks WHERE owner = ? AND {rest}"
    return [Stored(*row) for row in tx.execute(sql, (space.owner, *values))]
