"""Redis beside a SQLite file. The file carries its own news, and only to this machine.

Processes that meet in one Redis with a file each would look like a cluster and share nothing. So
there they say which file they use, and one with another file is refused.
"""

import asyncio
import logging
import os
from contextlib import suppress

from redis import RedisError

from llamphouse_server.cluster.redis_place import RedisPlace
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.engine.engine import Engine

SAID_SECONDS = 6
REMEDY = "add data_store=PostgresDataStore(), or set LLAMPHOUSE_DATABASE_URL"

log = logging.getLogger("llamphouse")


async def insist(place: RedisPlace, file: str, engine: Engine) -> None:
    # Unlike its path, these are the same in each container that mounts it.
    status, key = os.stat(f"{file}.lock"), f"{place.prefix}:sqlite"
    ours = f"{status.st_ino} {status.st_ctime_ns}"
    async with place.connect() as redis:
        try:
            theirs = await redis.set(key, ours, ex=SAID_SECONDS, nx=True) or await redis.get(key)
        except RedisError as error:
            log.warning("cannot use Redis at %s (%s)", place.name, error)
            theirs = None
    if theirs not in (None, True, ours):
        raise BadConfig(
            f"another process uses Redis at {place.name} with a SQLite file of its own, so the two"
            f" would share no threads or runs; {REMEDY}"
        )
    log.warning(
        "the data is in a SQLite file, which only processes on this machine can share, and they"
        " need no Redis; for more machines %s",
        REMEDY,
    )

    async def keep_saying() -> None:
        async with place.connect() as redis:
            while True:
                with suppress(RedisError):
                    await redis.set(key, ours, ex=SAID_SECONDS)
                await asyncio.sleep(SAID_SECONDS / 3)

    engine.add_duty(keep_saying())
