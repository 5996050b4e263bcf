"""How long things are kept, and the duties that see to it."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from llamphouse_server.domain.errors import BadConfig, Fault, NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import LOCAL
from llamphouse_server.domain.runs import AT_REST
from llamphouse_server.engine.engine import Engine
from llamphouse_server.store import records, removal, runs
from llamphouse_server.store.interface import Tx

if TYPE_CHECKING:
    from datetime import datetime

DAY = 86_400
LONGEST_TTL = 36_500
GLANCE_SECONDS = 60
# A purge that has not ended by then is joined by another node, which does no harm.
CLAIM_SECONDS = 600
KEYS = ("ttl_days", "run_hour", "run_minute", "dry_run", "enabled", "batch_size")

_SCHEDULE = LOCAL, "retention", "schedule"

log = logging.getLogger("llamphouse")


@dataclass(frozen=True)
class RetentionPolicy:
    """Each day at `run_hour`:`run_minute` UTC, remove what is older than `ttl_days`."""

    ttl_days: float
    run_hour: int = 2
    run_minute: int = 0
    dry_run: bool = False
    enabled: bool = True
    batch_size: int | None = None
    now_fn: "Callable[[], datetime] | None" = None
    log_fn: Callable[[str], object] | None = None

    def __post_init__(self) -> None:
        values = {key: getattr(self, key) for key in KEYS}
        _checked(Fields(values, "RetentionPolicy", error=BadConfig))

    def now(self) -> float:
        if not self.now_fn:
            return time.time()
        from datetime import UTC

        now = self.now_fn()
        return now.replace(tzinfo=now.tzinfo or UTC).timestamp()


def read_policy(entry: Fields) -> RetentionPolicy:
    entry.only(KEYS)
    return RetentionPolicy(**_checked(entry))


def _checked(given: Fields) -> dict[str, Any]:
    if not 0 < given.require("ttl_days", float) <= LONGEST_TTL:
        given.refuse("ttl_days", f"must be a number of days above 0, at most {LONGEST_TTL:,}")
    for key, limit in ("run_hour", 24), ("run_minute", 60):
        if not 0 <= (given.get(key, int) or 0) < limit:
            given.refuse(key, f"must be from 0 to {limit - 1}")
    given.get("dry_run", bool)
    given.get("enabled", bool)
    values = given.values | {"batch_size": given.count("batch_size")}
    return {key: value for key, value in values.items() if value is not None}


async def keep_to(policy: RetentionPolicy, engine: Engine) -> None:
    """The store says when the last purge was, so one that is missed is made up for."""
    while True:
        pause: float = GLANCE_SECONDS
        try:
            now = policy.now()
            due = now - (now - policy.run_hour * 3600 - policy.run_minute * 60) % DAY
            if await engine.database.write(partial(_claim, due=due, now=now)):
                from llamphouse_server.engine.purging import purge

                tally = await purge(engine, policy)
                await engine.database.write(partial(_note_done, now=now))
                (policy.log_fn or log.info)(f"retention: {tally.told(policy.dry_run)}")
            pause = min(pause, max(due + DAY - policy.now(), 0.1))
        except Exception as error:
            log.error("the purge failed: %s", error, exc_info=not isinstance(error, Fault))
        await asyncio.sleep(pause)


def _claim(tx: Tx, due: float, now: float) -> bool:
    """A new policy waits for its hour, which leaves time to notice a mistake in it."""
    tx.lock(*_SCHEDULE)
    if not (schedule := records.get(tx, *_SCHEDULE)):
        _note_done(tx, now)
    elif schedule["done"] < due and schedule["claimed"] < now - CLAIM_SECONDS:
        records.put(tx, *_SCHEDULE, schedule | {"claimed": now})
        return True
    return False


def _note_done(tx: Tx, now: float) -> None:
    records.put(tx, *_SCHEDULE, {"done": now, "claimed": 0})


async def sweep_unkept(engine: Engine) -> None:
    """Remove the runs that were to leave nothing behind, and whose readers a crash took away."""
    while True:
        try:
            for key in await engine.database.read(removal.unkept):
                await _discard_if_forgotten(engine, *key)
        except Fault as fault:
            log.error("%s", fault)
        await asyncio.sleep(GLANCE_SECONDS)


async def _discard_if_forgotten(engine: Engine, owner: str, id: str) -> None:
    from llamphouse_server.engine import branches

    run = await engine.database.read(partial(runs.get, owner=owner, id=id))
    long_ago = time.time() - branches.READ_WITHIN_SECONDS
    if run and run.status in AT_REST and (run.ended_at or run.created_at) < long_ago:
        with suppress(NotFound):  # Another node was quicker.
            await engine.transact(partial(branches.discard, run=run))
