"""A space's vectors: making them, keeping those of two models apart, and searching them."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Conflict
from llamphouse_server.knowledge.retrieval import Retrieval, call_out
from llamphouse_server.knowledge.scan import Scan
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.store import chunks, spaces, vectors
from llamphouse_server.store.chunks import Stored
from llamphouse_server.store.interface import Database, Tx
from llamphouse_server.store.spaces import Space

BATCH = 31  # With the probe, the most that some servers take.
FORGOTTEN_AT_ONCE = 500
SCANS_KEPT = 256
MOST_FOR_PGVECTOR = 3000  # It reads every vector for each search, which the scan does only once.
# It goes with every request. Its vector tells models apart, even under one name and of one width.
PROBE = "The keeper lit the lamp at 7, and ships came home."
SAME_MODEL = 0.1  # The distance within which two answers to the probe are one model's.


class Changed(Conflict):
    def __init__(self) -> None:
        super().__init__("the embedding model has changed, and the vectors are being made again")


class Meanings:
    def __init__(self, database: Database, catalog: Catalog, retrieval: Retrieval) -> None:
        self._database, self._catalog, self.retrieval = database, catalog, retrieval
        self._scans: dict[str, Scan] = {}
        self._index_turn = asyncio.Lock()
        self._probe: list[float] | None = None  # The latest answer.

    async def embed_query(self, query: str) -> list[float]:
        return (await self._embed([self.retrieval.query_prefix + query]))[0]

    async def catch_up(self, space: Space) -> AsyncIterator[int]:
        """Embed each chunk that has no vector from the present model. Yields each batch's size."""
        if not self._probe:
            await self._embed([])
        if not self._is_current(space):
            space = await self._start_afresh(space)
        waiting = partial(chunks.unembedded, space=space, limit=BATCH)
        while batch := await self._database.read(waiting):
            prefix = self.retrieval.document_prefix
            made = await self._embed([prefix + passage(chunk) for chunk in batch])
            if not self._is_current(space):
                raise Changed
            ids = [chunk.id for chunk in batch]
            if self.retrieval.index is None:
                kept = await asyncio.to_thread(list, map(vectors.packed, made))
            else:
                kept = await self._outside("add", space, ids, made) or []
            await self._database.write(partial(_store, space=space, ids=ids, kept=kept))
            yield len(batch)

    async def nearest(
        self, space: Space, query: list[float], count: int, only: Sequence[int] | None
    ) -> dict[int, float]:
        if not (space.embedding and self._is_current(space)):
            raise Changed
        if self.retrieval.index is not None:
            return await self._nearest_outside(space, query, count, only)
        name, point = space.embedding["collection"], vectors.packed(query)
        scan = self._scans[name] = self._scans.pop(name, Scan())
        if len(self._scans) > SCANS_KEPT:
            del self._scans[next(iter(self._scans))]

        def search(tx: Tx) -> dict[int, float]:
            if spaces.embedding_of(tx, space) != space.embedding:
                raise Changed
            exact = vectors.has_pgvector(tx) and vectors.are_few(tx, space, MOST_FOR_PGVECTOR)
            find = vectors.nearest_by_pgvector if exact else scan.nearest
            return find(tx, space, point, count, only)

        return await self._database.read(search)

    async def remove(self, space: Space, ids: range) -> None:
        await self._outside("remove", space, list(ids))

    async def drop(self, space: Space) -> None:
        self._scans.pop((space.embedding or {}).get("collection", ""), None)
        await self._outside("drop", space)

    async def _embed(self, texts: list[str]) -> list[list[float]]:
        self._probe, *made = await self.retrieval.embed(self._catalog, [PROBE, *texts])
        return made

    def _maker(self) -> Json:
        return {"model": self.retrieval.model, "index": type(self.retrieval.index).__name__}

    def _is_current(self, space: Space) -> bool:
        then, now = space.embedding or {}, self._probe or []
        return (
            self._maker().items() <= then.items()
            and len(then["probe"]) == len(now)
            and math.dist(then["probe"], now) < SAME_MODEL
        )

    async def _start_afresh(self, old: Space) -> Space:
        """While the old vectors are being removed, the space has no model, and takes none."""
        made_by = self._maker() | {"probe": self._probe, "collection": new_id("llamphouse")}

        def step(tx: Tx) -> Space | None:
            if not (now := spaces.locked(tx, old)) or self._is_current(now):
                return now or old  # Another process was quicker.
            more = vectors.forget_some(tx, now, FORGOTTEN_AT_ONCE)
            spaces.set_embedding(tx, now := now._replace(embedding=None if more else made_by))
            return None if more else now

        await self.drop(old)
        while not (fresh := await self._database.write(step)):
            pass
        return fresh

    async def _nearest_outside(
        self, space: Space, query: list[float], count: int, only: Sequence[int] | None
    ) -> dict[int, float]:
        """An index knows nothing of filters, so it is asked for more until enough pass."""
        wanted, asked = None if only is None else set(only), count
        while True:
            found = await self._outside("search", space, query, asked)
            passed = [pair for pair in found if wanted is None or pair[0] in wanted]
            if len(passed) >= min(count, len(only or ()) or count) or len(found) < asked:
                return dict(passed[:count])
            asked *= 4

    async def _outside(self, method: str, space: Space, *arguments: object) -> Any:
        if self.retrieval.index is None or not space.embedding:
            return None
        async with self._index_turn:
            function = getattr(self.retrieval.index, method)
            return await call_out(function, space.embedding["collection"], *arguments)


def passage(chunk: Stored) -> str:
    return f"{chunk.heading}\n{chunk.text}".lstrip("\n")


def _store(tx: Tx, space: Space, ids: list[int], kept: list[bytes]) -> None:
    if spaces.locked(tx, space) != space:
        raise Changed
    waiting = vectors.mark_embedded(tx, space, ids)
    if kept:
        vectors.add(tx, space, {id: v for id, v in zip(ids, kept, strict=True) if id in waiting})
