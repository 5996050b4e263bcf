"""A peer over a child process's stdio, one message a line."""

import asyncio
from contextlib import suppress
from typing import Protocol

from llamphouse.wire import strict_json
from llamphouse.wire.lines import Lines
from llamphouse.wire.strict_json import Json
from llamphouse_server.rpc import messages
from llamphouse_server.rpc.messages import RpcError
from llamphouse_server.rpc.peer import Answer, Notice, Peer

LONGEST_LINE = 64 * 2**20
GRACE_SECONDS = 1.0
_CHUNK = 2**18
_KEPT_OF_STDERR = 2**14


class Process(Protocol):
    """What `tools.processes.start` gives, with its three pipes."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    @property
    def returncode(self) -> int | None: ...

    async def end(self, grace: float = 0) -> None: ...


class Child(Peer):
    """`Child(await processes.start(command, env=declared), answer, notice)`. Always `close` it."""

    def __init__(self, process: Process, answer: Answer, notice: Notice) -> None:
        super().__init__(self._write, answer, notice)
        self._process = process
        self._stderr = b""
        self._draining = asyncio.create_task(self._drain_stderr())
        self._reading = asyncio.create_task(self._read())

    @property
    def stderr(self) -> str:
        """The last that it logged. It may hold secrets: redact it before cutting it shorter."""
        return self._stderr.decode(errors="replace").strip()

    async def close(self) -> None:
        self.end("it was shut down")
        try:
            await self._process.end(GRACE_SECONDS)
        finally:
            self._reading.cancel()
            self._draining.cancel()

    def _write(self, message: Json) -> None:
        if not self._process.stdin.is_closing():
            self._process.stdin.write(strict_json.encode(message) + b"\n")

    async def _read(self) -> None:
        lines, unfinished = Lines(), 0
        try:
            while data := await self._process.stdout.read(_CHUNK):
                unfinished = 0 if b"\n" in data else unfinished + len(data)
                if unfinished > LONGEST_LINE:
                    self.end(f"it sent a line over the limit of {LONGEST_LINE >> 20} MiB")
                    break
                for line in lines.feed(data):
                    self._take(line)
            await self._process.end(GRACE_SECONDS)
            await self._draining
        finally:
            self.end(f"it exited with status {self._process.returncode}")

    def _take(self, line: bytes) -> None:
        with suppress(RpcError):  # A banner, or a log line that belongs on stderr.
            self.receive(messages.decode(line))

    async def _drain_stderr(self) -> None:
        """A child blocks once the pipe is full."""
        while data := await self._process.stderr.read(_CHUNK):
            self._stderr = (self._stderr + data)[-_KEPT_OF_STDERR:]
