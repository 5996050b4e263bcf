"""Queries on Postgres, each in a read-only transaction on a connection of its own.

Such a transaction does not stop a function that reads the host's files, signals a session or opens
another connection. So a role that could call one is refused.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from typing import Any

import psycopg

from llamphouse_server.knowledge.tables import results
from llamphouse_server.knowledge.tables.options import Unreadable
from llamphouse_server.knowledge.tables.results import quoted
from llamphouse_server.store.postgres.schema import SCHEMA
from llamphouse_server.tools.files.confined import Root

# Of every role that it could become, as a SELECT can call set_config('role', …).
_POWERS = f"""
SELECT CASE
    WHEN rolsuper THEN 'is a superuser'
    WHEN rolreplication THEN 'may replicate'
    WHEN rolname ~ '^pg_(.*_server_|signal_)' THEN 'has the rights of ' || rolname
    WHEN EXISTS (SELECT FROM pg_namespace n WHERE nspname = '{SCHEMA}'
        AND has_schema_privilege(r.oid, n.oid, 'USAGE'))
      OR EXISTS (SELECT FROM pg_stat_activity WHERE usesysid = r.oid
        AND application_name = 'llamphouse') THEN 'can reach the store of llamphouse'
    ELSE (SELECT 'may call ' || min(proname) FROM pg_proc p
        WHERE proname ~ '^(dblink|pg_read_(binary_)?file$|pg_file_|lo_(im|ex)port|pg_background)'
        AND has_function_privilege(r.oid, p.oid, 'EXECUTE'))
    END AS power
FROM pg_roles r WHERE pg_has_role(session_user, oid, 'MEMBER') ORDER BY rolsuper DESC, power LIMIT 1
"""
_TABLES = """
SELECT c.oid::regclass::text, c.relkind = 'r' AND has_table_privilege(c.oid, 'SELECT'),
    concat_ws(', ',
    (SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod)
        || COALESCE(' /* ' || col_description(c.oid, attnum) || ' */', ''), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(c.oid, attnum, 'SELECT')),
    (SELECT string_agg(pg_get_constraintdef(oid), ', ' ORDER BY conname) FROM pg_constraint
        WHERE conrelid = c.oid AND contype IN ('p', 'f')))
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
    AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
    AND has_any_column_privilege(c.oid, 'SELECT')
ORDER BY 1
"""
_NUMBERS = {20, 21, 23, 700, 701, 1700}  # The ids of their types.
MOST_SAMPLED = 50

Connection = psycopg.Connection[tuple[Any, ...]]


class Server:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters: dict[str, Any] = {**parameters, "application_name": "llamphouse query"}

    def describe(self, root: Root) -> list[str]:
        with self._opened() as connection:
            found: list[str] = []
            for name, is_stored, columns in connection.execute(_TABLES).fetchall():
                select = f"SELECT * FROM {name} LIMIT {results.SAMPLE_ROWS}"
                rows = (
                    _rows(connection, select)[1] if is_stored and len(found) < MOST_SAMPLED else ()
                )
                found.append(results.described(f"CREATE TABLE {name} ({columns})", rows))
            return found

    def query(self, root: Root, sql: str) -> str:
        if "\0" in sql:  # libpq would run what comes before it.
            raise Unreadable("the query contains a null character")
        with self._opened() as connection:
            return results.table(*_rows(connection, sql.rstrip("; \t\r\n")))

    @contextmanager
    def _opened(self) -> Iterator[Connection]:
        try:
            with closing(psycopg.connect(**self._parameters)) as connection:
                connection.read_only = True
                connection.execute(f"SET LOCAL statement_timeout = '{results.SECONDS}s'")
                # After this first query the transaction can no longer be made writable.
                [(power,)] = connection.execute(_POWERS)
                if power:
                    raise Unreadable(
                        f"the Postgres user {power}, which a read-only transaction does not"
                        " confine; give 'database' a user with only SELECT on the tables it needs"
                    )
                yield connection
        except psycopg.errors.QueryCanceled:
            raise Unreadable(results.TOO_SLOW) from None
        except psycopg.Error as error:
            said = error.diag.message_primary or str(error).partition("\n")[0]
            raise Unreadable("; ".join(filter(None, (said, error.diag.message_hint)))) from None
        except UnicodeError:
            raise Unreadable("the query has a character that Postgres cannot take") from None


def _rows(connection: Connection, sql: str) -> tuple[list[str], list[list[object]]]:
    """A cursor takes only a query, and the binary protocol only one statement.

    Once it has parsed alone it is safe to nest, so that Postgres cuts long values before it sends.
    """
    connection.execute(f"DECLARE alone NO SCROLL CURSOR FOR {sql}".encode(), binary=True)
    columns = connection.execute("FETCH 0 FROM alone", prepare=False).description or []
    names = [quoted(str(at)) for at in range(len(columns))]
    longest = max(min(results.LONGEST_VALUE, 5 * results.ROOM // (len(names) or 1)), 100)
    cut = ", ".join(
        f"CASE WHEN length({name}::text) > {longest} THEN left({name}::text, {longest}) || '…'"
        f" ELSE {name}::text END"
        for name in names
    )
    # The limit also keeps each value from being worked out more than once.
    inner = f"SELECT * FROM ({sql}\n) AS q ({', '.join(names)}) LIMIT {results.MOST_ROWS + 1}"
    rows = connection.execute(f"SELECT {cut} FROM ({inner}) AS q".encode(), binary=True).fetchall()
    connection.execute("CLOSE alone", prepare=False)
    return [column.name for column in columns], [
        [_typed(value, column.type_code) for value, column in zip(row, columns, strict=True)]
        for row in rows
    ]


def _typed(value: str | None, kind: int) -> object:
    return Decimal(value) if value and kind in _NUMBERS and value[-1] != "…" else value
