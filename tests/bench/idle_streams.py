"""The server's memory with 5,000 idle streams: `python -m tests.bench.idle_streams`."""

import asyncio
import re

from tests.bench import wires
from tests.bench.load import Caller
from tests.bench.target import running_server

STREAMS, AT_ONCE = 5000, 50
BAR_MIB = 100


async def opened(target, *request):
    caller = await Caller.connect(target)
    caller.send(*request)
    return caller, await caller.first_event()


async def measure(target, runs):
    """Each run waits on a silent model. The streams that start no run read one of the first."""
    streams = []

    def request(number):
        if number < runs:
            return "POST", *wires.native("silence")
        run = re.search(rb"run_[0-9a-f]+", streams[number % runs][1])[0].decode()
        return "GET", f"/w/default/v1/runs/{run}/events"

    before = target.rss_mib()
    for first in range(0, STREAMS, AT_ONCE):
        batch = range(first, first + AT_ONCE)
        streams += await asyncio.gather(*(opened(target, *request(number)) for number in batch))
    await asyncio.sleep(1)
    after = target.rss_mib()
    each = (after - before) * 1024 / STREAMS
    print(f"{STREAMS} streams of {runs} runs: {after:.0f} MiB (bar {BAR_MIB}), {each:.1f} KiB each")
    for caller, _ in streams:
        caller.close()


if __name__ == "__main__":
    for count in (AT_ONCE, STREAMS):
        with running_server() as server:
            asyncio.run(measure(server, count))
