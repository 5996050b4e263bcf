"""Starting a run after any earlier one, on its thread or on a copy; and leaving no trace of it."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from llamphouse_server.domain.errors import Conflict, NotFound, Unavailable
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask
from llamphouse_server.domain.runs import AT_REST, Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import admission
from llamphouse_server.engine.agents.setup import Setup
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.threads import conversations, imported
from llamphouse_server.store import branching, messages, records, removal, runs, threads, turns
from llamphouse_server.store.interface import Tx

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
    setup, ask = await prepare(engine, caller, ask)

    def work(life: Lifecycle) -> Run:
        run = admit(
            life, caller, setup, ask, _thread(life, caller, setup.terms.agent, origin, keep)
        )
        if not keep:
            records.put(life.tx, run.owner, UNKEPT, run.id, {}, run.thread)
        return run

    return await engine.transact(work)


def prepare(engine: "Engine", caller: Caller, ask: Ask) -> Awaitable[tuple[Setup, Ask]]:
    if engine.stopping:
        raise Unavailable("the server is stopping; send the request again")
    return engine.prepare(caller, engine.roster, ask)


def admit(life: Lifecycle, caller: Caller, setup: Setup, ask: Ask, thread: Thread) -> Run:
    """`thread` is locked, or else `unmade`."""
    said = imported.fit(life.tx, thread, ask.said)
    fitted = ask._replace(
        to=Address(ask.to.agent, session=thread.id or None),
        said=said,
        extra=(ask.extra or {}) | {"input_ends": thread.tail + len(said)},
        thread_extra={CHAIN: True},
    )
    return admission.accept(life, caller, setup, fitted)


def discard(life: Lifecycle, run: Run) -> None:
    """Remove a run that was not to be kept."""
    life.delete(life.thread(run.owner, run.thread))


def delete(life: Lifecycle, run: Run) -> None:
    """With its children. Its messages go from a chain or a child's thread, and stay in others."""
    life.cancel(life.run(*run.key))
    for id in removal.led_by(life.tx, run.key):
        if child := runs.get(life.tx, run.owner, id):  # Else it went with another's thread.
            delete(life, child)
    thread = life.thread(run.owner, run.thread)
    is_own = _is_chain(thread) or thread.parent
    if is_own and run.turn and turns.count(life.tx, thread) == 1:
        life.delete(thread)
        return
    removal.delete_runs(life.tx, run.owner, [run.id])
    if is_own:
        turns.delete_messages(life.tx, thread, run)


def up_to(tx: Tx, caller: Caller, agent: str, id: str | None) -> Thread:
    """The thread of that run, with its `tail` where the run ends."""
    if not id:
        return unmade(caller, agent)
    run = _ended(caller, runs.get(tx, caller.owner, id))
    return replace(conversations.find(tx, caller, run.thread), tail=turns.end(tx, run))


def unmade(caller: Caller, agent: str) -> Thread:
    """An empty thread that is not stored, and so has no id."""
    return Thread(caller.owner, "", agent, None, None, 0, 0)


def _ended(caller: Caller, run: Run | None) -> Run:
    if not run:
        raise NotFound("the previous run has been deleted")
    caller.check(run.root["agent"])
    if run.status not in AT_REST:
        raise Conflict("the previous run has not ended; wait for it, or cancel it", code="busy")
    return run


def _is_chain(thread: Thread) -> bool:
    return CHAIN in (thread.extra or ())


def _thread(life: Lifecycle, caller: Caller, agent: str, origin: Origin, keep: bool) -> Thread:
    if origin.run:
        run = _ended(caller, life.run(caller.owner, origin.run))
        source, end = life.thread(run.owner, run.thread), turns.end(life.tx, run)
        if keep and _is_chain(source) and (source.turns, source.tail) == (run.turn, end):
            return source
    elif origin.thread:
        source = life.thread(caller.owner, conversations.find(life.tx, caller, origin.thread).id)
        if keep:
            return source
        end = source.tail
    else:
        return unmade(caller, agent)
    thread = threads.create(life.tx, caller.owner, agent, extra={CHAIN: True})
    _copy(life.tx, source, end, life.locked.setdefault(thread.id, thread))
    return thread


def _copy(tx: Tx, source: Thread, end: int, branch: Thread) -> None:
    """With its summaries, so that a long thread is not summarised again for each branch."""
    branching.copy(tx, source, end, branch)
    for message in branching.with_calls(tx, branch):
        # The branch outlives the runs that know these.
        if known := imported.known_ids(tx, source.owner, message):
            message.extra = (message.extra or {}) | {"call_ids": known}
            messages.change(tx, branch, message)
