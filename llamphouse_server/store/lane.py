"""Threads for blocking calls, by default one at a time. It costs half of what an executor does."""

import asyncio
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Lane:
    def __init__(self, loop: asyncio.AbstractEventLoop, width: int = 1) -> None:
        self._loop, self._width = loop, width
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]
        self._jobs = SimpleQueue()
        self._threads = self._unfinished = 0

    def run(self, job: Callable[[], T]) -> asyncio.Future[T]:
        self._unfinished += 1
        if self._threads < min(self._unfinished, self._width):
            self._threads += 1
            threading.Thread(target=self._work, name="llamphouse-store", daemon=True).start()
        future: asyncio.Future[T] = self._loop.create_future()
        self._jobs.put((job, future))
        return future

    def close(self) -> None:
        for _ in range(self._threads):
            self._jobs.put(None)

    def _work(self) -> None:
        for job, future in iter(self._jobs.get, None):
            try:
                value, error = job(), None
            except Exception as caught:
                value, error = None, caught
            self._loop.call_soon_threadsafe(self._finish, future, value, error)

    def _finish(self, future: asyncio.Future[T], value: T, error: Exception | None) -> None:
        self._unfinished -= 1
        settle(future, value, error)


def settle(future: asyncio.Future[T], value: T, error: Exception | None) -> None:
    if future.cancelled():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(value)
