"""A keyed server on a new workspace, with the fake model. Its readings need Linux's /proc."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from llamphouse import system
from tests.stage import ROOT, Stage


class Target(NamedTuple):
    pid: int
    port: int
    key: str

    def cpu_seconds(self):
        """User and system time, of all threads."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def rss_mib(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


@contextmanager
def running_server():
    system.allow_many_files()
    argv = [sys.executable, "-m", "tests.bench.fake_model"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE) as model,
    ):
        try:
            env = {
                "OPENAI_BASE_URL": f"http://127.0.0.1:{int(model.stdout.readline())}/v1",
                "OPENAI_API_KEY": "bench",
                "LLAMPHOUSE_MODEL": "openai:bench",
            }
            with closing(
                Stage("builtin", Path(folder, "bench"), SimpleNamespace(env=env))
            ) as stage:
                key, server = stage.key("bench", "--rate", str(10**9))["key"], stage.serve()
                yield Target(server.process.pid, server.port, key)
        finally:
            model.kill()
