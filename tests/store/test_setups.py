"""On Postgres a setup goes with its last run, whatever other processes do meanwhile."""

import psycopg

from tests.services import sql
from tests.stage import eventually


def session(stage):
    return psycopg.connect(stage.database_url, options="-c search_path=llamphouse")


def is_waiting(stage):
    waiters = "wait_event_type = 'Lock' AND datname = current_database()"
    return sql(stage.database_url, f"SELECT 1 FROM pg_stat_activity WHERE {waiters}")


def test_it_stays_for_a_run_that_is_being_accepted(stage, pool):
    lampson = stage.client()
    lampson.ask("first")
    with session(stage) as holder:
        holder.execute("LOCK TABLE messages")
        second = pool.submit(lampson.ask, "second")
        eventually(lambda: is_waiting(stage))
        sql(stage.database_url, "DELETE FROM runs")
    second.result()
    assert sql(stage.database_url, "SELECT 1 FROM runs JOIN setups ON setups.id = setup") == [(1,)]


def test_it_goes_when_its_last_two_runs_go_at_once(stage, pool):
    lampson = stage.client()
    first, second = lampson.ask("first"), lampson.ask("second")
    with session(stage) as other:
        other.execute("DELETE FROM runs WHERE id = %s", (first["run"],))
        other.execute("SET CONSTRAINTS ALL IMMEDIATE")  # As though it were committing.
        deleted = pool.submit(lampson.delete, session=second["session"])
        eventually(lambda: deleted.done() or is_waiting(stage))
    assert deleted.result() and not sql(stage.database_url, "SELECT 1 FROM setups")
