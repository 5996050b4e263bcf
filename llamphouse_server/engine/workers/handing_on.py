"""A worker's last act: giving up its runs, so that another goes on with them at once."""

from contextlib import suppress
from functools import partial

from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.engine.workers.worker import SLOTLESS_WORK, Worker
from llamphouse_server.store import runs
from llamphouse_server.store.interface import Tx


async def hand_on(scheduler: Scheduler) -> None:
    database = scheduler.database
    with suppress(StoreFailure):  # Then the runs are taken over as after a crash.
        await database.write(lambda _: None)  # A commit in flight may still start one.
        for attempt in list(scheduler.attempts.values()):
            scheduler.halt(attempt)
        await database.write(partial(_release, scheduler.worker))
    for attempt in list(scheduler.attempts.values()):
        scheduler.drop(attempt)
    for key in scheduler.bells.by_run:
        scheduler.bells.ring(key)


def _release(worker: Worker, tx: Tx) -> None:
    runs.release(tx, worker.id)
    if worker.role == "server":
        tx.announce(SLOTLESS_WORK)
