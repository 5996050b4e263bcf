"""Every call that differs between Linux, macOS and Windows."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio
    import socket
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

    def tether(pid: int) -> Callable[[], None]:
        """A job object ends its processes when its last handle closes."""
        import _winapi
        import ctypes

        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = handle
        job = kernel.CreateJobObjectW(None, None)
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with KILL_ON_JOB_CLOSE in its LimitFlags.
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))(0, 0, 0, 0, 0x2000)
        kernel.SetInformationJobObject(handle(job), 9, limits, ctypes.sizeof(limits))
        process = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid)
        kernel.AssignProcessToJobObject(handle(job), handle(process))
        _winapi.CloseHandle(process)
        return lambda: _winapi.CloseHandle(job)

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

    def tether(pid: int) -> Callable[[], None]:
        """Kill the group that `pid` leads when the result is called, or when this process dies.

        A shell waits for the end of a pipe, which comes however this process ends.
        """
        import contextlib
        import signal
        import subprocess

        watcher = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -s KILL -- -{pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            start_new_session=True,
        )

        def kill() -> None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
            with watcher:
                watcher.kill()

        return kill


def inheriting(shared: "socket.socket") -> dict[str, Any]:
    """Options for `Popen`, for a child that will be lent this socket."""
    return {} if sys.platform == "win32" else {"pass_fds": [shared.fileno()]}


def lend_socket(shared: "socket.socket", pid: int) -> str:
    """What that child must give to `borrow_socket`."""
    if sys.platform == "win32":
        return shared.share(pid).hex()
    return str(shared.fileno())


def borrow_socket(lent: str) -> "socket.socket":
    import socket

    if sys.platform == "win32":
        shared = socket.fromshare(bytes.fromhex(lent))
    else:
        shared = socket.socket(fileno=int(lent))
    shared.set_inheritable(False)
    return shared


def on_stop_signal(loop: "asyncio.AbstractEventLoop", stop: Callable[[], None]) -> None:
    """Call `stop` on the loop at Ctrl-C or SIGTERM."""
    import signal

    for number in (signal.SIGINT, signal.SIGTERM):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)


class HeldFolder:
    """An open folder. Its entries are reached through it, and never through a link.

    So renaming a folder above it changes nothing, except on Windows, which has only paths.
    Pass `at(name)` and `dir_fd=descriptor` to the functions of `os`.
    """

    def __init__(self, name: str, parent: "HeldFolder | None" = None) -> None:
        self.descriptor: int | None = None
        if sys.platform == "win32":
            self._path = parent.at(name) if parent else name
            self.status = os.lstat(self._path)
            if is_link(self.status) or not os.path.isdir(self._path):
                raise NotADirectoryError(20, "Not a directory")
        else:
            self._path = ""
            flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
            self.descriptor = os.open(name, flags, dir_fd=parent.descriptor if parent else None)
            self.status = os.fstat(self.descriptor)

    def at(self, name: str) -> str:
        return os.path.join(self._path, name)

    def names(self) -> list[str]:
        return os.listdir(self._path if self.descriptor is None else self.descriptor)

    def status_of(self, name: str) -> os.stat_result:
        return os.lstat(self.at(name), dir_fd=self.descriptor)

    def open(self, name: str, flags: int) -> int:
        """An `opener` for `open`. A named pipe does not make it wait."""
        if sys.platform != "win32":
            flags |= os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
        return os.open(self.at(name), flags, 0o666, dir_fd=self.descriptor)

    def sync(self) -> None:
        if self.descriptor is not None:
            os.fsync(self.descriptor)

    def close(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)


def is_link(status: os.stat_result) -> bool:
    """A symbolic link, or a junction on Windows."""
    import stat

    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == 0xA0000003


def copy_permissions(status: os.stat_result, descriptor: int) -> None:
    """Give an open file the mode in `status` and, where we may, the group and owner."""
    if sys.platform != "win32":
        import contextlib

        with contextlib.suppress(OSError):
            os.fchown(descriptor, -1, status.st_gid)
            os.fchown(descriptor, status.st_uid, -1)
        os.fchmod(descriptor, status.st_mode & 0o777)
