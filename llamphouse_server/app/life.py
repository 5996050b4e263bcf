"""An application's parts from their start to their stop, in one task, and ended in reverse."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from inspect import isawaitable

from llamphouse_server.domain.errors import BadConfig

log = logging.getLogger("llamphouse")


class Life:
    """Also ends with its loop: a mounted application is told of no shutdown."""

    def __init__(self, open: Callable[[AsyncExitStack], Awaitable[None]]) -> None:
        self.ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._ending = asyncio.Event()
        self.task = asyncio.create_task(self._live(open))

    async def end(self) -> None:
        self._ending.set()
        await asyncio.shield(self.task)

    async def _live(self, open: Callable[[AsyncExitStack], Awaitable[None]]) -> None:
        try:
            async with AsyncExitStack() as stack:
                await open(stack)
                self.ready.set_result(None)
                await self._ending.wait()
        except Exception as error:
            if self.ready.done():
                raise
            self.ready.set_exception(error)
        finally:
            self.ready.cancel()


@asynccontextmanager
async def hooks(whose: str, holder: object, start: str, stop: str) -> AsyncIterator[None]:
    """A failed start ends the application. A failed stop must not keep the others from theirs."""
    if error := await _call(whose, holder, start):
        raise BadConfig(f"{start}() of {whose} failed: {type(error).__name__}: {error}")
    try:
        yield
    finally:
        await _call(whose, holder, stop)


async def _call(whose: str, holder: object, name: str) -> Exception | None:
    try:
        if (hook := getattr(holder, name, None)) and isawaitable(result := hook()):
            await result
    except Exception as error:
        log.exception("%s() of %s failed", name, whose)
        return error
    return None
