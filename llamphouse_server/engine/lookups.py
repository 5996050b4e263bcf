"""What a caller may read of its runs and threads. Nothing here writes."""

import time
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import admission, reports
from llamphouse_server.engine.agents.setup import setup_of
from llamphouse_server.store import messages, outbox, runs, steps, threads, waits
from llamphouse_server.store.interface import Database, Tx


async def run(database: Database, caller: Caller, id: str) -> Run:
    """As it is stored."""
    return await database.peek(partial(_run, caller=caller, id=id))


async def job(database: Database, caller: Caller, id: str) -> Json:
    def read(tx: Tx) -> Json:
        report = reports.job(id, answering(tx, caller, id))
        return report | outbox.progress(tx, _run(tx, caller, id))

    return await database.peek(read)


async def receipt(database: Database, caller: Caller, id: str) -> Json:
    found = await database.read(partial(answering, caller=caller, id=id))
    journal = await database.read(partial(steps.of, run=found))
    return reports.receipt(found, await setup_of(database, found), journal)


async def approvals(database: Database, caller: Caller) -> list[Json]:
    found = await database.read(partial(waits.approvals, owner=caller.owner, now=time.time()))
    return [wait.question for wait in found if caller.may_use(wait.question["agent"])]


async def newest_threads(
    database: Database, caller: Caller, person: str | None, before: float | None, limit: int | None
) -> list[Thread]:
    bounds = caller.owner, person, caller.agents, before, limit
    return await database.read(lambda tx: threads.newest_first(tx, *bounds))


async def history(database: Database, caller: Caller, to: Address) -> list[Message]:
    def read(tx: Tx) -> list[Message]:
        thread = admission.find_thread(tx, caller, to)
        return messages.after(tx, thread, 0) if thread else []

    return [message for message in await database.read(read) if not message.internal]


def answering(tx: Tx, caller: Caller, id: str) -> Run:
    """The run, or the one that its message joined."""
    found = _run(tx, caller, id)
    return _run(tx, caller, found.result["merged_into"]) if found.status == "merged" else found


def _run(tx: Tx, caller: Caller, id: str) -> Run:
    if not (found := runs.get(tx, caller.owner, id)):
        raise NotFound(f"there is no run '{id}'")
    caller.check(found.root["agent"])
    return found
