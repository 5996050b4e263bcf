"""Reading a run's feed from any number, live if the run is here and from the store if not."""

from collections.abc import AsyncGenerator
from functools import partial

from llamphouse_server.domain.errors import Unavailable
from llamphouse_server.domain.events import Event
from llamphouse_server.domain.runs import AT_REST, SESSION_SEQ, Run
from llamphouse_server.engine import reports
from llamphouse_server.engine.feed import Feed
from llamphouse_server.engine.relay import Relay
from llamphouse_server.engine.scheduler import Scheduler
from llamphouse_server.store import events, runs
from llamphouse_server.store.interface import Tx

Batch = tuple[Run, list[Event]]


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
        with scheduler.bells.listen(key, serves) as bell, relay.claiming(key, serves) as claim:
            while True:
                if attempt := scheduler.attempts.get(key):
                    feed, run = attempt.feed, attempt.run  # So many readers share one copy.
                if feed and after >= feed.floor and (attempt or feed.ended):
                    news, rested, more = feed.since(after), feed.ended, False
                else:
                    news, rested, after = await _from_store(scheduler, run, after, feed)
                    more = bool(news) or bool(feed and attempt)
                after = news[-1][0] if news else after
                if rested and rested.status == "merged":
                    break
                if rested:
                    *rest, done = reports.closing(rested)
                    yield run, [*news, *(event for event in rest if event[0] > after), done]
                    return
                if serves and not more:
                    news += [(0, "tool_request", call) for call in claim()]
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
    scheduler: Scheduler, run: Run, after: int, feed: Feed | None
) -> tuple[list[Event], Run | None, int]:
    """The next page; the run, if it is at rest and nothing else is left; and the new place."""
    floor = feed.floor if feed else 0  # All up to here is in the snapshot.

    def read(tx: Tx) -> tuple[Run | None, list[Event]]:
        return runs.get(tx, *run.key), events.page(tx, run, after)

    now, page = await scheduler.database.read(read)
    if not now:
        # Deleting a thread cancels its runs, and leaves nothing to read that from.
        return [], reports.as_cancelled(run, after), after
    if page:
        return page, None, after
    return [], now if now.status in AT_REST else None, max(after, floor)
