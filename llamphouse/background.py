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
_loops: dict[str, "asyncio.AbstractEventLoop"] = {}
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


def shared_loop(purpose: str = "tools") -> "asyncio.AbstractEventLoop":
    """A loop for a synchronous client's async tools, or for HTTP: the first may wait for it."""
    with _starting:
        if purpose not in _loops:
            import asyncio

            loop = _loops[purpose] = asyncio.new_event_loop()
            name = f"llamphouse-{purpose}"
            threading.Thread(target=loop.run_forever, name=name, daemon=True).start()
        return _loops[purpose]


def _forget_threads() -> None:
    global _starting
    _idle.clear()
    _loops.clear()
    _starting = threading.Lock()


system.after_fork(_forget_threads)
