"""What a long-lived process does for its indexes while nobody asks."""

import asyncio
import logging
import time
from functools import partial

from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.engine.engine import Engine
from llamphouse_server.knowledge.recall.indexing import index_some
from llamphouse_server.store import spaces

IDLE_SECONDS, TIDYING_SECONDS = 30, 3600


async def keep_up(engine: Engine) -> None:
    """So that the next search has little to catch up on, and no folder's text outstays it."""
    tidy_at = time.monotonic()
    while True:
        try:
            if time.monotonic() >= tidy_at:
                tidy_at = time.monotonic() + TIDYING_SECONDS
                await _tidy(engine)
            while not engine.scheduler.attempts and await index_some(engine.database):
                pass
        except StoreFailure as fault:
            logging.getLogger("llamphouse").error("%s", fault)
        await asyncio.sleep(IDLE_SECONDS)


async def _tidy(engine: Engine) -> None:
    """No run does it once the last agent has lost its `knowledge`."""
    indexed = await engine.database.read(partial(spaces.ids_of, owner=spaces.WORKSPACE))
    if indexed and "knowledge" in engine.toolsets.sources:
        from llamphouse_server.knowledge.toolset import knowledge_of

        await knowledge_of(engine).tidier.sweep()
