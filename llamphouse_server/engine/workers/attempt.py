"""One worker's hold on a run: the only way that a run writes, fenced at every commit."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run, Step, Wait
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import reports
from llamphouse_server.engine.feed import Feed
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import events, messages, steps, threads, waits
from llamphouse_server.store.interface import Disconnected, acting_for

if TYPE_CHECKING:
    from llamphouse_server.engine.workers.scheduler import Scheduler

T = TypeVar("T")


class Superseded(Exception):
    """The run has been cancelled, deleted or given to another worker."""


@dataclass(slots=True, eq=False, repr=False)
class Entry:
    """What one commit adds to a run. Its events are shown only once it is on disk."""

    messages: list[Message] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    events: list[tuple[str, Any]] = field(default_factory=list)
    # Changes to what models are shown of the thread from now on.
    withheld: list[int] = field(default_factory=list)
    floor: int | None = None


class Attempt:
    task: asyncio.Task[None]

    def __init__(self, scheduler: "Scheduler", run: Run, thread: Thread) -> None:
        self.run, self.thread, self.fence = run, thread, run.fence
        self.feed = Feed(run, scheduler.bells)
        self.text_began = 0  # The number of the first delta of the text being written.
        self._scheduler = scheduler
        self._in_doubt = False

    def show(self, kind: str, *data: Any, at_once: bool = True) -> None:
        """Store events of one kind soon. Unless they are shown `at_once`, they are shown then."""
        self.feed.add(kind, *data, at_once=at_once)
        self._scheduler.store_soon(self)

    def delta(self, *texts: str, at_once: bool = True) -> None:
        self.text_began = self.text_began or self.feed.last + 1
        self.show("delta", *texts, at_once=at_once)

    def reset(self) -> None:
        self.show("reset", "")
        self.text_began = 0

    def say(self, text: str) -> Message:
        """End the text that is being written. The caller commits the message before it awaits."""
        if text:
            self.feed.add("assistant", text, at_once=False)
        elif self.text_began:
            self.reset()
        message = reports.said(self.run, self.text_began or self.feed.last, text)
        message.id = message.id if text else ""
        self.run.result["text"], self.text_began = text, 0
        return message

    def warn(self, text: str) -> None:
        self.show("warning", text)

    def commit(self, entry: Entry, then: Callable[[Lifecycle, int], T]) -> Awaitable[T]:
        """Store `entry`. `then` runs in the same transaction, and gets the last event's number."""
        run, feed = self.run, self.feed
        for kind, data in entry.events:
            feed.add(kind, data, at_once=False)
        batch, seq = feed.take_unstored(), feed.last
        self._scheduler.unstored.discard(self)
        if run.recoveries and any(step.status == "done" for step in entry.steps):
            run.recoveries = 0  # It gets somewhere, so it is not what kills its workers.

        def work(life: Lifecycle) -> T:
            thread = self.thread
            if entry.withheld or entry.floor is not None:
                floor = thread.floor if entry.floor is None else entry.floor
                messages.revise(life.tx, thread, entry.withheld, floor)
            life.append(thread, entry.messages)
            for step in entry.steps:
                steps.save(life.tx, run, step)
            for wait in entry.waits:
                waits.save(life.tx, wait)
            if batch:
                events.append(life.tx, run, batch)
                life.tx.announce(run.key)
            return then(life, seq)

        return self.fenced(work, lambda: feed.mark_stored(seq))

    def flush(self) -> Awaitable[None]:
        """Store the events so far."""
        return self.commit(Entry(), lambda life, seq: None)

    def fenced(
        self, work: Callable[[Lifecycle], T], committed: Callable[[], None] | None = None
    ) -> Awaitable[T]:
        """Do `work` with the run's thread locked, if the run is still this attempt's."""

        def checked(life: Lifecycle) -> T:
            run = self.run
            if self._in_doubt:  # A later write must not land without the one before it.
                raise Disconnected("the connection to the database was lost during a write")
            if not (thread := threads.of_held_run(life.tx, run, self.fence)):
                raise Superseded
            self.thread = life.locked[thread.id] = thread
            run.lease_until = life.worker.lease()
            return work(life)

        def doubt() -> None:
            self._in_doubt = True

        with acting_for(self.run.owner):  # One timer stores the text of every owner's runs.
            return self._scheduler.transact(checked, committed, doubt)
