"""What workers add, and what a run costs Postgres: `python -m tests.bench.cluster`.

Reads Linux's /proc.
"""

import asyncio
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from llamphouse.testing import ScriptedModel
from tests import services
from tests.bench import fake_model
from tests.bench.load import WIRES, runs_a_second
from tests.bench.target import family_seconds, serve
from tests.cluster.rig import Cluster
from tests.stage import CLUSTER_MODES

SLOTS, MODEL_SECONDS, BAR = 4, 5.0, 3.5


@contextmanager
def running(mode, model):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Cluster(mode, Path(folder, "bench"), model, with_worker=False)) as cluster,
    ):
        yield cluster, serve(cluster)


def load(target, callers, each):
    return asyncio.run(runs_a_second(target, WIRES["native"], callers, each))


def scaling(mode):
    rates = []
    slow = ScriptedModel(respond=lambda _: time.sleep(MODEL_SECONDS) or "word " * fake_model.TOKENS)
    with slow, running(mode, slow) as (cluster, target):
        for count in (1, 4):
            while len(cluster.workers) < count:
                cluster.worker("--concurrency", str(SLOTS))
            load(target, count * SLOTS, 1)
            rates.append(load(target, 2 * count * SLOTS, 2))
    one, four = rates
    print(f"{mode}: 1 worker {one:.1f}, 4 workers {four:.1f} runs/s: {four / one:.2f}x (bar {BAR})")


def cost(mode, callers=32, each=15):
    with fake_model.running() as model, running(mode, model) as (cluster, target):
        pids = services.postgres().process.pid, target.pid, cluster.worker().process.pid

        def used():
            [(log,)] = cluster.sql("SELECT pg_current_wal_insert_lsn() - '0/0'")
            return [*(sum(family_seconds(pid).values()) * 1000 for pid in pids), int(log) / 1000]

        load(target, callers, 3)
        before = used()
        load(target, callers, each)
        spent = [(b - a) / (callers * each) for a, b in zip(before, used(), strict=True)]
    line = "{}: CPU a run: Postgres {:.1f} ms, API node {:.1f}, worker {:.1f}; {:.1f} kB of WAL"
    print(line.format(mode, *spent))


if __name__ == "__main__":
    for mode in CLUSTER_MODES:
        cost(mode)
        scaling(mode)
