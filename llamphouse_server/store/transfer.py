"""Moving a whole store between SQLite and Postgres. The tables are found from the schemas."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from llamphouse_server.domain.errors import Conflict, Invalid, StoreFailure
from llamphouse_server.store import schema, vectors
from llamphouse_server.store.interface import Row, Tx
from llamphouse_server.store.sqlite import Connection

ROWS_AT_A_TIME = 200

# Without generated columns, which each database fills in by itself.
_COLUMNS = {
    "sqlite": (
        "SELECT tables.name, columns.name FROM sqlite_master AS tables,"
        " pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'"
    ),
    "postgres": (
        "SELECT relname, attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid"
        " WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND attnum > 0"
        " AND NOT attisdropped AND attgenerated = '' ORDER BY pg_class.oid, attnum"
    ),
}


def from_file(target: Tx, path: str) -> dict[str, int]:
    """Fill an empty Postgres from one snapshot of a SQLite file. Gives the rows of each table."""
    uri = f"{Path(path).absolute().as_uri()}?mode=ro"
    # Reading a large file takes longer than a writer may be silent.
    target.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
    with closing(_connect(uri)) as source, closing(_connect("")) as scratch:
        source.execute("BEGIN")
        if "migrations" not in _tables(source):
            raise Invalid("that file is not a llamphouse store; give one that `store backup` wrote")
        if _versions(source) == _versions(target):
            return _copy(source, target)
        source.backup(scratch)  # A temporary file, so that an older release can still use its own.
        schema.migrate(scratch)
        return _copy(scratch, target)


def to_file(source: Tx, path: str) -> None:
    """`path` is an empty file, and becomes a SQLite store or stays empty."""
    with closing(_connect(Path(path).absolute().as_uri())) as target:
        if isinstance(source, Connection):
            source.backup(target)
            target.execute("PRAGMA journal_mode=DELETE")  # One file, also while it is read.
        else:
            target.execute("BEGIN")
            schema.migrate(target)
            _copy(source, target)
            target.commit()


def _connect(uri: str) -> Connection:
    return sqlite3.connect(uri, uri=True, isolation_level=None, factory=Connection)


def _copy(source: Tx, target: Tx) -> dict[str, int]:
    target.lock("copy")
    source.widen()
    target.widen()
    theirs, ours = _tables(source), _tables(target)
    # What only one database has is its own kind of index to the rest.
    tables = [table for table in theirs if table in ours and table != "migrations"]
    for table in tables:
        if target.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
            raise Conflict(f"the database already has {table}; copy into an empty one")
    counts = {}
    for table in tables:
        _copy_rows(source, target, table, theirs[table], ours[table])
        [(wanted,)], [(counts[table],)] = (
            tx.execute(f"SELECT COUNT(*) FROM {table}") for tx in (source, target)
        )
        if counts[table] != wanted:
            raise StoreFailure(f"{counts[table]} of {wanted} {table} arrived, so nothing was kept")
    if target.dialect == "postgres":
        _count_on(target)
    return counts


def _copy_rows(source: Tx, target: Tx, table: str, theirs: list[str], ours: list[str]) -> None:
    read = written = [name for name in theirs if name in ours]
    respell: Callable[[Any], str] | None = None  # For the last column.
    if table == "chunk_terms":
        read = written = ["rowid", "terms"]
        respell = _as_tsvector if target.dialect == "postgres" else _as_words
    elif "pgvector" in ours:
        read, written, respell = [*read, "vector"], [*written, "pgvector"], _as_pgvector
    as_given = "OVERRIDING SYSTEM VALUE" * (target.dialect == "postgres")
    marks = ", ".join("?" * len(written))
    insert = f"INSERT INTO {table} ({', '.join(written)}) {as_given} VALUES ({marks})"
    for row in _rows(source, f"SELECT {', '.join(read)} FROM {table}"):
        target.execute(insert, (*row[:-1], respell(row[-1])) if respell else row)


def _as_tsvector(words: str) -> str:
    return " ".join(f"'{word}':{place}" for place, word in enumerate(words.split(), 1))


def _as_words(tsvector: str) -> str:
    found = re.findall(r"'([^']+)':([\d,]+)", tsvector)
    placed = sorted((int(place), word) for word, places in found for place in places.split(","))
    return " ".join(word for _, word in placed)


def _as_pgvector(vector: bytes) -> str:
    return str(list(vectors.unpacked(vector)))


def _count_on(postgres: Tx) -> None:
    """Columns that number themselves go on after the rows that were copied."""
    numbered = postgres.execute(
        "SELECT table_name, column_name FROM information_schema.columns"
        " WHERE table_schema = current_schema() AND is_identity = 'YES'"
    )
    for table, column in numbered:
        sql = f"SELECT setval(pg_get_serial_sequence(?, ?), MAX({column})) FROM {table}"
        postgres.execute(sql, (table, column))


def _versions(tx: Tx) -> set[Row]:
    return set(tx.execute("SELECT number FROM migrations"))


def _tables(tx: Tx) -> dict[str, list[str]]:
    tables: dict[str, list[str]] = {}
    for table, column in tx.execute(_COLUMNS[tx.dialect]):
        tables.setdefault(table, []).append(column)
    return tables


def _rows(tx: Tx, select: str) -> Iterator[Row]:
    """Never a whole table in memory."""
    if tx.dialect == "sqlite":
        yield from tx.execute(select)
        return
    # Postgres holds a prepared FETCH to its first columns, so each cursor has its own name.
    cursor = f"all_{select.rpartition(' ')[2]}"
    tx.execute(f"DECLARE {cursor} NO SCROLL CURSOR FOR {select}")
    while rows := tx.execute(f"FETCH {ROWS_AT_A_TIME} FROM {cursor}").fetchall():
        yield from rows
