"""Starting a run after any earlier one, on its thread or on a copy; and leaving no trace of it."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from llamphouse.wire.ids import new_id
from llamphouse_server.domain.errors import Conflict, NotFound, Unavailable
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask
from llamphouse_server.domain.runs import AT_REST, Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import admission, imported
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import messages, records, runs, threads, turns

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

# In a thread's `extra`: it exists only as a chain of runs, and nobody else adds to it.
CHAIN = "chain"
# The kind of record that marks a run which is to leave nothing behind.
UNKEPT = "unkept"
# By now the reader of such a run has read its end, unless a crash took the reader away.
READ_WITHIN_SECONDS = 60


class Origin(NamedTuple):
    """What a run follows: a whole thread, an earlier run, or nothing."""

    thread: str | None = None
    run: str | None = None


async def accept(
    engine: "Engine", caller: Caller, ask: Ask, origin: Origin, *, keep: bool = True
) -> Run:
    """As `Engine.accept`, for messages that may hold calls and results.

    Without `keep` the run has a thread of its own, for `discard` to remove.
    """
    if engine.stopping:
        raise Unavailable("the server is stopping; send the request again")
    if not keep and (given := ask.overrides):
        # The setup holds the caller's instructions and must go too, so no other run may share it.
        id = new_id("run")
        settings = (given.settings or {}) | {UNKEPT: id}
        ask = ask._replace(run=id, overrides=given._replace(settings=settings))
    setup, ask = await engine.prepare(caller, engine.roster, ask)

    def work(life: Lifecycle) -> Run:
        thread = _thread(life, caller, setup.terms.agent, origin, keep)
        said = imported.fit(life.tx, thread, ask.said)
        extra = (ask.extra or {}) | {"input_ends": thread.tail + len(said)}
        to = Address(ask.to.agent, session=thread.id)
        run = admission.accept(life, caller, setup, ask._replace(to=to, said=said, extra=extra))
        if not keep:
            records.put(life.tx, run.owner, UNKEPT, run.id, {}, thread.id)
        return run

    return await engine.transact(work)


def discard(life: Lifecycle, run: Run) -> None:
    """Remove a run that was not to be kept, and its owner's others that a crash has left."""
    long_ago = time.time() - READ_WITHIN_SECONDS
    marked = turns.marked(life.tx, run.owner, UNKEPT, long_ago)
    for id in dict.fromkeys([run.id, *marked]):
        other = runs.get(life.tx, run.owner, id)
        if other and (id == run.id or _is_forgotten(other)):
            thread = life.thread(other.owner, other.thread)
            turns.delete_setups(life.tx, thread, naming=other.id)
            life.delete(thread)


def delete(life: Lifecycle, run: Run) -> None:
    """In a chain its messages go with it. Any other thread keeps them."""
    thread = life.thread(run.owner, run.thread)
    if _is_chain(thread) and turns.count(life.tx, thread) == 1:
        life.delete(thread)
        return
    life.cancel(life.run(*run.key))
    turns.delete_run(life.tx, run)
    if _is_chain(thread):
        turns.delete_messages(life.tx, thread, run)


def trim(life: Lifecycle, thread: Thread, message: Message, call: Call | None) -> bool:
    """Take a call, or else the text, out of a message. False if that is all that it has."""
    rest = replace(message, calls=tuple(each for each in message.calls if each != call), echo=None)
    rest.text = message.text if call else ""
    if rest.text or rest.calls:
        messages.change(life.tx, thread, rest)
    return bool(rest.text or rest.calls)


def _is_forgotten(run: Run) -> bool:
    return run.status in AT_REST and (
        (run.ended_at or run.created_at) < time.time() - READ_WITHIN_SECONDS
    )


def _is_chain(thread: Thread) -> bool:
    return CHAIN in (thread.extra or ())


def _thread(life: Lifecycle, caller: Caller, agent: str, origin: Origin, keep: bool) -> Thread:
    source, end = None, 0
    if origin.run:
        run = life.run(caller.owner, origin.run)
        caller.check(run.root["agent"])
        if run.status not in AT_REST:
            raise Conflict("the previous run has not ended; wait for it, or cancel it", code="busy")
        source = life.thread(run.owner, run.thread)
        end = turns.end(life.tx, run)
        if keep and _is_chain(source) and (source.turns, source.tail) == (run.turn, end):
            return source
    elif origin.thread:
        source = admission.find_thread(life.tx, caller, Address(session=origin.thread), lock=True)
        if not source:
            raise NotFound(f"there is no thread '{origin.thread}'")
        if keep:
            return source
        end = source.tail
    thread = threads.create(life.tx, caller.owner, agent, extra={CHAIN: True})
    life.locked[thread.id] = thread
    if source:
        _copy(life, replace(source, tail=end), thread)
    return thread


def _copy(life: Lifecycle, source: Thread, branch: Thread) -> None:
    """Summaries name positions, so they stay behind. The branch makes its own if it needs one."""
    log = [message for message in messages.after(life.tx, source, 0) if message.role != "summary"]
    for message in log:
        if message.calls:  # The branch outlives the runs that know these.
            known = imported.known_ids(life.tx, source.owner, message)
            message.extra = (message.extra or {}) | {"call_ids": known}
    life.append(branch, log)
