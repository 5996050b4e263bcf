"""A history that a caller sends, made fit for a thread whatever its call ids are.

In `extra`, an imported message has `given`, and the ids that the caller knows its calls by.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from llamphouse.wire import strict_json
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.domain.tools import as_legal_name, legal_name
from llamphouse_server.store import listings, messages, runs, threads, turns
from llamphouse_server.store.interface import Tx, dump
from llamphouse_server.store.pages import END, Span

_HANDED = re.compile(r"call_([0-9a-f]{32})[0-9a-f]+")
LONGEST_ID = 40  # Of a call, at OpenAI.
# In the `extra` of a system or developer message: its role. It is withheld, and reaches the model
# among the instructions.
INSTRUCTS = "instructs"
# In the `extra` of a compacted history's thread, and of the messages that are taken from it.
COMPACTED = "compacted"


def instructs(message: Message) -> bool:
    return INSTRUCTS in (message.extra or ())


def standing(tx: Tx, thread: Thread, end: int) -> tuple[str, ...]:
    """The instructions among the thread's messages, up to the position `end`."""
    found = (each for each in turns.withheld(tx, thread, end) if INSTRUCTS in each.get("extra", ()))
    return tuple(content.get("text", "") for content in found)


def handed_calls(run: str, calls: Sequence[dict[str, object]]) -> list[Call]:
    """A result's `calls` for the caller. Each id names the run, so it leads back to it."""
    return [
        Call(f"call_{run.removeprefix('run_')}{index:x}", str(call["name"]), dump(call["args"]))
        for index, call in enumerate(calls)
    ]


def known_ids(tx: Tx, owner: str, message: Message) -> dict[str, str]:
    """The caller's id for each of the message's calls that it knows of, by the stored id."""
    if message.extra and "call_ids" in message.extra:
        return dict(message.extra["call_ids"])
    run = runs.get(tx, owner, message.run) if message.calls and message.run else None
    calls = run.result.get("calls", ()) if run else ()
    handed = handed_calls(message.run or "", calls)
    return {call["id"]: known.id for call, known in zip(calls, handed, strict=True)}


def is_copy(tx: Tx, owner: str, stored: Message, sent: Message) -> bool:
    """Whether a model would be shown the same of each."""
    known = known_ids(tx, owner, stored)
    answers = (stored.extra or {}).get("call_id", "")
    return (
        (stored.role, stored.text, stored.images) == (sent.role, sent.text, sent.images)
        and not (stored.withheld or stored.internal)
        and answers == sent.call_id
        and [(known.get(call.id), *call[1:]) for call in stored.calls]
        == [(call.id, call.name, _as_object(call.arguments)) for call in sent.calls]
    )


def fit(tx: Tx, thread: Thread, said: Sequence[Message]) -> list[Message]:
    """`said`, to follow what the locked thread holds. A result must answer an open call."""
    for message in said:
        message.extra = {"given": True} | (message.extra or {})
    fitting = _Fitting(tx, thread)
    return [fitted for message in said for fitted in fitting.take(message)]


class _Fitting:
    def __init__(self, tx: Tx, thread: Thread) -> None:
        self._tx, self._thread = tx, thread
        self._open: dict[str, deque[Call]] = {}  # By the caller's id.
        self._earlier = self._unanswered()

    def take(self, message: Message) -> Iterator[Message]:
        extra = message.extra or {}
        if message.role == "tool":
            if not self._calls_known_as(message.call_id):
                raise Invalid(
                    f"the tool result for '{message.call_id[:100]}' answers no open call; send it"
                    " once, after the call that has that id"
                )
            extra["call_id"] = message.call_id
            call = self._open[message.call_id].popleft()
            message.call_id, message.tool = call.id, call.name
        elif asked := message.calls:
            for call in asked:
                if COMPACTED not in extra:  # Else the summary tells of that work.
                    yield from self._unseen_work(call.id)
                self._open[call.id] = deque()  # Some clients use one id in every turn.
            message.calls = tuple(map(self._valid, asked))
            extra["call_ids"] = {}
            for theirs, ours in zip(asked, message.calls, strict=True):
                extra["call_ids"][ours.id] = theirs.id
                self._open[theirs.id].append(ours)
        yield message

    def _calls_known_as(self, id: str) -> deque[Call] | None:
        """A result nearly always answers the thread's last message, so that is read first."""
        while id not in self._open and (found := next(self._earlier, None)):
            self._open.setdefault(found[0], deque([found[1]]))
        return self._open.get(id)

    def _unanswered(self) -> Iterator[tuple[str, Call]]:
        """The thread's calls that are the caller's to answer, newest first, with its ids."""
        answered = set()
        for message in listings.within(self._tx, self._thread, listings.ALL):
            answered.add(message.call_id)
            if waiting := [call for call in message.calls if call.id not in answered]:
                known = known_ids(self._tx, self._thread.owner, message)
                yield from ((known[call.id], call) for call in waiting[::-1] if call.id in known)

    @cached_property
    def _log(self) -> list[Message]:
        return messages.after(self._tx, self._thread, 0)

    @cached_property
    def _used(self) -> set[str]:
        return {call.id for message in self._log for call in message.calls}

    @cached_property
    def _runs(self) -> set[str | None]:
        return {message.run for message in self._log}

    def _valid(self, call: Call) -> Call:
        # The same history gets the same ids each time, so that a provider's cache still fits.
        id, number = call.id, len(self._used)
        while len(id) > LONGEST_ID or not legal_name(id) or id in self._used:
            id, number = f"call_{number}", number + 1
        self._used.add(id)
        return Call(id, as_legal_name(call.name), _as_object(call.arguments))

    def _unseen_work(self, call_id: str) -> Iterator[Message]:
        """What the agent's own tools did in the run that handed this call back.

        The caller's history lacks that, and the model would otherwise do it all again.
        """
        found = _HANDED.fullmatch(call_id)
        if not found or (id := f"run_{found[1]}") in self._runs:
            return
        self._runs.add(id)
        run = runs.get(self._tx, self._thread.owner, id)
        if not run or run.agent != self._thread.agent:
            return
        written = self._written_by(run)
        results = {message.call_id: message for message in written if message.role == "tool"}
        for message in written:
            if own := [call for call in message.calls if call.id in results]:
                calls = tuple(map(self._valid, own))
                yield Message("assistant", calls=calls, extra={"call_ids": {}})
                for before, call in zip(own, calls, strict=True):
                    yield replace(results[before.id], call_id=call.id, id="", extra=None)

    def _written_by(self, run: Run) -> list[Message]:
        thread = threads.get(self._tx, run.owner, run.thread)
        start = run.request.get("extra", {}).get("input_ends", 0)
        span = Span(start, END, from_high=False)
        return list(listings.within(self._tx, thread, span, run=run.id)) if thread else []


def _as_object(arguments: str) -> str:
    try:
        value = strict_json.decode(arguments.strip() or "{}", strict_json.MAX_DEPTH // 2)
    except ValueError:
        value = arguments
    return dump(value if isinstance(value, dict) else {"arguments": value})
