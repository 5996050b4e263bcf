"""Indexing and hybrid search at two sizes, and the scan's recall@10 against an exact one.

    python -m tests.bench.retrieval_speed [CHUNKS] [postgres]

The words follow Zipf's law. The vectors, of 384 dimensions, are a common offset, a topic and
noise. The model's own time is left out. NumPy makes the data and the exact scan, and nothing else.
The CPU is this process's, and so leaves out Postgres's.
"""

import asyncio
import os
import re
import statistics
import sys
import tempfile
import time

import numpy

from llamphouse.core import Retrieval
from tests import services
from tests.knowledge.rig import opened, shelf

WIDTH, WORDS, QUERIES, CHUNKS_A_FILE = 384, 120, 50, 100


def make(count):
    random = numpy.random.default_rng(1)
    total = count + QUERIES
    odds = 1 / numpy.arange(20, 50_020)  # The commonest words are fillers, which queries drop.
    words = random.choice(len(odds), (total, WORDS), p=odds / odds.sum()).tolist()
    offset, topics = random.normal(size=WIDTH), random.normal(size=(200, WIDTH))
    vectors = offset + topics[random.integers(200, size=total)]
    vectors += random.normal(size=(total, WIDTH))
    vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True)
    sections = [f"# n{at}\n" + " ".join(f"w{w}" for w in words[at]) for at in range(count)]
    starts = range(0, count, CHUNKS_A_FILE)
    texts = {f"{at}.md": "\n".join(sections[at : at + CHUNKS_A_FILE]) for at in starts}
    asked = [f"n{at} " + " ".join(f"w{w}" for w in words[at][:6]) for at in range(count, total)]
    return texts, asked, vectors


def number(text):
    found = re.match(r"n(\d+)", text)
    return int(found[1]) if found else 0


async def measure(count):
    url = os.environ["LLAMPHOUSE_DATABASE_URL"] = (
        services.postgres().database() if sys.argv[2:] else ""
    )
    texts, asked, vectors = make(count)
    retrieval = Retrieval(lambda texts: vectors[list(map(number, texts))].tolist())
    with tempfile.TemporaryDirectory() as folder:
        async with opened(folder, retrieval) as knowledge:
            library, books, began = knowledge.library, shelf(texts), time.process_time()
            assert (await library.settle(books, 3600)).embedded == count
            each = (time.process_time() - began) / count
            print(f"{count:,} chunks: indexing takes {each * 1e6:.0f} µs of CPU a chunk")
            if url:
                services.sql(url, "VACUUM ANALYZE")  # As autovacuum would have by now.
            began = time.process_time()
            await library.search([books], asked[0], 10)
            print(f"  the first search: {time.process_time() - began:.2f} s of CPU")
            for way in ("words", "both", "meaning"):
                wall, cpu, found = [], [], []
                for query in asked:
                    began = time.perf_counter(), time.process_time()
                    found.append((await library.search([books], query, 10, way)).hits)
                    wall.append((time.perf_counter() - began[0]) * 1000)
                    cpu.append((time.process_time() - began[1]) * 1000)
                print(
                    f"  {way:8} median {statistics.median(wall):.0f} ms;"
                    f" CPU median {statistics.median(cpu):.0f} ms, worst {max(cpu):.0f} ms"
                )
    exact = numpy.argsort(-vectors[count:] @ vectors[:count].T)[:, :10].tolist()
    pairs = zip(found, exact, strict=True)
    kept = sum(number(hit.chunk.heading) in best for hits, best in pairs for hit in hits)
    print(f"  recall@10 against an exact scan: {kept / 10 / QUERIES:.3f}", flush=True)


if __name__ == "__main__":
    largest = int(sys.argv[1]) if sys.argv[1:] else 100_000
    for size in (largest // 10, largest):
        asyncio.run(measure(size))
