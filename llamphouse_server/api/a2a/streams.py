"""A task's stream: the task as it stands, then its updates until it next comes to rest."""

import time
from contextlib import aclosing

from llamphouse_server.api.a2a.call import Stream
from llamphouse_server.engine.a2a import tasks, waiting
from llamphouse_server.engine.a2a.objects import Status
from llamphouse_server.engine.a2a.spelling import Spelling
from llamphouse_server.engine.a2a.tasks import Snapshot
from llamphouse_server.engine.engine import Engine


async def of(engine: Engine, spelling: Spelling, start: Snapshot, *, outwait: bool) -> Stream:
    """With `outwait`, a task that waits for input now is followed past that wait."""
    run, task, updates = start
    news = [spelling.reply(task)]
    if outwait and run.status == "waiting":
        yield news
        news, run = [], await waiting.moved_on(engine, run)
    if task.status.state != "working" and run.status in ("queued", "running"):
        news.append(spelling.update(task, Status("working", time.time())))
    if news:
        yield news
    async with aclosing(engine.follow(run, updates.seq)) as batches:
        async for _, batch in batches:
            news = [spelling.update(task, update) for update in updates.of(batch)]
            seq, kind, data = batch[-1]
            if kind == "done":
                status = tasks.at_rest(run, seq, data, time.time())
                news.append(spelling.update(task, status, final=True))
            if news:
                yield news


async def only(payload: dict[str, object]) -> Stream:
    yield [payload]
