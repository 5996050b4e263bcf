"""What a task's readers wait for, besides its events."""

import asyncio
from contextlib import aclosing, suppress
from functools import partial

from llamphouse_server.domain.errors import Unavailable
from llamphouse_server.domain.events import spoken
from llamphouse_server.domain.runs import SESSION_SEQ, Run
from llamphouse_server.engine.a2a.tasks import DIRECT_MESSAGE
from llamphouse_server.engine.engine import Engine
from llamphouse_server.store import runs


async def moved_on(engine: Engine, parked: Run) -> Run:
    """The run, once it has left the wait that it is in."""
    read = partial(runs.get, owner=parked.owner, id=parked.id)
    with engine.scheduler.bells.listen(parked.key, None) as bell:
        while run := await engine.database.peek(read):
            if (run.status, run.seq) != (parked.status, parked.seq):
                break
            if engine.stopping:
                raise Unavailable("the server is stopping; the task is stored, so subscribe again")
            await bell.wait()
    return run or parked


async def is_direct(engine: Engine, run: Run, patience: float | None) -> bool:
    """Whether the agent's first act, within `patience` seconds, is to say that there is no task."""
    with suppress(TimeoutError):
        async with asyncio.timeout(patience), aclosing(engine.follow(run, SESSION_SEQ)) as batches:
            async for _, batch in batches:
                for _, _, kind, data in spoken(run.id, batch):
                    if kind != "warning":
                        return kind == "custom" and data["name"] == DIRECT_MESSAGE
    return False
