"""Executing one attempt at a run, by the module for its kind of agent, within its time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from llamphouse_server.domain.errors import Expired
from llamphouse_server.engine.journal import Journal, Traced, traced
from llamphouse_server.engine.loop import model_loop
from llamphouse_server.engine.workers.attempt import Attempt
from llamphouse_server.engine.workers.scheduler import OverBudget

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

# Each has `async def execute(engine, journal)`, which finishes or parks the run, or raises a Fault.
EXECUTORS = {
    "python": "llamphouse_server.engine.python.runner",
    "a2a": "llamphouse_server.engine.remote.a2a",
    "acp": "llamphouse_server.engine.remote.acp",
}


async def execute(engine: "Engine", attempt: Attempt) -> None:
    if tracer := engine.tracer:
        traced.set(Traced(tracer, attempt.run))
    with tracer.inside(attempt.run, None) if tracer else nullcontext():
        journal = await Journal.open(engine.scheduler, attempt)
        terms = journal.setup.terms
        executor = import_module(EXECUTORS[terms.kind]) if terms.kind in EXECUTORS else model_loop
        if attempt.fence == 1:
            for warning in terms.warnings:
                attempt.warn(warning)
        work = partial(executor.execute, engine, journal)
        if budget := terms.budget_seconds:
            work = partial(_within, budget - journal.seconds_spent(), OverBudget(), work)
        if most := engine.scheduler.worker.time_out:
            why = f"the run took more than {most:g} s; raise the worker's time_out"
            work = partial(_within, most, Expired(why), work)
        await work()


async def _within(seconds: float, overrun: Exception, work: Callable[[], Awaitable[None]]) -> None:
    try:
        async with asyncio.timeout(seconds) as allowance:
            await work()
    except TimeoutError:
        if allowance.expired():
            raise overrun from None
        raise
