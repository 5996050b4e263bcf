"""`serve --processes`: the same command in several children, which share one listening socket.

A child's input is a pipe from the parent. A line there means "drain", and its end "the parent has
died", which comes however the parent ends.
"""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from llamphouse import system
from llamphouse_server.domain.errors import BadConfig

CHILD = "LLAMPHOUSE_PROCESS"
POLL_SECONDS = 0.1
# If one of the first children fails sooner than this, the command cannot work.
STARTING_SECONDS = 10
# A replacement may fail for a while, as when Postgres is down, and is tried again at this pace.
RETRY_SECONDS = 1
PARTING_SECONDS = 5
BACKLOG = 4096

log = logging.getLogger("llamphouse")


class _Child:
    def __init__(self, listener: socket.socket) -> None:
        self.began = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, *sys.orig_argv[1:]],
            bufsize=0,
            stdin=subprocess.PIPE,
            env=os.environ | {CHILD: "1"},
            **system.own_process_group(),
            **system.inheriting(listener),
        )
        self.tell(system.lend_socket(listener, self.process.pid))

    def tell(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError):  # It has died.
            self.process.stdin.write(f"{line}\n".encode())

    def end(self, deadline: float) -> None:
        with self.process:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(max(deadline - time.monotonic(), 0))
            self.process.kill()


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=BACKLOG)


async def supervise(listener: socket.socket, count: int, grace: float, stop: asyncio.Event) -> None:
    children = [_Child(listener) for _ in range(count)]
    first = set(children)
    try:
        while not stop.is_set():
            await asyncio.sleep(POLL_SECONDS)
            for place, child in enumerate(children):
                status, age = child.process.poll(), time.monotonic() - child.began
                if status is None or age < RETRY_SECONDS or stop.is_set():
                    continue
                if status > 0 and child in first and age < STARTING_SECONDS:
                    raise BadConfig("a process could not start; its own error is above")
                log.warning("process %d has ended; starting another", child.process.pid)
                child.end(0)
                children[place] = _Child(listener)
    finally:
        listener.close()
        for child in children:
            child.tell("drain")
        deadline = time.monotonic() + grace + PARTING_SECONDS
        for child in children:
            child.end(deadline)


def join_parent(stop: Callable[[], None]) -> socket.socket:
    """In a child: the socket to serve. `stop` is called on the loop when the parent says so."""
    loop, pipe = asyncio.get_running_loop(), os.fdopen(os.dup(0), "rb", buffering=0)
    with open(os.devnull) as nothing:  # The application's own children must not read the pipe.
        os.dup2(nothing.fileno(), 0)

    def obey() -> None:
        while pipe.readline():
            with suppress(RuntimeError):  # The loop has ended.
                loop.call_soon_threadsafe(stop)
        os._exit(1)  # As abruptly as the parent. Its runs go on elsewhere, as after any crash.

    listener = system.borrow_socket(pipe.readline().decode())
    threading.Thread(target=obey, name="llamphouse-parent", daemon=True).start()
    return listener
