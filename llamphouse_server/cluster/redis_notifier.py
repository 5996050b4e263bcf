"""News through Redis Streams, which spares Postgres the lock that each NOTIFY takes.

Every process reads the stream `events`. Of workers with the same agents, one with a free slot gets
each entry of `work`. Entries only name runs, so nothing is lost with them: while Redis is away,
news goes through Postgres again.
"""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from redis import RedisError, ResponseError

from llamphouse.wire.ids import new_id
from llamphouse_server.cluster.redis_place import BLOCK_SECONDS, RedisPlace
from llamphouse_server.domain.runs import RunKey
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.engine.workers.worker import WORK
from llamphouse_server.store.interface import Heard, Tx, dump, load

if TYPE_CHECKING:
    from llamphouse_server.store.postgres.database import PostgresDatabase

KEPT_ENTRIES = 1000
PAUSE_SECONDS = 0.5
FULL_SECONDS = 0.05

log = logging.getLogger("llamphouse")


class RedisNotifier:
    def __init__(
        self, place: RedisPlace, database: "PostgresDatabase", name: str, scheduler: Scheduler
    ) -> None:
        """`name` is the database's, so that several can share one Redis."""
        self._place, self._database, self._postgres = place, database, database.notifier
        self._redis, self._name = place.connect(), new_id("node")
        self._events, self._work = (f"{place.prefix}:{name}:{each}" for each in ("events", "work"))
        self._scheduler = scheduler
        self._up: bool | None = None
        self._by_postgres = True
        self._unsent: set[RunKey] = set()
        self._sending: asyncio.Task[None] | None = None
        self._readers: list[asyncio.Task[None]] = []

    def committing(self, tx: Tx, runs: Collection[RunKey]) -> None:
        self._by_postgres = not self._up
        if self._by_postgres:
            self._postgres.committing(tx, runs)

    def committed(self, runs: Collection[RunKey]) -> None:
        if not self._by_postgres:
            self._unsent.update(runs)
            self._sending = self._sending or asyncio.create_task(self._send())

    def listen(self, heard: Heard) -> None:
        self._heard = heard
        self._postgres.listen(heard)
        readers = [
            self._read_events,
            *[self._read_work] * (self._scheduler.worker.role == "server"),
        ]
        self._readers = [asyncio.create_task(self._keep(read)) for read in readers]

    async def close(self) -> None:
        if self._sending:
            await self._sending
        readers, self._readers = self._readers, []
        for reader in readers:
            reader.cancel()
        await asyncio.gather(*readers, return_exceptions=True)
        await self._redis.aclose()
        await self._postgres.close()

    async def _send(self) -> None:
        while runs := self._unsent:
            self._unsent = set()
            try:
                async with self._redis.pipeline(transaction=False) as batch:
                    for stream, some in (
                        (self._events, runs - {WORK}),
                        (self._work, runs & {WORK}),
                    ):
                        if some:
                            entry: Any = {"by": self._name, "runs": dump(list(some))}
                            batch.xadd(stream, entry, maxlen=KEPT_ENTRIES)
                    await batch.execute()
            except RedisError as error:
                self._lose(error)
                await self._send_by_postgres(runs)
        self._sending = None

    async def _send_by_postgres(self, runs: set[RunKey]) -> None:
        written = self._database.write(lambda tx: self._postgres.committing(tx, runs))
        await asyncio.gather(written, return_exceptions=True)  # Else the sweeps find them.

    async def _keep(self, read: Callable[[], Awaitable[None]]) -> None:
        while self._readers:
            try:
                await read()
            except RedisError as error:
                self._lose(error)
                self._heard(None)  # The others may still be able to reach it.
                await asyncio.sleep(PAUSE_SECONDS)

    async def _read_events(self) -> None:
        # Writing first shows that this Redis takes entries, and gives the place to read from.
        last = await self._redis.xadd(self._events, {"by": self._name}, maxlen=KEPT_ENTRIES)
        if self._up is False:
            log.info("Redis at %s is back", self._place.name)
        self._up = True
        self._heard(None)
        while self._up and self._readers:
            found: Any = await self._redis.xread({self._events: last}, block=BLOCK_SECONDS * 1000)
            for _, entries in found:
                last = entries[-1][0]
                told = (each.get("runs", "[]") for _, each in entries if each["by"] != self._name)
                runs = {(owner, id) for some in told for owner, id in load(some)}
                self._heard(runs if len(entries) < KEPT_ENTRIES else None)  # Else some are gone.
        await asyncio.sleep(PAUSE_SECONDS)

    async def _read_work(self) -> None:
        agents = dump(sorted(self._scheduler.worker.agents)).encode()
        group = hashlib.blake2b(agents, digest_size=8).hexdigest()
        with suppress(ResponseError):  # It exists.
            await self._redis.xgroup_create(self._work, group, mkstream=True)
        self._heard([WORK])
        while self._readers:
            if not self._has_room():
                await asyncio.sleep(FULL_SECONDS)
            # With nothing to acknowledge, all can share one name, and the dead leave none behind.
            elif await self._redis.xreadgroup(
                group, "worker", {self._work: ">"}, block=BLOCK_SECONDS * 1000, noack=True
            ):
                if self._has_room():
                    self._heard([WORK])
                else:
                    await self._redis.xadd(self._work, {"by": self._name}, maxlen=KEPT_ENTRIES)

    def _has_room(self) -> bool:
        return self._scheduler.free_slots() != 0 and not self._scheduler.worker.stopping

    def _lose(self, error: RedisError) -> None:
        if self._up is not False:
            log.warning(
                "cannot use Redis at %s (%s); Postgres carries the news until it is back",
                *(self._place.name, error),
            )
        self._up = False
