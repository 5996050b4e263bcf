"""Server CPU for a streamed create-and-run of 20 tokens: `python -m tests.bench.assistants_cpu`."""

import asyncio
import statistics
import time

from tests.bench.load import Caller
from tests.bench.run_cpu import CALLERS, ROUNDS, RUNS_EACH
from tests.bench.target import running_server

THREAD = {"messages": [{"role": "user", "content": "Hello"}]}


async def keep_asking(target):
    """Deltas that come together are joined, so there is no counting them."""
    caller = await Caller.connect(target)
    for _ in range(RUNS_EACH):
        body = {"assistant_id": "default", "thread": THREAD, "stream": True}
        caller.send("POST", "/threads/runs", body)
        stream = await caller.whole_stream()
        assert b"thread.message.delta" in stream and b"thread.run.completed" in stream, stream
    caller.close()


async def one_round(target):
    cpu, began, runs = target.cpu_seconds(), time.perf_counter(), CALLERS * RUNS_EACH
    await asyncio.gather(*(keep_asking(target) for _ in range(CALLERS)))
    return (target.cpu_seconds() - cpu) * 1000 / runs, runs / (time.perf_counter() - began)


if __name__ == "__main__":
    with running_server() as target:
        _warm_up, *rounds = (asyncio.run(one_round(target)) for _ in range(ROUNDS + 1))
    cost, rate = map(statistics.median, zip(*rounds, strict=True))
    print(f"assistants: {cost:.2f} ms of CPU a run, {rate:.0f} runs/s")
