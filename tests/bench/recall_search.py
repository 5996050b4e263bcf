"""Keyword search of many messages: python -m tests.bench.recall_search [COUNT] [postgres]

The messages have 20 words each, drawn by Zipf's law from 50,000. One owner has them all, in threads
of 20, among 1,000 people. A tenth of the threads are one agent's, and a hundredth another's.
"""

import asyncio
import os
import random
import statistics
import sys
import tempfile
import time
from functools import partial
from itertools import accumulate

from llamphouse_server.domain.messages import Message
from llamphouse_server.knowledge import recall
from llamphouse_server.knowledge.recall import Reach
from llamphouse_server.store import messages, threads
from llamphouse_server.workspace import Workspace
from tests import services

WORDS = [f"w{rank}" for rank in range(1, 50_001)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, 50_001)))
QUERIES = ("w1", "w100", "w1000", "w40000", "absent", "w1 w2", "w300 w400", "w1 w5 w50 w500 w5000")


def fill(tx, chance):
    for _ in range(50):
        person = f"p{chance.randrange(1000)}"
        [agent] = chance.choices(("default", "tenth", "hundredth"), (89, 10, 1))
        texts = (" ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=20)) for _ in range(20))
        said = [Message("user", text, person=person) for text in texts]
        messages.append(tx, threads.create(tx, "local", agent), said)


async def timed(work):
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1000


async def main(folder, count):
    database, chance = await Workspace(folder).open_database("local"), random.Random(1)
    for _ in range(count // 1000):
        await database.write(partial(fill, chance=chance))

    first, waits = asyncio.create_task(timed(recall.search(database, Reach("local"), "w1"))), []
    cpu = time.process_time()
    while not first.done():
        waits.append(await timed(database.write(lambda tx: threads.create(tx, "local", "default"))))
        await asyncio.sleep(0.05)
    print(
        f"{count:,} messages indexed in {first.result() / 1000:.1f} s"
        f" ({time.process_time() - cpu:.1f} s of this process's CPU); a commit meanwhile took"
        f" {statistics.median(waits):.0f} ms, at worst {max(waits):.0f} ms"
    )
    if url := os.environ.get("LLAMPHOUSE_DATABASE_URL"):
        services.sql(url, "VACUUM ANALYZE")  # As autovacuum would have by now.
    print(f"{'median ms':24}{'owner':>8}{'person':>8}{'operator':>10}{'tenth':>8}{'hundredth':>11}")
    limited = [Reach("local", agents=frozenset([name])) for name in ("tenth", "hundredth")]
    for query in QUERIES:
        medians = [
            statistics.median(
                [await timed(recall.search(database, reach, query)) for _ in range(9)]
            )
            for reach in (Reach("local"), Reach("local", "p7"), Reach(None), *limited)
        ]
        print("{:24}{:8.1f}{:8.1f}{:10.1f}{:8.1f}{:11.1f}".format(query, *medians))
    await database.close()


if __name__ == "__main__":
    os.environ["LLAMPHOUSE_DATABASE_URL"] = services.postgres().database() if sys.argv[2:] else ""
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(scratch, int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
