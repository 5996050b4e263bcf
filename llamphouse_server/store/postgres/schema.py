"""Making a Postgres database ready: the tables, in a schema of their own, and row security."""

from psycopg import errors

from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.store import schema
from llamphouse_server.store.interface import Tx

SCHEMA = "llamphouse"
SEARCH_PATH = f"{SCHEMA}, public"  # Extensions are usually in `public`.

# As an OR, the planner would take it to leave almost no rows, and any scan to be cheap.
_VISIBLE = (
    "CASE current_setting('llamphouse.everyone', true) WHEN 'on' THEN true"
    " ELSE owner = NULLIF(current_setting('llamphouse.owner', true), '') END"
)
_RELATIONS = (
    f"SELECT oid::regclass::text FROM pg_class WHERE relnamespace = '{SCHEMA}'::regnamespace"
)


def prepare(tx: Tx) -> str:
    """Gives the role to work as. With nothing to do it locks no table, as others are at work."""
    tx.execute("SELECT set_config('search_path', ?, true)", (SEARCH_PATH,))
    tx.lock("migrations")
    tx.widen()
    [(encoding, exists)] = tx.execute(f"SELECT getdatabaseencoding(), to_regnamespace('{SCHEMA}')")
    if encoding != "UTF8":
        raise StoreFailure(
            f"the Postgres database has the encoding {encoding}, which cannot hold all text; use"
            " one made with ENCODING 'UTF8'"
        )
    if not exists:
        tx.execute(f"CREATE SCHEMA {SCHEMA}")
    schema.migrate(tx)
    _secure_rows(tx)
    return _confined_role(tx)


def _secure_rows(tx: Tx) -> None:
    open_tables = tx.execute(
        f"{_RELATIONS} AND relkind = 'r' AND NOT (relrowsecurity AND relforcerowsecurity)"
        " AND oid IN (SELECT attrelid FROM pg_attribute WHERE attname = 'owner')"
    )
    for (table,) in open_tables:
        tx.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        tx.execute(f"DROP POLICY IF EXISTS by_owner ON {table}")
        tx.execute(f"CREATE POLICY by_owner ON {table} USING ({_VISIBLE})")
        # Among many small owners one may be huge, so no plan may count on an owner having few rows.
        tx.execute(f"ALTER TABLE {table} ALTER owner SET (n_distinct = 1)")


def _confined_role(tx: Tx) -> str:
    """A user who is above row security works as a role that is not."""
    [(user, exempt, role, quoted)] = tx.execute(
        "SELECT rolname, rolsuper OR rolbypassrls, confined, quote_ident(confined) FROM pg_roles,"
        " CAST('llamphouse_as_' || rolname AS name) AS confined WHERE rolname = current_user"
    )
    if not exempt:
        return str(user)
    try:
        if not tx.execute("SELECT 1 FROM pg_roles WHERE rolname = ?", (role,)).fetchone():
            # Roles belong to the whole server, so another database may be making this one.
            tx.execute(
                f"DO $$ BEGIN CREATE ROLE {quoted} NOLOGIN; GRANT {quoted} TO CURRENT_USER;"
                " EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$"
            ).fetchall()
    except errors.InsufficientPrivilege:
        raise StoreFailure(
            f"the Postgres user '{user}' bypasses row security, and may not make a role that does"
            " not; give it NOBYPASSRLS or CREATEROLE"
        ) from None
    closed = f"{_RELATIONS} AND relkind IN ('r', 'v') AND NOT has_table_privilege(?, oid, 'DELETE')"
    if tx.execute(closed, (role,)).fetchone():
        rights = "SELECT, INSERT, UPDATE, DELETE"
        tx.execute(f"GRANT USAGE ON SCHEMA {SCHEMA} TO {quoted}")
        tx.execute(f"GRANT {rights} ON ALL TABLES IN SCHEMA {SCHEMA} TO {quoted}")
        tx.execute(f"GRANT USAGE, UPDATE ON ALL SEQUENCES IN SCHEMA {SCHEMA} TO {quoted}")
    return str(role)
