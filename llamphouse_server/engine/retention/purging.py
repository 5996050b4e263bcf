"""Removing what is older than a policy allows."""

from contextlib import suppress
from functools import partial

from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.retention import purging_files
from llamphouse_server.engine.retention.policy import DAY, RetentionPolicy
from llamphouse_server.engine.retention.tally import Tally, delete_whole, family_of
from llamphouse_server.store import removal, threads
from llamphouse_server.store.interface import EVERYONE, Tx, acting_for
from llamphouse_server.store.removal import ThreadKey

BATCH_SIZE = 100
THREADS_A_PAGE = 500


async def purge(engine: Engine, policy: RetentionPolicy) -> Tally:
    """Of every owner. Each transaction stands alone, so a purge may stop or be doubled."""
    database, before, tally = engine.database, policy.now() - policy.ttl_days * DAY, Tally()
    size, last = policy.batch_size or BATCH_SIZE, ("", "")
    aged = partial(removal.aged, before=before, limit=THREADS_A_PAGE)
    with acting_for(EVERYONE):
        while page := await database.read(partial(aged, after=last)):
            last = page[-1][0]
            for key in (key for key, is_aged in page if is_aged):
                found = await database.read(partial(_count_old, key=key, before=before))
                if policy.dry_run:
                    tally = tally.plus(found)
                    continue
                batch = partial(_purge_batch, key=key, before=before, size=size)
                with suppress(NotFound):  # Someone else has deleted it.
                    while any(found):
                        tally = tally.plus(found := await engine.transact(batch))
        for owner in [] if policy.dry_run else await database.read(removal.owners):
            await purging_files.delete_old(engine, owner, before)
    return tally


def _is_idle(tx: Tx, thread: Thread, since: float) -> bool:
    return not any(removal.is_used_since(tx, each, since) for each in family_of(tx, thread))


def _count_old(tx: Tx, key: ThreadKey, before: float) -> Tally:
    root, tally = threads.get(tx, *key), Tally()
    family = list(family_of(tx, root)) if root else []
    if not any(removal.is_busy(tx, thread, before) for thread in family):
        for thread in family:
            goes = int(_is_idle(tx, thread, before))
            tally = tally.plus(Tally(goes, *removal.count_old(tx, thread, before)))
    return tally


def _purge_batch(life: Lifecycle, key: ThreadKey, before: float, size: int) -> Tally:
    """Gives what it removed, which is nothing once the thread is clean or has become busy."""
    tx, tally = life.tx, Tally()
    family = [life.thread(each.owner, each.id) for each in family_of(tx, life.thread(*key))]
    if any(removal.is_busy(tx, thread, before) for thread in family):
        return tally
    for thread in reversed(family):
        runs = removal.old_runs(tx, thread, before, size - tally.runs)
        said = removal.old_messages(tx, thread, before, size - tally.messages)
        removal.delete_runs(tx, thread.owner, runs)
        removal.delete_messages(tx, thread, said)
        tally = tally.plus(Tally(0, len(runs), len(said)))
        if size in (tally.runs, tally.messages):
            break
        if _is_idle(tx, thread, before):
            tally = tally.plus(delete_whole(life, thread))
    return tally
