"""Removing all that is one person's."""

import time
from contextlib import suppress
from functools import partial

from llamphouse_server.domain.errors import Forbidden, NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.retention import purging_files
from llamphouse_server.engine.retention.tally import Tally, delete_whole
from llamphouse_server.store import removal, scrubbing, threads
from llamphouse_server.store.interface import Tx, acting_for
from llamphouse_server.store.removal import ThreadKey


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
        return delete_whole(life, thread)
    runs = removal.runs_of(tx, thread, person)
    said = len(removal.messages_of(tx, thread, person, runs))
    for id in runs:
        life.stop(life.run(thread.owner, id), "cancelled")
    removal.delete_messages(tx, thread, removal.messages_of(tx, thread, person, runs))
    removal.delete_runs(tx, thread.owner, runs)
    life.advance(thread)
    return Tally(0, len(runs), said)
