"""`VectorIndex` on the app's own synchronous client of Qdrant, Chroma or LanceDB."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from llamphouse_server.knowledge.retrieval import Vector


class QdrantIndex:
    def __init__(self, client: Any) -> None:
        self._client, self._models = client, import_module("qdrant_client.models")

    def add(self, collection: str, ids: Sequence[int], vectors: Sequence[Vector]) -> None:
        if not self._client.collection_exists(collection):
            shape = self._models.VectorParams(size=len(vectors[0]), distance="Dot")
            self._client.create_collection(collection, vectors_config=shape)
        self._client.upsert(collection, self._models.Batch(ids=list(ids), vectors=list(vectors)))

    def remove(self, collection: str, ids: Sequence[int]) -> None:
        if self._client.collection_exists(collection):
            self._client.delete(collection, self._models.PointIdsList(points=list(ids)))

    def search(self, collection: str, vector: Vector, count: int) -> list[tuple[int, float]]:
        if not self._client.collection_exists(collection):
            return []
        found = self._client.query_points(collection, query=list(vector), limit=count)
        return [(point.id, point.score) for point in found.points]

    def drop(self, collection: str) -> None:
        if self._client.collection_exists(collection):
            self._client.delete_collection(collection)


class ChromaIndex:
    def __init__(self, client: Any) -> None:
        self._client = client

    def add(self, collection: str, ids: Sequence[int], vectors: Sequence[Vector]) -> None:
        self._open(collection).upsert(ids=list(map(str, ids)), embeddings=list(vectors))

    def remove(self, collection: str, ids: Sequence[int]) -> None:
        self._open(collection).delete(ids=list(map(str, ids)))

    def search(self, collection: str, vector: Vector, count: int) -> list[tuple[int, float]]:
        found = self._open(collection).query([vector], n_results=count, include=["distances"])
        pairs = zip(found["ids"][0], found["distances"][0], strict=True)
        return [(int(id), 1 - distance) for id, distance in pairs]

    def drop(self, collection: str) -> None:
        self._client.delete_collection(self._open(collection).name)

    def _open(self, collection: str) -> Any:
        return self._client.get_or_create_collection(
            collection, metadata={"hnsw:space": "cosine"}, embedding_function=None
        )


class LanceDBIndex:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def add(self, collection: str, ids: Sequence[int], vectors: Sequence[Vector]) -> None:
        rows = [{"id": id, "vector": vector} for id, vector in zip(ids, vectors, strict=True)]
        if (table := self._open(collection)) is None:
            self._connection.create_table(collection, rows)
        else:
            merge = table.merge_insert("id").when_matched_update_all()
            merge.when_not_matched_insert_all().execute(rows)

    def remove(self, collection: str, ids: Sequence[int]) -> None:
        if (table := self._open(collection)) is not None:
            table.delete(f"id IN ({', '.join(f'{id:d}' for id in ids)})")

    def search(self, collection: str, vector: Vector, count: int) -> list[tuple[int, float]]:
        if (table := self._open(collection)) is None:
            return []
        found = table.search(list(vector)).distance_type("dot").limit(count).to_list()
        return [(row["id"], 1 - row["_distance"]) for row in found]

    def drop(self, collection: str) -> None:
        if self._open(collection) is not None:
            self._connection.drop_table(collection)

    def _open(self, collection: str) -> Any:
        try:
            return self._connection.open_table(collection)
        except ValueError:  # How it says that there is none.
            return None
