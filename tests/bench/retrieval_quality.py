"""Recall@5 by words, by meaning and by both, on questions in SQuAD's format.

    python -m tests.bench.retrieval_quality FILE.json...

It needs EMBEDDINGS_BASE_URL and EMBEDDINGS_MODEL. Each article is one document, and a question is
answered when one of five chunks is of its article, overlaps its paragraph and holds its answer.
"""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

from llamphouse.core import Retrieval
from tests.knowledge.rig import opened, shelf


def read(path):
    texts, questions = {}, []
    for number, article in enumerate(json.loads(Path(path).read_bytes())["data"]):
        name, paragraphs = f"{number}.md", article["paragraphs"]
        texts[name] = "\n\n".join(each["context"].replace("\n", " ") for each in paragraphs)
        for at, paragraph in enumerate(paragraphs):
            for asked in paragraph["qas"]:
                questions.append((asked["question"], name, 2 * at + 1, asked["answers"][0]["text"]))
    return texts, questions


def answers(chunk, name, line, answer):
    first, last = map(int, chunk.place[1:].split("-"))
    return chunk.document == name and first <= line <= last and answer in chunk.text


async def measure(path):
    texts, questions = read(path)
    retrieval = Retrieval(f"openai:{os.environ['EMBEDDINGS_MODEL']}")
    with tempfile.TemporaryDirectory() as folder:
        async with opened(folder, retrieval) as knowledge:
            library, books = knowledge.library, shelf(texts)
            chunks = (await library.settle(books, 3600)).embedded
            print(f"{Path(path).name}: {len(questions)} questions, {chunks} chunks")
            for way in ("words", "meaning", "both"):
                ranks = []
                for question, *wanted in questions:
                    found = await library.search([books], question, 5, way)
                    assert not found.notes, found.notes
                    ranks.append([answers(hit.chunk, *wanted) for hit in found.hits])
                at = [sum(any(each[:k]) for each in ranks) / len(ranks) for k in (5, 1)]
                print(f"  {way:8} recall@5 {at[0]:.3f}   recall@1 {at[1]:.3f}", flush=True)


if __name__ == "__main__":
    os.environ["OPENAI_BASE_URL"] = os.environ["EMBEDDINGS_BASE_URL"]
    for path in sys.argv[1:]:
        asyncio.run(measure(path))
