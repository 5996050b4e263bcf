"""Vectors, as little-endian 16-bit integers. Their ids rise in the order in which they came."""

import struct
from collections.abc import Sequence

from llamphouse_server.store import spaces
from llamphouse_server.store.chunks import among
from llamphouse_server.store.interface import Row, Tx
from llamphouse_server.store.spaces import Space

UNIT = 32_767  # The length of every vector.


def packed(vector: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(vector)}h", *[round(value * UNIT) for value in vector])


def unpacked(vector: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(vector) // 2}h", vector)


def has_pgvector(tx: Tx) -> bool:
    sql = "SELECT 1 FROM pg_attribute WHERE attrelid = 'vectors'::regclass AND attname = 'pgvector'"
    return tx.dialect == "postgres" and bool(tx.execute(sql).fetchone())


def are_few(tx: Tx, space: Space, most: int) -> bool:
    sql = (
        "SELECT 1 FROM vectors WHERE owner = ? AND id BETWEEN ? AND ? ORDER BY id LIMIT 1 OFFSET ?"
    )
    return not tx.execute(sql, (space.owner, *space.ids, most)).fetchone()


def mark_embedded(tx: Tx, space: Space, chunks: Sequence[int]) -> list[int]:
    """Those that were still waiting."""
    wanted, values = among(tx, "id", chunks)
    where = f"WHERE owner = ? AND embedded = 0 AND {wanted}"
    waiting = [id for (id,) in tx.execute(f"SELECT id FROM chunks {where}", (space.owner, values))]
    tx.execute(f"UPDATE chunks SET embedded = 1 {where}", (space.owner, values))
    return waiting


def add(tx: Tx, space: Space, by_chunk: dict[int, bytes]) -> None:
    twice = has_pgvector(tx)
    sql = f"INSERT INTO vectors VALUES (?, ?, ?, ?{', ?' * twice})"
    for id, (chunk, vector) in enumerate(
        by_chunk.items(), spaces.reserve(tx, space, len(by_chunk))
    ):
        tx.execute(sql, (id, space.owner, chunk, vector, *([_literal(vector)] if twice else ())))


def forget_some(tx: Tx, space: Space, limit: int) -> bool:
    """Make chunks wait for new vectors. False when none had one."""
    sql = "SELECT id FROM chunks WHERE owner = ? AND embedded = 1 AND id BETWEEN ? AND ? LIMIT ?"
    ids = [id for (id,) in tx.execute(sql, (space.owner, *space.ids, limit))]
    for change, column in (
        ("UPDATE chunks SET embedded = 0", "id"),
        ("DELETE FROM vectors", "chunk"),
    ):
        wanted, values = among(tx, column, ids)
        tx.execute(f"{change} WHERE owner = ? AND {wanted}", (space.owner, values))
    return bool(ids)


def after(tx: Tx, space: Space, id: int, limit: int) -> list[Row]:
    """Each row is an id, a chunk and its vector."""
    return tx.execute(
        "SELECT id, chunk, vector FROM vectors WHERE owner = ? AND id > ? AND id <= ?"
        " ORDER BY id LIMIT ?",
        (space.owner, max(id, space.ids[0]), space.ids[1], limit),
    ).fetchall()


def of(tx: Tx, space: Space, chunks: Sequence[int]) -> dict[int, bytes]:
    wanted, values = among(tx, "chunk", chunks)
    sql = f"SELECT chunk, vector FROM vectors WHERE owner = ? AND {wanted}"
    return dict(tx.execute(sql, (space.owner, values)).fetchall())


def nearest_by_pgvector(
    tx: Tx, space: Space, vector: bytes, limit: int, only: Sequence[int] | None
) -> dict[int, float]:
    wanted, *values = ("true",) if only is None else among(tx, "chunk", only)
    rows = tx.execute(
        "SELECT chunk, pgvector <#> CAST(? AS vector) AS far FROM vectors WHERE owner = ?"
        f" AND id BETWEEN ? AND ? AND {wanted} ORDER BY far LIMIT ?",
        (_literal(vector), space.owner, *space.ids, *values, limit),
    )
    return {chunk: -far / UNIT**2 for chunk, far in rows}


def _literal(vector: bytes) -> str:
    return str(list(unpacked(vector)))
