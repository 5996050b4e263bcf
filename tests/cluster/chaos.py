"""Two API nodes and three workers under load, while all but the API nodes are broken in turn.

python -m tests.cluster.chaos --rounds 10 --seed 1
"""

import argparse
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from llamphouse.testing import ScriptedModel
from tests import services
from tests.cluster.rig import Cluster
from tests.engine.durability.audit import audit
from tests.engine.durability.crashes import BATCH_SECONDS, App, stubborn
from tests.stage import CLUSTER_MODES, eventually

LEASE_SECONDS = 2
MESSAGES_AT_ONCE = 5  # For each API node.


class Chaos(Cluster):
    def __init__(self, mode, folder, model, postgres, chance):
        super().__init__(mode, folder, model, with_worker=False)
        self.postgres, self.chance = postgres, chance
        self.env["LLAMPHOUSE_DATABASE_URL"] = self.database_url = postgres.database()
        self.limit(lease_seconds=LEASE_SECONDS)
        self.strikes = [self.kill_worker, self.freeze_worker, self.restart_postgres]
        self.strikes += [self.flush_redis, self.restart_redis] if self.redis else []

    def kill_worker(self):
        self._busy_worker().kill()
        self.worker("--concurrency", "4")

    def freeze_worker(self):
        process = self._busy_worker().process
        process.send_signal(signal.SIGSTOP)
        time.sleep(LEASE_SECONDS * 1.6)
        process.send_signal(signal.SIGCONT)

    def restart_postgres(self):
        self.postgres.restart(self.chance.choice([signal.SIGINT, signal.SIGQUIT]))

    def flush_redis(self):
        import redis

        with redis.Redis.from_url(self.redis.url) as client:
            client.flushall()

    def restart_redis(self):
        self.redis.restart(signal.SIGKILL)

    def is_intact(self):
        return self.sql("SELECT COUNT(*) FROM runs WHERE status != 'completed'") == [(0,)]

    def _busy_worker(self):
        eventually(lambda: self.sql("SELECT 1 FROM runs WHERE status = 'running'"))
        return self.chance.choice([each for each in self.workers if each.process.poll() is None])


def keep_talking(app, name, threads, enough):
    for number in count():
        batch = [
            (f"{name}{place}-{number // 5}", f"{name}{place}.{number}")
            for place in range(MESSAGES_AT_ONCE)
        ]
        threads |= {text: thread for thread, text in batch}
        app.send(batch)
        assert app.hear(BATCH_SECONDS) == b"done\n", f"{batch} was never answered"
        if enough.is_set():
            return


def run(folder, mode, rounds, seed):
    """The figures, and each broken promise."""
    chance, threads, enough, struck = random.Random(seed), {}, threading.Event(), Counter()
    with ExitStack() as ends:
        model = ends.enter_context(ScriptedModel(respond=stubborn))
        postgres = ends.enter_context(closing(services.Postgres().start()))
        chaos = ends.enter_context(closing(Chaos(mode, folder, model, postgres, chance)))
        for worker in [chaos.start_worker("--concurrency", "4") for _ in range(3)]:
            worker.ready()
        pool, talks = ends.enter_context(ThreadPoolExecutor()), []
        for name in "ab":
            where = {"url": chaos.serve().url}
            app = App(SimpleNamespace(where=where.copy, folder=folder, env=chaos.env))
            ends.callback(app.end)
            talks.append(pool.submit(keep_talking, app, name, threads, enough))
        for _ in range(rounds):
            for strike in chance.sample(chaos.strikes, len(chaos.strikes)):
                time.sleep(chance.uniform(0.3, 1))
                strike()
                struck[strike.__name__] += 1
                model.requests.clear()
        enough.set()
        for talk in talks:
            talk.result()
        figures, broken = audit(chaos, threads)
        [(moved,)] = chaos.sql("SELECT COUNT(*) FROM runs WHERE fence > 2")  # One approval each.
        crashed = [log for log in folder.parent.glob("*.log") if "Traceback" in log.read_text()]
        broken += [f"traceback: {log.read_text()}" for log in crashed]
    return figures + struck + Counter({"runs taken up again": moved}), broken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="each has every kind of fault")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", choices=CLUSTER_MODES, default=CLUSTER_MODES[-1])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures, broken = run(Path(folder, "shop"), options.mode, options.rounds, options.seed)
    for name, number in sorted(figures.items()):
        print(f"{number:7,} {name}")
    print(*broken, f"{len(broken):7,} broken promises", sep="\n")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
