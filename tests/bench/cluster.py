"""What workers add, and what a run costs Postgres: `python -m tests.bench.cluster`.

Reads Linux's /proc.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from llamphouse.testing import ScriptedModel
from tests import services
from tests.bench.load import WIRES, Caller
from tests.bench.target import Target
from tests.cluster.rig import Cluster
from tests.stage import CLUSTER_MODES, ROOT

SLOTS, MODEL_SECONDS, BAR = 4, 5.0, 3.5
WIRE = WIRES["native"]


@contextmanager
def running(mode, model):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Cluster(mode, Path(folder, "bench"), model, with_worker=False)) as cluster,
    ):
        key, server = cluster.key("bench", "--rate", str(10**9))["key"], cluster.serve()
        yield cluster, Target(server.process.pid, server.port, key)


async def runs_a_second(target, callers, each):
    async def keep_asking():
        with closing(await Caller.connect(target)) as caller:
            for _ in range(each):
                caller.send("POST", WIRE.path, WIRE.body("Hello"))
                assert WIRE.finished in await caller.whole_stream()

    began = time.perf_counter()
    await asyncio.gather(*(keep_asking() for _ in range(callers)))
    return callers * each / (time.perf_counter() - began)


def scaling(mode):
    rates = []
    slow = ScriptedModel(respond=lambda _: time.sleep(MODEL_SECONDS) or "ok")
    with slow, running(mode, slow) as (cluster, target):
        for count in (1, 4):
            while len(cluster.workers) < count:
                cluster.worker("--concurrency", str(SLOTS))
            asyncio.run(runs_a_second(target, count * SLOTS, 1))
            rates.append(asyncio.run(runs_a_second(target, 2 * count * SLOTS, 2)))
    one, four = rates
    print(f"{mode}: 1 worker {one:.1f}, 4 workers {four:.1f} runs/s: {four / one:.2f}x (bar {BAR})")


def family_seconds(pid):
    """The CPU time of a process and its living children."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(pid) in (path.parent.name, fields[1]):
                ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def cost(mode, callers=32, each=15):
    with ExitStack() as ends:
        argv = [sys.executable, "-m", "tests.bench.fake_model"]
        fake = ends.enter_context(subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE))
        ends.callback(fake.kill)
        env = {"OPENAI_API_KEY": "bench", "LLAMPHOUSE_MODEL": "openai:bench"}
        env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{int(fake.stdout.readline())}/v1"
        cluster, target = ends.enter_context(running(mode, SimpleNamespace(env=env)))
        pids = services.postgres().process.pid, target.pid, cluster.worker().process.pid

        def used():
            [(log,)] = cluster.sql("SELECT pg_current_wal_insert_lsn() - '0/0'")
            return [*(family_seconds(pid) * 1000 for pid in pids), int(log) / 1000]

        asyncio.run(runs_a_second(target, callers, 3))
        before = used()
        asyncio.run(runs_a_second(target, callers, each))
        spent = [(b - a) / (callers * each) for a, b in zip(before, used(), strict=True)]
    line = "{}: CPU a run: Postgres {:.1f} ms, API node {:.1f}, worker {:.1f}; {:.1f} kB of WAL"
    print(line.format(mode, *spent))


if __name__ == "__main__":
    for mode in CLUSTER_MODES:
        cost(mode)
        scaling(mode)
