"""Every call that differs between Linux, macOS and Windows."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio
    import subprocess

if sys.platform == "win32":
    import msvcrt

    def try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        return True

    def unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

    def after_fork(reset: Callable[[], None]) -> None:
        """Windows cannot fork."""

    def own_process_group() -> dict[str, Any]:
        import subprocess

        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def kill_process_group(process: "subprocess.Popen[bytes]") -> None:
        import subprocess

        subprocess.run(["taskkill", "/PID", str(process.pid), "/T", "/F"], capture_output=True)

    def pollable(descriptor: int) -> bool:
        return False

    def allow_many_files() -> None:
        """Windows has no such limit on sockets."""

else:
    import fcntl

    def try_lock(descriptor: int) -> bool:
        """Take an exclusive lock on an open file. It ends with the process, however that ends."""
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def after_fork(reset: Callable[[], None]) -> None:
        os.register_at_fork(after_in_child=reset)

    def own_process_group() -> dict[str, Any]:
        """Options for `Popen` that keep the terminal's Ctrl-C away from a child."""
        return {"start_new_session": True}

    def kill_process_group(process: "subprocess.Popen[bytes]") -> None:
        import contextlib
        import signal

        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    def pollable(descriptor: int) -> bool:
        """Whether an event loop can wait on this file without a thread."""
        import stat

        return stat.S_ISFIFO(os.fstat(descriptor).st_mode)

    def allow_many_files() -> None:
        """Each open stream takes two sockets, and the usual soft limit is 256 or 1,024."""
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports no hard limit, yet refuses more than this.
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def on_stop_signal(loop: "asyncio.AbstractEventLoop", stop: Callable[[], None]) -> None:
    """Call `stop` on the loop at Ctrl-C or SIGTERM."""
    import signal

    for number in (signal.SIGINT, signal.SIGTERM):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)
