"""A keyed server on a new workspace, with the fake model. Its readings need Linux."""

import re
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from llamphouse import system
from tests.bench import fake_model
from tests.stage import Stage

UNLIMITED = ("--rate", str(10**9))


def cpu_seconds(pid):
    """User and system time, of all threads."""
    return time.clock_gettime(~pid << 3 | 2)  # The clock that clock_getcpuclockid(3) names.


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def family_seconds(pid):
    """The CPU time of a process and of each living child, by their ids."""
    spent = {}
    for member in (pid, *children(pid)):
        with suppress(OSError):
            spent[member] = cpu_seconds(member)
    return spent


class Target(NamedTuple):
    pid: int
    port: int
    key: str

    def cpu_seconds(self):
        return cpu_seconds(self.pid)

    def rss_mib(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


@contextmanager
def new_stage(mode="builtin"):
    system.allow_many_files()
    with (
        tempfile.TemporaryDirectory() as folder,
        fake_model.running() as model,
        closing(Stage(mode, Path(folder, "bench"), model)) as stage,
    ):
        yield stage


def serve(stage):
    key, server = stage.key("bench", *UNLIMITED)["key"], stage.serve()
    return Target(server.process.pid, server.port, key)


@contextmanager
def running_server():
    with new_stage() as stage:
        yield serve(stage)
