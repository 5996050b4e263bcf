"""A whole store as SQL text, with its schema, and back again."""

import re
import sqlite3
import subprocess
from contextlib import closing

from tests import services

_SQLITE_TABLES = (
    "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'virtual')"
    " AND name NOT LIKE 'sqlite%' ORDER BY name"
)
_POSTGRES_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'llamphouse'"


def dump(stage):
    return _dump_postgres(stage.database_url) if stage.database_url else _dump_sqlite(stage)


def run(stage, script):
    if stage.database_url:
        services.sql(stage.database_url, script)
    else:
        with _sqlite(stage) as file:
            file.executescript(script)


def tables(stage):
    """Each table's rows, as dicts."""
    if url := stage.database_url:
        return {
            table: [row for (row,) in services.sql(url, f"SELECT to_jsonb(t) FROM {table} AS t")]
            for (table,) in services.sql(url, _POSTGRES_TABLES)
        }
    with _sqlite(stage) as file:
        file.row_factory = sqlite3.Row
        return {
            table: list(map(dict, file.execute(f"SELECT * FROM {table}")))
            for (table,) in file.execute(_SQLITE_TABLES).fetchall()
        }


def _sqlite(stage):
    state = stage.folder / ".lampson/state"
    state.mkdir(parents=True, exist_ok=True)
    return closing(sqlite3.connect(state / "llamphouse.db"))


def _dump_sqlite(stage):
    """Python's own `iterdump` cannot restore a full-text index."""
    lines = ["PRAGMA journal_mode = WAL", "BEGIN"]
    with _sqlite(stage) as file:
        for (table,) in file.execute(_SQLITE_TABLES).fetchall():
            [(made,)] = file.execute("SELECT sql FROM sqlite_master WHERE name = ?", (table,))
            rows = file.execute(f"SELECT {'rowid, ' * ('VIRTUAL' in made)}* FROM {table}")
            names = f" ({', '.join(name for name, *_ in rows.description)})" * ("VIRTUAL" in made)
            values = (", ".join(map(_literal, row)) for row in rows)
            lines += [made, *(f"INSERT INTO {table}{names} VALUES ({each})" for each in values)]
        rest = "SELECT sql FROM sqlite_master WHERE type != 'table' AND sql IS NOT NULL"
        lines += [made for (made,) in file.execute(rest)]
    return "".join(f"{line};\n" for line in [*lines, "COMMIT"])


def _literal(value):
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "''"))
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    return "NULL" if value is None else repr(value)


def _dump_postgres(url):
    argv = [services.program("pg_dump"), "--inserts", "--no-owner", "--no-acl", "--no-comments"]
    text = subprocess.run([*argv, url], capture_output=True, check=True).stdout.decode()
    # Comments, psql's own commands, and settings that other versions of Postgres lack.
    return re.sub(r"(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n", "", text)
