"""The daily purge, and the sweep of runs that were to leave nothing behind."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from llamphouse_server.domain.errors import Fault, NotFound
from llamphouse_server.domain.owners import LOCAL
from llamphouse_server.domain.runs import AT_REST
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.retention.policy import DAY, RetentionPolicy
from llamphouse_server.store import records, removal, runs
from llamphouse_server.store.interface import Tx

GLANCE_SECONDS = 60
# A purge that has not ended by then is joined by another node, which does no harm.
CLAIM_SECONDS = 600

_SCHEDULE = LOCAL, "retention", "schedule"

log = logging.getLogger("llamphouse")


async def keep_to(policy: RetentionPolicy, engine: Engine) -> None:
    """The store says when the last purge was, so one that is missed is made up for."""
    while True:
        pause: float = GLANCE_SECONDS
        try:
            now = policy.now()
            due = now - (now - policy.run_hour * 3600 - policy.run_minute * 60) % DAY
            if await engine.database.write(partial(_claim, due=due, now=now)):
                from llamphouse_server.engine.retention.purging import purge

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
    from llamphouse_server.engine.threads import branches

    run = await engine.database.read(partial(runs.get, owner=owner, id=id))
    long_ago = time.time() - branches.READ_WITHIN_SECONDS
    if run and run.status in AT_REST and (run.ended_at or run.created_at) < long_ago:
        with suppress(NotFound):  # Another node was quicker.
            await engine.transact(partial(branches.discard, run=run))
