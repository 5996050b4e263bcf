"""Removing what is older than a policy allows, or all that is one person's."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from llamphouse_server.domain.errors import Forbidden, NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import purging_files
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.retention import DAY, RetentionPolicy
from llamphouse_server.store import removal, scrubbing, threads
from llamphouse_server.store.interface import EVERYONE, Tx, acting_for
from llamphouse_server.store.removal import ThreadKey

BATCH_SIZE = 100
THREADS_A_PAGE = 500


class Tally(NamedTuple):
    threads: int = 0
    runs: int = 0
    messages: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(self, other, strict=True)))

    def told(self, dry_run: bool = False) -> str:
        counts = (f"{n:,} {name[:-1] if n == 1 else name}" for name, n in self._asdict().items())
        return f"{'would remove' if dry_run else 'removed'} {', '.join(counts)}"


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


def _family(tx: Tx, thread: Thread) -> Iterator[Thread]:
    """The thread, and below it those of its runs' children."""
    yield thread
    for child in threads.children(tx, thread):
        yield from _family(tx, child)


def _is_idle(tx: Tx, thread: Thread, since: float) -> bool:
    return not any(removal.is_used_since(tx, each, since) for each in _family(tx, thread))


def _count_old(tx: Tx, key: ThreadKey, before: float) -> Tally:
    root, tally = threads.get(tx, *key), Tally()
    family = list(_family(tx, root)) if root else []
    if not any(removal.is_busy(tx, thread, before) for thread in family):
        for thread in family:
            goes = int(_is_idle(tx, thread, before))
            tally = tally.plus(Tally(goes, *removal.count_old(tx, thread, before)))
    return tally


def _purge_batch(life: Lifecycle, key: ThreadKey, before: float, size: int) -> Tally:
    """Gives what it removed, which is nothing once the thread is clean or has become busy."""
    tx, tally = life.tx, Tally()
    family = [life.thread(each.owner, each.id) for each in _family(tx, life.thread(*key))]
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
            tally = tally.plus(_delete(life, thread))
    return tally


async def erase(engine: Engine, caller: Caller, person: str) -> Tally:
    """The person's threads, and their turns in others'. Their unfinished runs are cancelled."""
    if caller.agents is not None:
        raise Forbidden("erasing a person reaches every agent's threads; use a key for all agents")
    database, owner, tally = engine.database, caller.owner, Tally()
    with acting_for(owner):
        goes = partial(_is_theirs, owner=owner, person=person)
        await purging_files.delete_with(engine, owner, goes, time.time())
        for id in await database.read(partial(removal.threads_with, owner=owner, person=person)):
            with suppress(NotFound):  # It has gone with its parent.
                work = partial(_erase_from, key=(owner, id), person=person)
                tally = tally.plus(await engine.transact(work))
        await scrubbing.scrub(database)  # Also with nothing found: earlier deletions linger too.
    return tally


def _is_theirs(tx: Tx, id: str, position: int, owner: str, person: str) -> bool:
    if not (thread := threads.get(tx, owner, id)) or thread.person == person:
        return True
    return position in removal.messages_of(tx, thread, person, removal.runs_of(tx, thread, person))


def _erase_from(life: Lifecycle, key: ThreadKey, person: str) -> Tally:
    tx, thread = life.tx, life.thread(*key)
    if thread.person == person:
        return _delete(life, thread)
    runs = removal.runs_of(tx, thread, person)
    said = len(removal.messages_of(tx, thread, person, runs))
    for id in runs:
        life.stop(life.run(thread.owner, id), "cancelled")
    removal.delete_messages(tx, thread, removal.messages_of(tx, thread, person, runs))
    removal.delete_runs(tx, thread.owner, runs)
    life.advance(thread)
    return Tally(0, len(runs), said)


def _delete(life: Lifecycle, thread: Thread) -> Tally:
    tally = Tally()
    for each in _family(life.tx, thread):
        tally = tally.plus(Tally(1, *removal.count_all(life.tx, each)))
    life.delete(thread)
    return tally
