"""Queries on SQLite: on a database file, or on tables loaded into memory."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from llamphouse_server.knowledge.tables import columns, grids, layout, results
from llamphouse_server.knowledge.tables.options import Options, Unreadable
from llamphouse_server.knowledge.tables.results import quoted
from llamphouse_server.tools.files.confined import Root, explained

MOST_MEMORY = 512 * 2**20  # For the whole process, the loaded tables included.
MOST_REMARKS = 5

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
# SQLite asks for these itself as it opens json_each or a full-text table. Neither can write.
_INTERNAL = ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
_QUOTES = re.compile(r"""'[^']*'|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|"((?:[^"]|"")*)\"""", re.S)
_OUR_TABLES = {"migrations", "threads", "setups", "api_keys"}


class File:
    """It is opened for each request, so it may be changed or replaced at any time."""

    def __init__(self, path: str) -> None:
        self._path = path

    def describe(self, root: Root) -> list[str]:
        with self._opened(root) as connection:
            listed = connection.execute(
                "SELECT name, sql, rootpage FROM sqlite_master WHERE type IN ('table', 'view')"
                " AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name"
            )
            return [
                results.described(sql, _samples(connection, name) if is_stored else ())
                for name, sql, is_stored in listed.fetchall()
            ]

    def query(self, root: Root, sql: str) -> str:
        with self._opened(root) as connection:
            return _query(connection, sql)

    @contextmanager
    def _opened(self, root: Root) -> Iterator[sqlite3.Connection]:
        with explained(self._path):
            parts = root.resolved(self._path)
            with root.open(parts) as file:
                checked = os.fstat(file.fileno())
            uri = Path(root.folder, *parts).as_uri() + "?mode=ro"
            try:
                with closing(_connect(uri)) as connection:
                    names = {
                        name for (name,) in connection.execute("SELECT name FROM sqlite_master")
                    }
                    # SQLite opens by name, and by then the name might have been another file's.
                    if not os.path.samestat(checked, root.entry(parts).status):
                        raise Unreadable(f"'{self._path}' was replaced just now; try again")
                    if names >= _OUR_TABLES:
                        raise Unreadable(f"'{self._path}' is protected: it is a llamphouse store")
                    yield connection
            except sqlite3.Error as error:
                raise Unreadable(f"'{self._path}' cannot be read as SQLite: {error}") from None


class Loaded:
    """All are loaded again when any has changed."""

    def __init__(self, entries: list[Options]) -> None:
        self._entries = entries
        self._stamps: object = None
        self._described: list[str] = []
        self._connection = _connect(":memory:")

    def describe(self, root: Root) -> list[str]:
        self._refresh(root)
        return self._described

    def query(self, root: Root, sql: str) -> str:
        self._refresh(root)
        return _query(self._connection, sql)

    def _refresh(self, root: Root) -> None:
        stamps = [_stamp(root, entry.path) for entry in self._entries]
        if stamps != self._stamps:
            self._connection.close()
            self._stamps, self._connection = None, _connect(":memory:")
            self._described = [text for entry in self._entries for text in self._load(root, entry)]
            self._connection.execute("PRAGMA query_only = ON")
            self._stamps = stamps

    def _load(self, root: Root, entry: Options) -> Iterator[str]:
        place = entry.path
        try:
            with explained(entry.path), root.open(root.resolved(entry.path)) as file:
                found = [g for g in grids.read(file, entry) if any(row.filled for row in g.rows)]
            if not found:
                raise Unreadable("it is empty")
            for sheet, rows in found:
                place = entry.path + (f", sheet '{sheet}'" if sheet else "")
                name = entry.name or Path(entry.path).stem
                name = f"{name}_{sheet}" if len(found) > 1 else name
                if table := layout.find(rows, entry):
                    yield self._create(re.sub(r"\W+", "_", name), table, entry)
        except (Unreadable, sqlite3.Error) as error:
            advice = '; set "name"' * ("already exists" in str(error))
            raise Unreadable(f"{place}: {error}{advice}") from None

    def _create(self, name: str, table: layout.Layout, entry: Options) -> str:
        typed, connection = columns.typed(table, entry), self._connection
        lines = (
            f"{quoted(column.name)} {column.type}" + f" /* {column.remark} */" * bool(column.remark)
            for column in typed
        )
        connection.execute(definition := f"CREATE TABLE {quoted(name)} ({', '.join(lines)})")
        with connection:
            insert = f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(typed))})"
            connection.executemany(insert, zip(*(column.values for column in typed), strict=True))
        remarks = [f"-- {len(table.rows)} rows"] + [
            f"-- Left out, as a title, a total or a note: {results.line([row.shown])}"
            for row in table.left_out[:MOST_REMARKS]
        ]
        remarks += [f"-- {results.line([remark])}" for remark in table.remarks]
        return results.described("\n".join([definition, *remarks]), _samples(connection, name))


def _stamp(root: Root, path: str) -> tuple[int, ...]:
    with explained(path):
        status = root.entry(root.resolved(path)).status
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True)
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 16 * 2**20)
    connection.execute(f"PRAGMA hard_heap_limit = {MOST_MEMORY}")
    connection.execute("PRAGMA temp_store = MEMORY")  # Or a sort could fill the disk.
    return connection


def _samples(connection: sqlite3.Connection, name: str) -> list[tuple[object, ...]]:
    return connection.execute(
        f"SELECT * FROM {quoted(name)} LIMIT {results.SAMPLE_ROWS}"
    ).fetchall()


def _query(connection: sqlite3.Connection, sql: str) -> str:
    deadline = time.monotonic() + results.SECONDS
    connection.set_authorizer(_authorize)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    try:
        with closing(connection.execute(_QUOTES.sub(_as_name, sql))) as cursor:
            return results.table([column[0] for column in cursor.description or ()], cursor)
    except MemoryError:
        raise Unreadable("the query needs too much memory; make it simpler") from None
    except (sqlite3.Error, ValueError) as error:
        if time.monotonic() > deadline:
            raise Unreadable(results.TOO_SLOW) from None
        advice = "; the data is read-only, so send one SELECT" * ("authoriz" in str(error))
        raise Unreadable(f"{error}{advice}") from None


def _as_name(found: re.Match[str]) -> str:
    """SQLite takes an unknown "name" for a text, whose sum is 0. An unknown `name` is an error."""
    if found[1] is None:
        return found[0]
    return "`" + found[1].replace('""', '"').replace("`", "``") + "`"


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    if action == sqlite3.SQLITE_FUNCTION:
        allowed = second not in ("load_extension", "fts3_tokenizer")
    else:
        allowed = action in _READING or (action, first) in _INTERNAL
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
