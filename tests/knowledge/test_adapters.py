"""One contract, on the real embedded engines."""

import pytest

from llamphouse.core import ChromaIndex, LanceDBIndex, QdrantIndex, Retrieval
from tests.knowledge.rig import embed, opened, shelf, synchronous

BIG = 5 << 32


@pytest.fixture(params=["qdrant_client", "chromadb", "lancedb"])
def index(request, tmp_path, monkeypatch):
    for name, value in (("ANONYMIZED_TELEMETRY", "False"), ("DO_NOT_TRACK", "1")):
        monkeypatch.setenv(name, value)
    library, path = pytest.importorskip(request.param), str(tmp_path / "index")
    if request.param == "qdrant_client":
        return QdrantIndex(library.QdrantClient(":memory:"))
    if request.param == "chromadb":
        quiet = library.Settings(anonymized_telemetry=False)
        return ChromaIndex(library.PersistentClient(path, quiet))
    return LanceDBIndex(library.connect(path))


def test_the_contract(index):
    def near(collection="first", count=5):
        return [
            (id, round(cosine, 3)) for id, cosine in index.search(collection, [1.0, 0.0], count)
        ]

    index.remove("first", [1])
    index.drop("first")
    assert near() == []
    index.add("first", [BIG, 2, 3], [[1.0, 0.0], [0.6, 0.8], [-1.0, 0.0]])
    index.add("second", [9], [[1.0, 0.0]])
    assert near() == [(BIG, 1), (2, 0.6), (3, -1)]
    index.add("first", [3], [[0.8, 0.6]])
    assert near(count=2) == [(BIG, 1), (3, 0.8)]
    index.remove("first", [BIG, 77])
    assert near() == [(3, 0.8), (2, 0.6)]
    index.drop("first")
    assert (near(), near("second")) == ([], [(9, 1)])


@synchronous
async def test_a_space_keeps_its_vectors_there(index, tmp_path):
    texts = {"a": "automobile", "b": "physician"}
    async with opened(tmp_path, Retrieval(embed, index=index)) as knowledge:

        async def best(books):
            found = await knowledge.library.search([books], "car", 1, "meaning")
            return [hit.chunk.document for hit in found.hits]

        assert await best(shelf(texts)) == ["a"]
        assert await best(shelf(texts)._replace(only=["b"])) == ["b"]
        texts |= {"a": "tulip", "b": "automobile"}
        assert await best(shelf(texts)) == ["b"]
