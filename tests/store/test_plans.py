"""A turn costs the same however much is stored. `python -m tests.store.test_plans` has more."""

import tempfile
import time
from pathlib import Path

from llamphouse import tool
from llamphouse.testing import ScriptedModel, call
from tests.services import sql
from tests.stage import Stage, eventually

# The columns that make a copy of a row another thread's.
IDS = {"id", "thread", "run", "name", "idempotency_key"}
TABLES = ("threads", "messages", "runs", "steps", "events")
SESSIONS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
ROWS_READ = (
    "SELECT relname, seq_tup_read + (SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes AS indexes"
    " WHERE indexes.relid = tables.relid) FROM pg_stat_user_tables AS tables"
)


@tool
def stock() -> int:
    """Units in stock."""
    return 3


def talk(lampson, name):
    for number in range(8):  # Enough for Postgres to settle on its plans.
        lampson.ask("hi", thread=f"{name}{number // 2}", idempotency_key=f"{name}{number}")
        lampson.history(f"{name}{number // 2}")


def multiply(url, times):
    """Reads each table's few rows once."""
    for table in TABLES:
        columns = f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass"
        names = [
            name
            for (name,) in sql(
                url, f"{columns} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
            )
        ]
        values = ", ".join(f"{name} || '-' || n" if name in IDS else name for name in names)
        sql(
            url,
            f"WITH few AS MATERIALIZED (SELECT * FROM {table}) INSERT INTO {table}"
            f" SELECT {values} FROM few, generate_series(1, {times}) AS n",
        )


def rows_read(stage, times):
    """By table, over turns before and after it has grown, with no help from ANALYZE."""
    url = stage.database_url
    stage.model.respond = lambda request: call("stock") if request.role == "user" else "ok"
    lampson = stage.client(tools=[stock])
    talk(lampson, "small")
    multiply(url, times)
    time.sleep(1)  # No table grows this fast by itself, and plans are kept for a second.
    talk(lampson, "large")
    stage.server.stop()
    eventually(lambda: not sql(url, f"SELECT 1 {SESSIONS}"))  # A session reports as it ends.
    return {table: int(rows) for table, rows in sql(url, ROWS_READ) if table in TABLES}


def test_no_turn_scans_a_table(stage):
    read = rows_read(stage, times=500)
    assert max(read.values()) < 2000, read


if __name__ == "__main__":
    with ScriptedModel() as scripted, tempfile.TemporaryDirectory() as folder:
        large = Stage("postgres", Path(folder, "workspace"), scripted)
        try:
            print(rows_read(large, times=32_000))
            print(sql(large.database_url, "SELECT COUNT(*) FROM messages")[0][0], "messages")
        finally:
            large.close()
