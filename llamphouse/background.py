"""The SDK's threads. They are daemons, so that a stuck tool never keeps an app from exiting."""

import threading
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from llamphouse import system

if TYPE_CHECKING:
    import asyncio

Job = Callable[[], object]

IDLE_SECONDS = 30

_idle: deque[SimpleQueue[Job]] = deque()
_loop: "asyncio.AbstractEventLoop | None" = None
_starting = threading.Lock()


def in_thread(job: Job) -> None:
    """Start `job` now. There is no cap, since jobs that call `ask` wait for other jobs."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_work, args=(inbox,), name="llamphouse", daemon=True).start()
    inbox.put(job)


def _work(inbox: SimpleQueue[Job]) -> None:
    while True:
        try:
            job = inbox.get(timeout=IDLE_SECONDS)
        except Empty:
            try:
                _idle.remove(inbox)
            except ValueError:  # Taken just now: a job is on its way.
                continue
            return
        job()
        del job
        _idle.append(inbox)


def shared_loop() -> "asyncio.AbstractEventLoop":
    """The event loop for HTTP, and for the async tools of a synchronous client."""
    global _loop
    with _starting:
        if _loop is None:
            import asyncio

            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="llamphouse-loop", daemon=True).start()
        return _loop


def _forget_threads() -> None:
    global _loop, _starting
    _idle.clear()
    _loop, _starting = None, threading.Lock()


system.after_fork(_forget_threads)
