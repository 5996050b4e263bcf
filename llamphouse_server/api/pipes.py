"""The process's stdin and stdout, for a protocol of lines. Neither ever blocks the loop."""

import asyncio
import os
import stat
import sys
import threading
from collections import deque
from collections.abc import Callable

from llamphouse import system
from llamphouse.wire.lines import Lines

BACKLOG = 2**18


class Pipes:
    """Whatever else in the process prints, or reads, finds stderr and an empty input."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self._in, self._out = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._loop = asyncio.get_running_loop()
        self.input_ended, self.reader_gone = asyncio.Event(), asyncio.Event()
        self._lines = Lines()
        self._unsent: deque[memoryview] = deque()
        self._backlog = 0
        self._sending: asyncio.Task[None] | None = None
        self._pollable = system.pollable(self._in) and system.pollable(self._out)
        if self._pollable:
            os.set_blocking(self._out, False)

    def listen(self, on_line: Callable[[bytes], None]) -> None:
        self._on_line = on_line
        if self._pollable:
            self._loop.add_reader(self._in, lambda: self._receive(os.read(self._in, 2**16)))
        else:
            threading.Thread(target=self._read_all, daemon=True).start()

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        if self._pollable and not self._unsent:
            rest = self._write_some(rest)
        if rest:
            self._unsent.append(rest)
            self._backlog += len(rest)
            self._sending = self._sending or self._loop.create_task(self._send_backlog())

    async def drain(self, down_to: int = BACKLOG) -> None:
        if self._sending and self._backlog > down_to:
            await asyncio.shield(self._sending)

    async def watch_reader(self) -> None:
        """Return when nobody reads the output any more."""
        if system.pollable(self._out):
            # A pipe's writing end counts as readable once its other end is closed.
            self._loop.add_reader(self._out, self.reader_gone.set)
            try:
                await self.reader_gone.wait()
            finally:
                self._loop.remove_reader(self._out)
        while not self.reader_gone.is_set():
            if not stat.S_ISREG(os.fstat(self._out).st_mode):
                self.write(b" ")  # Only a write can tell, and JSON allows this before a line.
            await asyncio.sleep(0.05)

    def _read_all(self) -> None:
        while True:
            data = os.read(self._in, 2**16)
            self._loop.call_soon_threadsafe(self._receive, data)
            if not data:
                return

    def _receive(self, data: bytes) -> None:
        for line in self._lines.feed(data or b"\n"):
            self._on_line(line)
        if not data:
            if self._pollable:
                self._loop.remove_reader(self._in)
            self.input_ended.set()

    def _write_some(self, data: memoryview) -> memoryview:
        try:
            return data[os.write(self._out, data) :]
        except BlockingIOError:
            return data
        except OSError:
            self._loop.call_soon_threadsafe(self.reader_gone.set)
            return data[:0]

    async def _send_backlog(self) -> None:
        while self._unsent:
            data = self._unsent[0]
            if self._pollable:
                writable = asyncio.Event()
                self._loop.add_writer(self._out, writable.set)
                await writable.wait()
                self._loop.remove_writer(self._out)
                rest = self._write_some(data)
            else:
                rest = await asyncio.to_thread(self._write_some, data)
            self._backlog -= len(data) - len(rest)
            self._unsent.popleft()
            if rest:
                self._unsent.appendleft(rest)
        self._sending = None
