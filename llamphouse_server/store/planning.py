"""What a search of words asks of Postgres's planner."""

from llamphouse_server.store.interface import Tx


def plan_for_each_word(tx: Tx) -> None:
    """A common word is best found by reading in order, and a rare one in the index.

    Starting a parallel worker takes longer than either.
    """
    if tx.dialect == "postgres":
        tx.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        tx.execute("SET LOCAL max_parallel_workers_per_gather = 0")
