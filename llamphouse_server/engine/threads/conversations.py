"""Threads and their messages, made, read and changed with no run.

What takes a `Lifecycle` goes through `engine.transact`, and what takes a `Tx` through
`engine.database.read`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid, NotFound
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import admission
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import listings, messages, runs, threads
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.pages import Window


def is_said(message: Message) -> bool:
    """Whether it is what a person or an agent said, rather than a call, a result or a summary."""
    spoken = message.role in ("user", "assistant") and not message.internal
    return spoken and bool(message.text or message.images)


def create(life: Lifecycle, caller: Caller, said: Sequence[Message], extra: Json | None) -> Thread:
    thread = threads.create(life.tx, caller.owner, "", extra=extra)
    life.append(life.locked.setdefault(thread.id, thread), said)
    return thread


def find(tx: Tx, caller: Caller, id: str) -> Thread:
    if not (thread := admission.find_thread(tx, caller, Address(session=id))):
        raise NotFound("there is no thread with an empty id")
    return thread


def set_extra(life: Lifecycle, caller: Caller, id: str, changes: Json) -> Thread:
    thread = _locked(life, caller, id)
    thread.extra = (thread.extra or {}) | changes
    threads.save_extra(life.tx, thread)
    return thread


def delete(life: Lifecycle, caller: Caller, id: str) -> None:
    life.delete(_locked(life, caller, id))


def add(life: Lifecycle, caller: Caller, id: str, said: Sequence[Message]) -> Thread:
    thread = _idle(life, caller, id, "add messages to")
    for message in said:
        message.person = thread.person
    life.append(thread, said)
    return thread


def message(tx: Tx, thread: Thread, id: str) -> Message:
    found = messages.get(tx, thread, id)
    if not found or found.internal:
        raise NotFound(f"there is no message '{id}' in the thread '{thread.id}'")
    return found


def page(
    tx: Tx,
    thread: Thread,
    window: Window,
    wanted: Callable[[Message], bool] = is_said,
    run: str | None = None,
) -> tuple[list[Message], bool]:
    return listings.of_messages(tx, thread, window, lambda m: not m.internal and wanted(m), run)


def set_message_extra(
    life: Lifecycle, caller: Caller, thread_id: str, id: str, changes: Json
) -> Message:
    thread = _locked(life, caller, thread_id)
    old = message(life.tx, thread, id)
    new = replace(old, extra=(old.extra or {}) | changes)
    messages.change(life.tx, thread, new)
    return new


def delete_message(life: Lifecycle, caller: Caller, thread_id: str, id: str) -> None:
    """An empty row stays, so that a client which deletes as it pages keeps its place."""
    thread = _idle(life, caller, thread_id, "delete messages from")
    old = message(life.tx, thread, id)
    messages.change(life.tx, thread, Message(old.role, internal=True, position=old.position))
    messages.revise(life.tx, thread, [old.position], _floor_without(life.tx, thread, old))


def delete_part(
    life: Lifecycle, caller: Caller, thread_id: str, old: Message, call: Call | None
) -> None:
    """Take a call, or else the text, out of a message. If that is all that it has, it goes."""
    calls = tuple(each for each in old.calls if each != call)
    rest = replace(old, text=old.text if call else "", calls=calls, echo=None)
    if not (rest.text or rest.calls):
        delete_message(life, caller, thread_id, old.id)
        return
    thread = _idle(life, caller, thread_id, "delete messages from")
    thread.floor = _floor_without(life.tx, thread, old)
    messages.change(life.tx, thread, rest)


def _floor_without(tx: Tx, thread: Thread, gone: Message) -> int:
    """Removes the summaries that cover it, or the model would still be told of it."""
    covering = [each for each in listings.summaries(tx, thread) if each.covers >= gone.position]
    for summary in covering:
        listings.remove(tx, thread, summary)
    return 0 if covering else thread.floor


def _locked(life: Lifecycle, caller: Caller, id: str) -> Thread:
    thread = life.thread(caller.owner, id)
    if thread.agent:
        caller.check(thread.agent)
    return thread


def _idle(life: Lifecycle, caller: Caller, id: str, deed: str) -> Thread:
    thread = _locked(life, caller, id)
    line = runs.line(life.tx, thread)
    if not all(map(life.worker.is_interrupted, line)):
        # Clients of the Assistants API find the run's id in these very words.
        raise Invalid(f"Can't {deed} {id} while a run {line[0].id} is active.", code="busy")
    for hold in line:
        life.stop(life.run(*hold.key), "cancelled")
    return thread
