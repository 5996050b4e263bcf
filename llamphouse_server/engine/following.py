"""Reading a run's feed from any number, live if the run is here and from the store if not."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from llamphouse_server.domain.errors import Unavailable
from llamphouse_server.domain.events import Event
from llamphouse_server.domain.runs import AT_REST, SESSION_SEQ, Run
from llamphouse_server.engine import reports
from llamphouse_server.engine.feed import Feed
from llamphouse_server.engine.hosts.relay import Relay
from llamphouse_server.engine.workers.scheduler import Scheduler
from llamphouse_server.store import events, runs
from llamphouse_server.store.interface import Disconnected, Tx

if TYPE_CHECKING:
    from llamphouse_server.store.host_calls import Offered

Batch = tuple[Run, list[Event]]

RETRY_SECONDS = 0.1


class _Stored(NamedTuple):
    news: list[Event]
    place: int  # Where the reader is after these.
    more: bool = False
    rested: Run | None = None  # The run, if it is at rest and nothing else is left.
    offered: "list[Offered] | None" = None


async def follow(
    scheduler: Scheduler, relay: Relay, run: Run, after: int, serves: frozenset[str] | None
) -> AsyncGenerator[Batch, None]:
    """The events above `after`, ending with `done` when the run comes to rest.

    A reader that `serves` host calls also gets those, each as a `tool_request` with no number.
    """
    if after < SESSION_SEQ:
        yield run, [reports.opening(run)]
        after = SESSION_SEQ
    while True:
        key, feed = run.key, None
        with scheduler.bells.listen(key, serves) as bell, relay.claiming(key, serves) as claims:
            while True:
                if attempt := scheduler.attempts.get(key):
                    feed, run = attempt.feed, attempt.run  # So many readers share one copy.
                offered = None
                if feed and after >= feed.floor and (attempt or feed.ended):
                    news, rested, more = feed.since(after), feed.ended, False
                    after = news[-1][0] if news else after
                    if serves and key in relay.sent_far:
                        offered = (await _from_store(scheduler, run, after, None, serves)).offered
                else:
                    stored = await _from_store(scheduler, run, after, feed, serves)
                    news, after, more, rested, offered = stored
                    more = more or bool(feed and attempt)
                if rested and rested.status == "merged":
                    break
                if rested:
                    *rest, done = reports.closing(rested)
                    yield rested, [*news, *(event for event in rest if event[0] > after), done]
                    return
                if serves and not more:
                    calls = await claims.take_far(offered) if offered else []
                    news += [(0, "tool_request", call) for call in calls + claims.take_near()]
                if news:
                    yield run, news
                if not more:
                    _check(scheduler, run)
                    await bell.wait()
        after = max(after, rested.result["after"])
        find = partial(runs.get, owner=run.owner, id=rested.result["merged_into"])
        joined = await scheduler.database.peek(find)
        run = joined or run


def _check(scheduler: Scheduler, run: Run) -> None:
    if fault := scheduler.faults.get(run.key):
        raise fault
    if scheduler.worker.stopping and run.key not in scheduler.attempts:
        raise Unavailable("the server is stopping; the run is stored, and can be resumed")


async def _from_store(
    scheduler: Scheduler, run: Run, after: int, feed: Feed | None, serves: frozenset[str] | None
) -> _Stored:
    """The next page. While the store is out of reach, the reader waits for it."""
    floor = feed.floor if feed else 0  # All up to here is in the snapshot.

    def read(tx: Tx) -> _Stored:
        now, page = runs.get(tx, *run.key), events.page(tx, run, after)
        if not now:
            # Deleting a thread cancels its runs, and leaves nothing to read that from.
            return _Stored([], after, rested=reports.as_cancelled(run, after))
        place = page[-1][0] if page else after
        if len(page) >= events.BATCHES_A_PAGE:  # Fewer events than that cannot fill a page.
            return _Stored(page, place, more=True)
        if now.status in AT_REST:
            return _Stored(page, place, rested=now)
        if not serves or now.local or now.status != "running":
            return _Stored(page, max(place, floor))
        from llamphouse_server.store import host_calls

        return _Stored(page, max(place, floor), offered=host_calls.unclaimed(tx, run.key))

    while True:
        with suppress(Disconnected):
            return await scheduler.database.read(read)
        _check(scheduler, run)
        await asyncio.sleep(RETRY_SECONDS)
