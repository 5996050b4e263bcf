"""Waking other processes with NOTIFY, which Postgres delivers only if the commit succeeds."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress

import psycopg

from llamphouse.wire.ids import new_id
from llamphouse_server.domain.runs import RunKey
from llamphouse_server.store.interface import Heard, Tx, dump, load
from llamphouse_server.store.postgres.connection import Connection

LONGEST_PAYLOAD = 7900  # Postgres takes 8,000 bytes.
PAUSE_SECONDS = 0.25
POLL_SECONDS = 0.1

log = logging.getLogger("llamphouse")


class PostgresNotifier:
    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect, self._name = connect, new_id("node")
        self._loop = asyncio.get_running_loop()
        self._closed = threading.Event()

    def committing(self, tx: Tx, runs: Collection[RunKey]) -> None:
        for some in _in_payloads(runs):
            tx.execute("SELECT pg_notify('llamphouse', ?)", (f"{self._name} [{some}]",))

    def committed(self, runs: Collection[RunKey]) -> None:
        """The commit itself has carried the news."""

    def listen(self, heard: Heard) -> None:
        def tell(runs: Collection[RunKey] | None) -> None:
            with suppress(RuntimeError):  # The loop has ended.
                self._loop.call_soon_threadsafe(heard, runs)

        threading.Thread(
            target=self._keep, args=(tell,), name="llamphouse-news", daemon=True
        ).start()

    async def close(self) -> None:
        self._closed.set()

    def _keep(self, tell: Heard) -> None:
        while not self._closed.is_set():
            with suppress(psycopg.Error), closing(self._connect()) as connection:
                if connection.pooled:
                    break
                connection.execute("LISTEN llamphouse").fetchall()
                tell(None)
                while not self._closed.is_set():
                    if runs := self._news(connection):
                        tell(runs)
            time.sleep(PAUSE_SECONDS)
        else:
            return
        log.warning(
            "Postgres is behind a pooler, which may not pass LISTEN on, so this process polls for"
            " the others' work; for less delay and load connect directly, or add Redis"
        )
        while not self._closed.wait(POLL_SECONDS):
            tell(None)

    def _news(self, connection: Connection) -> set[RunKey]:
        news: set[RunKey] = set()
        for payload in connection.notifications(PAUSE_SECONDS):
            by, _, runs = payload.decode().partition(" ")
            with suppress(ValueError, TypeError):  # Any program may use the channel.
                news.update((owner, id) for owner, id in load(runs) if by != self._name)
        return news


def _in_payloads(runs: Collection[RunKey]) -> Iterator[str]:
    some: list[str] = []
    size = 0
    for key in map(dump, runs):
        weight = len(key.encode()) + 1
        if size + weight > LONGEST_PAYLOAD:
            yield ",".join(some)
            some, size = [], 0
        some.append(key)
        size += weight
    if some:
        yield ",".join(some)
