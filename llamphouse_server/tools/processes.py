"""Child processes that get none of our secrets, and that outlive neither their use nor us."""

import asyncio
import os
import shutil
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, SubprocessStreamProtocol
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self, cast

from llamphouse import system

__all__ = ["DEVNULL", "PIPE", "STDOUT", "Process", "base_environment", "start"]

_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG"),
    *("APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES"),
    *("PROCESSOR_ARCHITECTURE", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"),
)
# A process that left the group may hold the pipes open for ever.
_DRAIN_SECONDS = 1.0


def base_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {"LANG": "C.UTF-8", "TERM": "dumb"} | inherited


class Process(SubprocessStreamProtocol):
    """A child and its process group, which is killed as soon as the child itself has exited.

    Of `stdin`, `stdout` and `stderr`, only those that were started as `PIPE` are there.
    """

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    def __init__(self, limit: int) -> None:
        super().__init__(limit, asyncio.get_running_loop())
        self._exited = asyncio.Event()
        self._kill_group: Callable[[], None] | None = None

    @property
    def returncode(self) -> int | None:
        return self._child.get_returncode()

    async def wait(self) -> int:
        await self._exited.wait()
        return cast(int, self.returncode)

    def kill(self) -> None:
        """Kill the whole group now. What it has written can still be read."""
        if kill_group := self._kill_group:
            self._kill_group = None
            kill_group()

    async def end(self, grace: float = 0) -> None:
        """Close its input, give it `grace` seconds to leave, and kill the group."""
        try:
            if grace and self.stdin:
                self.stdin.close()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.wait(), grace)
        finally:
            self.kill()
        await self.wait()
        self._child.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._child = cast(asyncio.SubprocessTransport, transport)
        self.pid = self._child.get_pid()
        try:
            self._kill_group = system.tether(self.pid)
        except OSError:  # No more processes can start, and none may run unwatched.
            self._child.close()

    def process_exited(self) -> None:
        self.kill()
        super().process_exited()
        self._exited.set()
        asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self._child.close)


async def start(
    command: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    stdin: int = PIPE,
    stdout: int = PIPE,
    stderr: int = PIPE,
    limit: int = 2**16,
    pass_fds: Sequence[int] = (),
) -> Process:
    """`env` is added to the base environment, and `limit` bounds a line that is read.

    Raises OSError if it cannot start. Use the result in `async with`, or call `end`.
    """
    environment = base_environment() | dict(env or {})
    program = command[0]
    if not os.path.dirname(program):  # On Windows only this finds `npx.cmd` for `npx`.
        program = shutil.which(program, path=environment.get("PATH")) or program
    process = Process(limit)
    try:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: process,
            program,
            *command[1:],
            env=environment,
            cwd=cwd,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=pass_fds,
            **system.own_process_group(),
        )
    except BaseException:
        process.kill()
        raise
    return process
