"""Server CPU for a durable, streamed run of 20 tokens, on each wire or on those that are named:
`python -m tests.bench.run_cpu [WIRE...]`.
"""

import asyncio
import statistics
import sys

from tests.bench.load import WIRES, runs_a_second
from tests.bench.target import running_server

CALLERS, RUNS_EACH, ROUNDS = 32, 20, 5
BAR_MS, BAR = 1.5, 1.5  # For the native API, and for each other against it.


def one_round(target, wire):
    """Milliseconds of CPU a run, and runs a second."""
    before = target.cpu_seconds()
    rate = asyncio.run(runs_a_second(target, wire, CALLERS, RUNS_EACH))
    return (target.cpu_seconds() - before) * 1000 / (CALLERS * RUNS_EACH), rate


def in_turns(rivals, rounds):
    """The medians of `one_round` for each target and wire. A busy machine slows all alike."""
    _warm_up, *taken = (
        {name: one_round(*rival) for name, rival in rivals.items()} for _ in range(rounds + 1)
    )
    return [
        {name: statistics.median(each[name][at] for each in taken) for name in rivals}
        for at in (0, 1)
    ]


if __name__ == "__main__":
    with running_server() as target:
        rivals = {name: (target, WIRES[name]) for name in ("native", *(sys.argv[1:] or WIRES))}
        costs, rates = in_turns(rivals, ROUNDS)
    for name, cost in costs.items():
        against = f"{cost / costs['native']:.2f}x native (bar {BAR})"
        print(
            f"{name}: {cost:.2f} ms of CPU a run, {rates[name]:.0f} runs/s,",
            f"bar {BAR_MS} ms" if name == "native" else against,
        )
