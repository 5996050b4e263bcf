"""How documents are found: the embedding model, the reranker and the vector index, if any."""

import asyncio
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.fields import Fields
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.models.interface import ModelFault

Vector = Sequence[float]


class VectorIndex(Protocol):
    """Vectors kept outside the store. Its methods may block; they are called one at a time.

    A collection holds one space's vectors from one model, each of length 1.
    """

    def add(self, collection: str, ids: Sequence[int], vectors: Sequence[Vector]) -> None:
        """Makes the collection if need be. An id that is there already is replaced."""

    def remove(self, collection: str, ids: Sequence[int]) -> None:
        """Here and below, a collection that does not exist counts as empty."""

    def search(self, collection: str, vector: Vector, count: int) -> list[tuple[int, float]]:
        """Ids and their cosines, best first."""

    def drop(self, collection: str) -> None: ...


@dataclass(frozen=True)
class Retrieval:
    """Each of the first two is a model's name or a function, plain or async.

    `embeddings(texts)` gives a vector for each text, and `reranker(query, texts)` a score.
    """

    embeddings: str | Callable[[list[str]], Any] | None = None
    reranker: str | Callable[[str, list[str]], Any] | None = None
    index: VectorIndex | None = None
    _: KW_ONLY
    query_prefix: str = ""
    document_prefix: str = ""

    def __post_init__(self) -> None:
        for name in ("embeddings", "reranker"):
            value = getattr(self, name)
            if not (isinstance(value, str | None) or callable(value)):
                raise BadConfig(f"{name} must be a model's name or a function")
        methods = () if self.index is None else ("add", "remove", "search", "drop")
        if not all(hasattr(self.index, name) for name in methods):
            raise BadConfig(
                "index must be a VectorIndex; wrap a client in QdrantIndex, ChromaIndex or"
                " LanceDBIndex"
            )

    def over(self, config: "Retrieval") -> "Retrieval":
        """With the config's settings for those that this leaves out."""
        merged = vars(config) | {k: v for k, v in vars(self).items() if v not in (None, "")}
        if merged["index"] is not None and merged["embeddings"] is None:
            raise BadConfig("a vector index needs an embedding model; give 'embeddings' too")
        return Retrieval(**merged)

    @property
    def model(self) -> str:
        """Differs when the stored vectors would."""
        return (
            f"{self.embeddings if isinstance(self.embeddings, str) else ''} {self.document_prefix}"
        )

    async def embed(self, catalog: Catalog, texts: list[str]) -> list[list[float]]:
        found = await _ask(catalog, self.embeddings, "embed", texts)
        return await asyncio.to_thread(_unit_vectors, found, len(texts))

    async def rerank(self, catalog: Catalog, query: str, texts: list[str]) -> list[float]:
        found = await _ask(catalog, self.reranker, "rerank", query, texts)
        try:
            return [float(score) for score, _ in zip(found, texts, strict=True)]
        except (TypeError, ValueError):
            raise ModelFault("the reranker must give one number for each text", "fatal") from None


def read_retrieval(config: Fields) -> Retrieval:
    reranker = config.get("reranker", str)
    if not isinstance(config.values.get("embeddings"), dict):
        return Retrieval(config.get("embeddings", str), reranker)
    entry = config.child("embeddings")
    entry.only(("model", "queryPrefix", "documentPrefix"))
    query, document = (entry.get(key, str) or "" for key in ("queryPrefix", "documentPrefix"))
    model = entry.require("model", str)
    return Retrieval(model, reranker, query_prefix=query, document_prefix=document)


async def call_out(function: Callable[..., Any], *arguments: object) -> Any:
    """The app's own code, off the loop. Its error may hold anything, so only the log has it."""
    try:
        result = await asyncio.to_thread(function, *arguments)
        return await result if inspect.isawaitable(result) else result
    except Exception as error:
        import logging

        name = getattr(function, "__qualname__", type(function).__name__)
        logging.getLogger("llamphouse").exception("%s failed", name)
        raise Fault(f"{name} raised {type(error).__name__}; see the server's log") from error


async def _ask(catalog: Catalog, whom: Any, task: str, *arguments: object) -> Any:
    if not isinstance(whom, str):
        return await call_out(whom, *arguments)
    from llamphouse_server.models import embeddings

    return await getattr(embeddings, task)(catalog.chain(whom)[0], *arguments)


def _unit_vectors(found: Any, count: int) -> list[list[float]]:
    try:
        rows = [list(map(float, row)) for row in found]
    except (TypeError, ValueError):
        rows = []
    lengths = [math.hypot(*row) for row in rows]
    even = len(rows) == count and len(set(map(len, rows))) == 1 and rows[0]
    if not (even and all(map(math.isfinite, lengths))):
        raise ModelFault(
            "the embedding model must give each text a list of numbers, all of one width", "fatal"
        )
    return [
        [v / length for v in row] if length else row
        for row, length in zip(rows, lengths, strict=True)
    ]
