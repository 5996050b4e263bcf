"""The one retrieval core. Folders, users' spaces and vector stores are all shelves of it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from llamphouse_server.domain.errors import Fault
from llamphouse_server.knowledge import ranking
from llamphouse_server.knowledge.documents import storable
from llamphouse_server.knowledge.indexing import Indexer, Progress, Source
from llamphouse_server.knowledge.meanings import Meanings, passage
from llamphouse_server.knowledge.retrieval import Retrieval
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.store import chunks, spaces
from llamphouse_server.store.chunks import Stored
from llamphouse_server.store.interface import Database, Tx, acting_for
from llamphouse_server.store.spaces import Document, Space

T = TypeVar("T")
Way = Literal["words", "meaning", "both"]

DEPTH = 50  # How many each way of searching brings.
RERANKED = 30
LONGEST_QUERY = 2000
PATIENCE = 20  # Seconds that a search waits for indexing, which then goes on behind it.


class Shelf(NamedTuple):
    owner: str
    id: str
    name: str  # As its reader knows it.
    sources: Callable[[], Awaitable[Sequence[Source]]]  # Its files at this moment.
    only: Collection[str] | None = None  # The names of those to search.


class Hit(NamedTuple):
    shelf: Shelf
    chunk: Stored
    score: float


class Found(NamedTuple):
    hits: list[Hit]
    notes: list[str]  # Why there may be more than was found.
    unread: list[tuple[Shelf, str, str]]  # Each file's name, and its problem.


@dataclass
class Refresh:
    before: "Refresh | None"
    progress: Progress = field(default_factory=Progress)
    task: asyncio.Task[None] = field(init=False)


class Library:
    def __init__(self, database: Database, catalog: Catalog, retrieval: Retrieval) -> None:
        self._database, self._catalog = database, catalog
        self.meanings = Meanings(database, catalog, retrieval)
        self._latest: dict[tuple[str, str], Refresh] = {}

    def refresh(self, shelf: Shelf) -> Refresh:
        """One that has yet to list the files, and so will see every change made before now."""
        key = shelf.owner, shelf.id
        if (latest := self._latest.get(key)) and latest.before:
            return latest
        new = self._latest[key] = Refresh(latest)

        def ended(task: asyncio.Task[None]) -> None:
            if not task.cancelled():
                task.exception()  # It is for those who wait. The next one will meet it again.
            if self._latest.get(key) is new:
                del self._latest[key]

        with acting_for(shelf.owner):
            new.task = asyncio.create_task(self._refresh(shelf, new))
        new.task.add_done_callback(ended)
        return new

    async def settle(self, shelf: Shelf, seconds: float = PATIENCE) -> Progress | None:
        """Refresh it. None if that takes longer."""
        refresh = self.refresh(shelf)
        await asyncio.wait([refresh.task], timeout=seconds)
        if not refresh.task.done() or refresh.task.cancelled():
            return None
        refresh.task.result()
        return refresh.progress

    async def search(
        self, shelves: Sequence[Shelf], query: str, count: int, way: Way = "both"
    ) -> Found:
        query, found = storable(query[:LONGEST_QUERY]).strip(), Found([], [], [])
        retrieval, vector = self.meanings.retrieval, None
        if query and shelves and way != "words" and retrieval.embeddings is not None:
            try:  # First, since it is also how a change of model comes to light.
                vector = await self.meanings.embed_query(query)
            except Fault as fault:
                found.notes.append(f"Only words were matched, since {fault}.")
        states = await asyncio.gather(*map(self.settle, shelves))
        depth, places = max(DEPTH, count), dict[int, tuple[Shelf, Space]]()
        words, meaning = dict[int, float](), dict[int, float]()
        for shelf, state in zip(shelves, states, strict=True):
            if not state:
                found.notes.append(f"'{shelf.name}' is still being indexed; search again later.")
            elif state.trouble and vector:
                found.notes.append(f"Some of '{shelf.name}' has no vectors: {state.trouble}.")
            for name, problem in sorted(state.problems.items()) if state else ():
                if shelf.only is None or name in shelf.only:
                    found.unread.append((shelf, name, problem))
            space, only = await self._read(shelf, partial(_scope, shelf=shelf))
            if not space:
                continue
            places[space.number] = shelf, space
            if way != "meaning":
                match = partial(ranking.by_words, space=space, query=query, count=depth, only=only)
                words |= await self._read(shelf, match)
            try:
                with acting_for(shelf.owner):
                    meaning |= (
                        await self.meanings.nearest(space, vector, depth, only) if vector else {}
                    )
            except Fault as fault:
                found.notes.append(f"In '{shelf.name}' only words were matched, since {fault}.")
        scores = ranking.fused([words, meaning], depth)
        best = list(scores)[: max(2 * count, RERANKED)]
        for number, (shelf, space) in places.items():
            ids = [id for id in best if id >> 32 == number]
            for chunk in await self._read(shelf, partial(chunks.get, space=space, ids=ids)):
                found.hits.append(Hit(shelf, chunk, scores[chunk.id]))
        found.hits.sort(key=lambda hit: best.index(hit.chunk.id))
        if retrieval.reranker is not None and found.hits:
            await self._rerank(query, found)
        del found.hits[count:]
        return found

    async def documents(self, shelf: Shelf) -> dict[str, Document]:
        def every(tx: Tx) -> dict[str, Document]:
            space = spaces.find(tx, shelf.owner, shelf.id)
            return spaces.documents(tx, space) if space else {}

        return await self._read(shelf, every)

    async def content(self, shelf: Shelf, name: str) -> tuple[Document | None, list[Stored]]:
        def read(tx: Tx) -> tuple[Document | None, list[Stored]]:
            space = spaces.find(tx, shelf.owner, shelf.id)
            document = space and spaces.document(tx, space, name)
            return (
                (document, chunks.get(tx, space, document.ids))
                if space and document
                else (None, [])
            )

        return await self._read(shelf, read)

    async def stop(self, shelf: Shelf) -> None:
        await self._stop([self._latest.get((shelf.owner, shelf.id))])

    async def drop(self, shelf: Shelf) -> None:
        await self.stop(shelf)
        with acting_for(shelf.owner):
            if space := await self._database.read(lambda tx: spaces.find(tx, *shelf[:2])):
                emptied = space._replace(embedding=None)  # Its collection goes in one piece.
                await Indexer(self._database, self.meanings, emptied).update((), Progress())
                await self._database.write(partial(spaces.delete, space=space))
                await self.meanings.drop(space)

    async def close(self) -> None:
        await self._stop(list(self._latest.values()))

    async def _stop(self, refreshes: Sequence[Refresh | None]) -> None:
        tasks = [r.task for each in refreshes if each for r in (each, each.before) if r]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _read(self, shelf: Shelf, work: Callable[[Tx], T]) -> Awaitable[T]:
        with acting_for(shelf.owner):
            return self._database.read(work)

    async def _refresh(self, shelf: Shelf, this: Refresh) -> None:
        if this.before:
            await asyncio.wait([this.before.task])
            this.before = None
        sources, key, progress = await shelf.sources(), (shelf.owner, shelf.id), this.progress
        space = await self._database.read(lambda tx: spaces.find(tx, *key))
        if not (space or sources):
            return
        space = space or await self._database.write(lambda tx: spaces.create(tx, *key))
        await Indexer(self._database, self.meanings, space).update(sources, progress)
        if self.meanings.retrieval.embeddings is None:
            return
        try:
            async for count in self.meanings.catch_up(space):
                progress.embedded += count
        except Fault as fault:
            progress.trouble = str(fault)

    async def _rerank(self, query: str, found: Found) -> None:
        texts = [passage(hit.chunk) for hit in found.hits]
        try:
            scores = await self.meanings.retrieval.rerank(self._catalog, query, texts)
        except Fault as fault:
            found.notes.append(f"The results were not reranked, since {fault}.")
        else:
            ranked = ranking.fused([dict(enumerate(scores))], DEPTH)
            found.hits[:] = [found.hits[at]._replace(score=score) for at, score in ranked.items()]


def _scope(tx: Tx, shelf: Shelf) -> tuple[Space | None, list[int] | None]:
    space = spaces.find(tx, shelf.owner, shelf.id)
    if not space or shelf.only is None:
        return space, None
    known = spaces.documents(tx, space)
    return space, [id for name in shelf.only if name in known for id in known[name].ids]
