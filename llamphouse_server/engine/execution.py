"""Executing one attempt at a run, by the module for its kind of agent, within its time."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from llamphouse_server.engine import model_loop
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.scheduler import OverBudget

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

# Each has `async def execute(engine, journal)`, which finishes or parks the run, or raises a Fault.
EXECUTORS = {
    "python": "llamphouse_server.engine.python.runner",
    "a2a": "llamphouse_server.engine.remote.a2a",
    "acp": "llamphouse_server.engine.remote.acp",
}


async def execute(engine: "Engine", journal: Journal) -> None:
    terms = journal.setup.terms
    executor = import_module(EXECUTORS[terms.kind]) if terms.kind in EXECUTORS else model_loop
    if journal.attempt.fence == 1:
        for warning in terms.warnings:
            journal.attempt.warn(warning)
    if not terms.budget_seconds:
        await executor.execute(engine, journal)
        return
    try:
        async with asyncio.timeout(terms.budget_seconds - journal.seconds_spent()) as budget:
            await executor.execute(engine, journal)
    except TimeoutError:
        if budget.expired():
            raise OverBudget from None
        raise
