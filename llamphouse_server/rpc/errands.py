"""Tasks that nobody awaits as they run."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Errands(set[asyncio.Task[None]]):
    """Those under way. The loop alone would let them be collected."""

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self.add(task := asyncio.create_task(work))
        task.add_done_callback(self.discard)
        return task

    def cancel(self) -> None:
        for task in self:
            task.cancel()
