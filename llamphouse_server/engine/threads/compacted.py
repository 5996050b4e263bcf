"""A history made short at its caller's wish, and kept for later requests to begin with.

It is a thread with no runs, so owners, retention and erasure treat it as they do any other.
"""

from collections.abc import Sequence
from dataclasses import replace

from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.messages import Message, Usage
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import history
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.loop import compaction
from llamphouse_server.engine.threads import branches, imported
from llamphouse_server.models.interface import ModelFault
from llamphouse_server.models.model import Model
from llamphouse_server.store import messages, threads
from llamphouse_server.store.interface import Tx

# For a model whose window is not known. If it is smaller, the model says so.
USUAL_WINDOW_TOKENS = 100_000


async def make(
    engine: Engine, caller: Caller, agent: str, after: str | None, said: list[Message], person: str
) -> tuple[Thread, Usage]:
    """Of the thread up to the end of the run `after`, followed by `said`."""
    declared = engine.roster.agent(caller, agent)
    if declared.kind not in ("model", "python"):
        raise Invalid(f"the agent '{agent}' runs elsewhere, and compacts its own history")

    def read(tx: Tx) -> tuple[Thread, list[Message], list[Message]]:
        source = branches.up_to(tx, caller, agent, after)
        log = messages.after(tx, source, 0)
        standing = [message for message in (*log, *said) if imported.instructs(message)]
        log = [*history.since_summary(log), *imported.fit(tx, source, said)]
        covered, in_hand = _split(tx, caller.owner, log)
        return source, covered, [*standing, *in_hand]

    source, covered, kept = await engine.database.read(read)
    usage, longest = Usage(), engine.limits.tool_result_characters
    if covered := [history.with_result_cut(message, longest) for message in covered]:
        text, usage = await _summarise(engine.catalog.chain(declared.model), covered)
        kept.insert(0, Message("user", history.SUMMARY_OPENING + text))

    def work(life: Lifecycle) -> Thread:
        thread = threads.create(life.tx, caller.owner, agent, extra={imported.COMPACTED: True})
        threads.take_turn(life.tx, thread, agent, person or source.person)  # To name its person.
        life.append(thread, [_afresh(message, thread.person) for message in kept])
        return thread

    return await engine.transact(work), usage


def find(tx: Tx, caller: Caller, id: str) -> Thread | None:
    thread = threads.get(tx, caller.owner, id)
    if not (thread and imported.COMPACTED in (thread.extra or ())):
        return None
    caller.check(thread.agent)
    return thread


def as_said(tx: Tx, thread: Thread) -> list[Message]:
    """As if the caller had sent it all, with the ids that it knows the calls by."""
    said = [_afresh(message, None) for message in messages.after(tx, thread, 0)]
    for message in said:
        known = imported.known_ids(tx, thread.owner, message)
        message.calls = tuple(call._replace(id=known.get(call.id, "")) for call in message.calls)
        message.extra = (message.extra or {}) | {imported.COMPACTED: True}
    return said


def _split(tx: Tx, owner: str, log: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """What a summary can replace, and what it cannot: a request in hand, and its open calls."""
    heard = [message for message in log if not message.withheld]
    request = history.newest_request(heard)
    start = heard.index(request) if request else 0
    answered = {message.call_id for message in heard if message.role == "tool"}
    covered, waiting = heard[:start], []
    for message in heard[start:]:
        known = imported.known_ids(tx, owner, message)
        if calls := tuple(c for c in message.calls if c.id in known and c.id not in answered):
            waiting.append(Message("assistant", calls=calls, extra={"call_ids": known}))
            message = replace(message, calls=tuple(c for c in message.calls if c not in calls))
        covered.append(message)
    if request and (waiting or heard[-1].role != "assistant"):
        covered.remove(request)
        waiting.insert(0, request)
    return history.valid(covered), waiting


async def _summarise(chain: Sequence[Model], covered: list[Message]) -> tuple[str, Usage]:
    room = (chain[0].compact_at or USUAL_WINDOW_TOKENS) * history.BYTES_A_TOKEN
    try:
        return await compaction.summarise(chain[0], covered, room)
    except ModelFault:
        if len(chain) == 1:
            raise
    return await _summarise(chain[1:], covered)


def _afresh(message: Message, person: str | None) -> Message:
    return replace(message, id="", run=None, person=person, created_at=0)
