"""Counts over every owner's runs, each read through an index."""

from collections.abc import Iterator
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.store.interface import Tx, load


class Ended(NamedTuple):
    key: tuple[str, str]
    agent: str
    status: str
    created_at: float
    ended_at: float
    usage: Json  # Empty for a child whose parent counts it.


def ended_since(tx: Tx, moment: float) -> Iterator[Ended]:
    sql = (
        "SELECT owner, id, agent, status, created_at, ended_at, led, result"
        " FROM runs WHERE ended_at >= ?"
    )
    for owner, id, agent, status, began, ended, led, result in tx.execute(sql, (moment,)):
        yield Ended((owner, id), agent, status, began, ended, {} if led else load(result)["usage"])


def unfinished(tx: Tx) -> dict[str, tuple[int, float]]:
    """By status: how many, and when the oldest was accepted."""
    sql = "SELECT status, COUNT(*), MIN(created_at) FROM runs WHERE ended_at IS NULL GROUP BY 1"
    return {status: (count, oldest) for status, count, oldest in tx.execute(sql)}


def undelivered(tx: Tx) -> int:
    [(count,)] = tx.execute("SELECT COUNT(*) FROM outbox WHERE due_at IS NOT NULL AND hook = ''")
    return int(count)
