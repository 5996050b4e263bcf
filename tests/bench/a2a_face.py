"""A2A beside the native API and the official SDK's server: `python -m tests.bench.a2a_face`.

Each run streams 20 pieces of text. The SDK's server keeps its tasks in memory, and calls no model.
"""

import asyncio
import statistics
import subprocess
import sys
from contextlib import contextmanager

from tests.api.a2a.calling import message
from tests.bench.load import WIRES, Wire
from tests.bench.run_cpu import one_round
from tests.bench.target import Target, running_server
from tests.stage import ROOT

ROUNDS = 2


def request(text):
    params = {"message": message(text)}
    return {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": params}


A2A = Wire("/", request, b'"word "', b"STATE_COMPLETED", ("A2A-Version: 1.0",))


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
        # In turns, so that a busy machine slows each alike.
        _warm_up, *rounds = (
            {name: asyncio.run(one_round(*rival)) for name, rival in rivals.items()}
            for _ in range(ROUNDS + 1)
        )
    cost, rate = (
        {name: statistics.median(each[name][at] for each in rounds) for name in rivals}
        for at in (0, 1)
    )
    for name in rivals:
        print(f"{name}: {cost[name]:.2f} ms of CPU a run, {rate[name]:.0f} runs/s")
    print(f"CPU against native: {cost['A2A'] / cost['native']:.2f}x (bar 1.5)")
    print(f"runs/s against a2a-sdk: {rate['A2A'] / rate['a2a-sdk']:.1f}x (bar 5)")
