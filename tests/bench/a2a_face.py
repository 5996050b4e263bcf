"""A2A beside the native API and the official SDK's server: `python -m tests.bench.a2a_face`.

Each run streams 20 pieces of text. The SDK's server keeps its tasks in memory, and calls no model.
"""

import subprocess
import sys
from contextlib import contextmanager

from tests.bench.load import WIRES
from tests.bench.run_cpu import in_turns
from tests.bench.target import Target, running_server
from tests.stage import ROOT

ROUNDS, A2A = 2, WIRES["a2a"]


@contextmanager
def official_server():
    argv = [sys.executable, "-m", "tests.engine.remote.a2a_peer"]
    with subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            yield Target(server.pid, int(server.stdout.readline()), "none")
        finally:
            server.kill()


if __name__ == "__main__":
    with running_server() as ours, official_server() as theirs:
        rivals = {"native": (ours, WIRES["native"]), "A2A": (ours, A2A), "a2a-sdk": (theirs, A2A)}
        cost, rate = in_turns(rivals, ROUNDS)
    for name in rivals:
        print(f"{name}: {cost[name]:.2f} ms of CPU a run, {rate[name]:.0f} runs/s")
    print(f"CPU against native: {cost['A2A'] / cost['native']:.2f}x (bar 1.5)")
    print(f"runs/s against a2a-sdk: {rate['A2A'] / rate['a2a-sdk']:.1f}x (bar 5)")
