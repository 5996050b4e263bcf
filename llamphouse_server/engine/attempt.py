"""One worker's hold on a run: the only way that a run writes, fenced at every commit."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run, Step, Wait
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.feed import Feed
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import events, messages, runs, steps, waits

if TYPE_CHECKING:
    from llamphouse_server.engine.scheduler import Scheduler


class Superseded(Exception):
    """The run has been cancelled, deleted or given to another worker."""


class Entry:
    """What one commit adds to a run. Its events are shown only once it is on disk."""

    __slots__ = ("events", "floor", "messages", "steps", "waits", "withheld")

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.steps: list[Step] = []
        self.waits: list[Wait] = []
        self.events: list[tuple[str, Any]] = []
        # Changes to what models are shown of the thread from now on.
        self.withheld: list[int] = []
        self.floor: int | None = None


class Attempt:
    task: asyncio.Task[None]

    def __init__(self, scheduler: "Scheduler", run: Run, thread: Thread) -> None:
        self.run, self.thread, self.fence = run, thread, run.fence
        self.feed = Feed(run, scheduler.bells)
        self._scheduler = scheduler

    def show(self, kind: str, data: str) -> None:
        """Show an event now, and store it soon."""
        self.feed.add(kind, data)
        self._scheduler.store_soon(self)

    def delta(self, text: str) -> None:
        self.show("delta", text)

    def reset(self) -> None:
        self.show("reset", "")

    def warn(self, text: str) -> None:
        self.show("warning", text)

    def commit(
        self, entry: Entry, then: Callable[[Lifecycle, int], Any] | None = None
    ) -> Awaitable[Any]:
        """Store `entry`. `then` runs in the same transaction, and gets the last event's number."""
        run, feed = self.run, self.feed
        for kind, data in entry.events:
            feed.add(kind, data)
        batch, seq = feed.take_unstored(), feed.last
        self._scheduler.unstored.discard(self)

        def work(life: Lifecycle) -> Any:
            try:
                thread = life.thread(run.owner, run.thread)
            except NotFound:
                raise Superseded from None
            run.lease_until = life.worker.lease()
            if not runs.renew(life.tx, run, self.fence):
                raise Superseded
            self.thread = thread
            if entry.withheld or entry.floor is not None:
                messages.revise(life.tx, thread, entry.withheld, entry.floor or thread.floor)
            life.append(thread, entry.messages)
            for step in entry.steps:
                steps.save(life.tx, run, step)
            for wait in entry.waits:
                waits.save(life.tx, wait)
            if batch:
                events.append(life.tx, run, batch)
            return then(life, seq) if then else None

        return self._scheduler.transact(work, lambda: feed.mark_stored(seq))
