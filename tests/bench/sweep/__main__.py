"""Each workload through each interface: `python -m tests.bench.sweep`. Linux only.

A figure is the median of a few rounds, in milliseconds. An empty cell is something that the
interface has no way to do. Postgres must be on PATH, and does not sync its commits.
"""

import argparse
import re
import statistics
import sys
import time
from contextlib import suppress
from functools import partial

from tests import services
from tests.bench.sweep import protocols, sdk
from tests.bench.sweep.interface import NoWay
from tests.bench.sweep.store import Store
from tests.bench.sweep.workloads import CROWDED, WORKLOADS
from tests.bench.target import cpu_seconds, family_seconds, new_stage

STORES = {"sqlite": "builtin", "postgres": "postgres"}
INTERFACES = {
    "local": sdk.Local,
    "a-local": sdk.AsyncLocal,
    "served": sdk.Served,
    "a-served": sdk.AsyncServed,
    "python": sdk.PythonAgent,
    "assistants": protocols.Assistants,
    "chat": protocols.Chat,
    "responses": protocols.Responses,
    "a2a": protocols.A2a,
    "mcp": protocols.Mcp,
    "compass": protocols.Compass,
}


class Meter:
    def __init__(self, via, seconds):
        self._via, self._seconds, self._samples = via, seconds, []

    def rounds(self):
        """One to warm up, and then at least one that counts."""
        yield
        self._samples.clear()
        end = time.monotonic() + self._seconds
        while not self._samples or time.monotonic() < end:
            yield

    def __enter__(self):
        self._before = self._others()
        self._began = time.perf_counter(), time.process_time()

    def __exit__(self, *_):
        wall, app = time.perf_counter() - self._began[0], time.process_time() - self._began[1]
        sample = {"wall": wall, "app CPU": app}
        for name, now in self._others().items():
            sample[name] = sum(now[pid] - self._before[name].get(pid, 0) for pid in now)
        self._samples.append(sample)

    def medians(self):
        names = self._samples[0]
        return {n: statistics.median(each[n] for each in self._samples) * 1000 for n in names}

    def _others(self):
        """CPU time by process, as an engine may be started meanwhile."""
        clocks = {"engine CPU": {}}
        with suppress(OSError):
            if pid := self._via.pid:
                clocks["engine CPU"] = {pid: cpu_seconds(pid)}
        if self._via.store.stage.database_url:
            clocks["Postgres CPU"] = family_seconds(services.postgres().process.pid)
        return clocks


def column(via, workloads, seconds):
    """One interface's figures, by workload."""
    via.start()
    for name, workload in workloads.items():
        via.offer(0)
        with suppress(NoWay):
            workload(via, meter := Meter(via, seconds))
            yield name, meter.medians()
    via.stop()


def sweep(store, interfaces, chosen, seconds):
    """The figures, by workload and interface."""
    cells = {}
    for group in (WORKLOADS, CROWDED):
        if not (workloads := chosen(group)):
            continue
        if group is CROWDED:
            store.crowd()
        for interface, kind in interfaces.items():
            print(interface, end=" ", file=sys.stderr, flush=True)
            for workload, figures in column(kind(store), workloads, seconds):
                cells[workload, interface] = figures
    return cells


def show(title, interfaces, workloads, cells):
    for figure in next(iter(cells.values()), ()):
        print(f"\n{f'{title}: {figure}':28}", *(f"{name:>10}" for name in interfaces))
        for workload in workloads:
            row = (cells.get((workload, interface)) for interface in interfaces)
            print(f"{workload:28}", *(f"{c[figure]:10.1f}" if c else " " * 10 for c in row))


def matching(pattern, table):
    return {name: value for name, value in table.items() if re.search(pattern, name)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, table in (("workload", WORKLOADS | CROWDED), ("via", INTERFACES), ("store", STORES)):
        parser.add_argument(f"--{name}", default="", help=f"a regex over: {'; '.join(table)}")
    parser.add_argument("--seconds", type=float, default=0.1, help="to repeat each cell for")
    options = parser.parse_args()
    interfaces = matching(options.via, INTERFACES)
    chosen = partial(matching, options.workload)
    for name, mode in matching(options.store, STORES).items():
        with new_stage(mode) as stage:
            cells = sweep(Store(stage), interfaces, chosen, options.seconds)
        show(name, interfaces, chosen(WORKLOADS | CROWDED), cells)


if __name__ == "__main__":
    main()
