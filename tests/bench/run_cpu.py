"""Server CPU for a durable, streamed run of 20 tokens: `python -m tests.bench.run_cpu`."""

import asyncio
import statistics
import time

from tests.bench.fake_model import TOKENS
from tests.bench.load import WIRES, Caller
from tests.bench.target import running_server

CALLERS, RUNS_EACH, ROUNDS = 32, 30, 5
BAR_MS = 1.5


async def keep_asking(target, wire):
    caller = await Caller.connect(target)
    for _ in range(RUNS_EACH):
        caller.send("POST", wire.path, wire.body("Hello"), wire.headers)
        stream = await caller.whole_stream()
        assert stream.count(wire.token) == TOKENS and wire.finished in stream, stream
    caller.close()


async def one_round(target, wire):
    """Milliseconds of CPU a run, and runs a second."""
    cpu, began, runs = target.cpu_seconds(), time.perf_counter(), CALLERS * RUNS_EACH
    await asyncio.gather(*(keep_asking(target, wire) for _ in range(CALLERS)))
    return (target.cpu_seconds() - cpu) * 1000 / runs, runs / (time.perf_counter() - began)


if __name__ == "__main__":
    for name, wire in WIRES.items():
        with running_server() as target:
            _warm_up, *rounds = (asyncio.run(one_round(target, wire)) for _ in range(ROUNDS + 1))
        cost, rate = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name}: {cost:.2f} ms of CPU a run (bar {BAR_MS}), {rate:.0f} runs/s")
