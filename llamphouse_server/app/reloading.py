"""`reload`: the same command in a child process, which starts again when a source file changes."""

import asyncio
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from llamphouse import system

CHILD = "LLAMPHOUSE_RELOADED"
POLL_SECONDS = 0.2
# Enough for the child to hand its runs on. They continue in the next one.
PARTING_SECONDS = 5

log = logging.getLogger("llamphouse")


async def supervise(workspaces: Sequence[str], stop: asyncio.Event) -> None:
    """Watches the Python files below the application's folder, and the workspaces' own."""
    # Cached bytecode would hide an edit that keeps a file's size, within the same second.
    env = os.environ | {CHILD: "1", "PYTHONDONTWRITEBYTECODE": "1"}
    while not stop.is_set():
        before = _stamps(workspaces)
        argv = [sys.executable, *sys.orig_argv[1:]]
        child = subprocess.Popen(argv, env=env, **system.own_process_group())
        try:
            while not stop.is_set() and _stamps(workspaces) == before:
                await asyncio.sleep(POLL_SECONDS)
            if not stop.is_set():
                log.info("a file has changed; starting again")
        finally:
            child.terminate()
            try:
                child.wait(PARTING_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


async def end_with_parent(stop: Callable[[], None]) -> None:
    parent = os.getppid()
    while os.getppid() == parent:
        await asyncio.sleep(POLL_SECONDS)
    stop()


def _stamps(workspaces: Sequence[str]) -> dict[str, tuple[int, int]]:
    paths = [*_files(sys.path[0] or ".", ".py")]
    paths += [path for dot in workspaces for path in _files(dot, ".json")]
    stamps = {}
    for path in paths:
        with suppress(OSError):  # An editor is replacing it.
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def _files(top: str, suffix: str) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        if "pyvenv.cfg" in names or os.path.basename(folder) == "node_modules":
            inner.clear()
        # A workspace's `state` changes as it runs.
        unwatched = "state" if folder == top and suffix == ".json" else None
        inner[:] = [name for name in inner if name[0] != "." and name != unwatched]
        yield from (os.path.join(folder, n) for n in names if n.endswith(suffix) and n[0] != ".")
