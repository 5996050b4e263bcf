"""Bringing a space's index in line with its files.

Writes are small, so that others get their turn. Each checks what is stored first, so any number of
processes may do this at once, and one that dies leaves nothing to repair.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from llamphouse_server.knowledge import documents, office, terms, vision
from llamphouse_server.knowledge.chunking import USUAL_BYTES
from llamphouse_server.knowledge.documents import Unreadable
from llamphouse_server.knowledge.meanings import Meanings
from llamphouse_server.models.interface import ModelFault
from llamphouse_server.models.model import Model
from llamphouse_server.store import chunks, spaces
from llamphouse_server.store.chunks import Chunk
from llamphouse_server.store.interface import Database, Tx
from llamphouse_server.store.spaces import Document, Space

AT_ONCE = 200  # Chunks in one write.


class Source(NamedTuple):
    name: str  # Its key in the space.
    filename: str
    stamp: str  # Changes whenever the content does. Empty if that is not certain.
    read: Callable[[], Awaitable[bytes]]  # Raises Unreadable.
    chunk_bytes: int = USUAL_BYTES
    vision: Model | None = None


@dataclass
class Progress:
    files: int = 0
    to_read: int = 0
    read: int = 0
    embedded: int = 0
    problems: dict[str, str] = field(default_factory=dict)  # By name.
    trouble: str | None = None  # Why there are chunks without vectors.


class _Slice(NamedTuple):
    document: Document
    start: int
    chunks: Sequence[tuple[Chunk, str]]  # Each with its terms.


class Indexer:
    def __init__(self, database: Database, meanings: Meanings, space: Space) -> None:
        self._database, self._meanings, self._space = database, meanings, space
        self._pending: list[_Slice] = []
        self._load = 0

    async def update(self, sources: Sequence[Source], progress: Progress) -> None:
        def survey(tx: Tx) -> tuple[str, dict[str, Document], list[Source], list[Document]]:
            known, names = spaces.documents(tx, self._space), {each.name for each in sources}
            changed = [each for each in sources if not _is_indexed(each, known.get(each.name))]
            progress.problems = {n: d.problem for n, d in known.items() if d.problem and n in names}
            return tx.dialect, known, changed, [known[name] for name in known.keys() - names]

        dialect, known, changed, gone = await self._database.read(survey)
        self._terms = terms.fts5_document if dialect == "sqlite" else terms.tsvector
        progress.files, progress.to_read = len(sources), len(changed)
        await self._remove(gone)
        for source in changed:
            progress.problems.pop(source.name, None)
            if problem := await self._index(source, known.get(source.name)):
                progress.problems[source.name] = problem
            progress.read += 1
        await self._flush()

    async def _index(self, source: Source, old: Document | None) -> str | None:
        new, found = Document(source.name, _stamp(source), "", 0, 0), list[Chunk]()
        try:
            data = await source.read()
            new = new._replace(digest=await asyncio.to_thread(_digest, source, data))
            if old and old.whole and old.digest == new.digest:
                if old.stamp != new.stamp:
                    await self._queue(_Slice(old._replace(stamp=new.stamp), old.chunks, ()))
                return old.problem
            pages, problem = await vision.read_pages(source.filename, data, source.vision)
            cut = partial(documents.chunks_of, source.filename, pages, source.chunk_bytes)
            found = await asyncio.to_thread(cut)
            new = new._replace(chunks=len(found), problem=problem)
        except Unreadable as error:
            new = new._replace(problem=documents.storable(str(error)))
        except ModelFault as fault:  # With no stamp and no digest, it is tried again.
            new = Document(source.name, "", "", 0, 0, 0, f"could not be looked at: {fault}")
        if old and (old.digest, old.chunks) != (new.digest, new.chunks):
            await self._remove([old])
        for start in range(0, len(found) or 1, AT_ONCE):
            part = await asyncio.to_thread(self._with_terms, source, found[start : start + AT_ONCE])
            await self._queue(_Slice(new, start, part))
        return new.problem

    def _with_terms(self, source: Source, found: list[Chunk]) -> list[tuple[Chunk, str]]:
        return [(c, self._terms(f"{source.filename} {c.heading} {c.text}")) for c in found]

    async def _queue(self, part: _Slice) -> None:
        self._pending.append(part)
        self._load += len(part.chunks) + 1
        if self._load >= AT_ONCE:
            await self._flush()

    async def _flush(self) -> None:
        pending, self._pending, self._load = self._pending, [], 0
        if pending:
            await self._database.write(partial(_write, space=self._space, slices=pending))

    async def _remove(self, gone: list[Document]) -> None:
        """From the end of each, so that what is left is a document that is not yet whole."""
        while gone:
            cuts, room = [], AT_ONCE
            while gone and room > 0:
                document = gone.pop()
                if keep := max(document.written - room, 0):
                    gone.append(document._replace(written=keep))
                if ids := document.ids[keep:]:
                    await self._meanings.remove(self._space, ids)
                cuts.append((document, keep))
                room -= len(ids) + 1
            await self._database.write(partial(_shorten, space=self._space, cuts=cuts))


def _is_indexed(source: Source, known: Document | None) -> bool:
    return bool(known and known.whole and source.stamp and known.stamp == _stamp(source))


def _recipe(source: Source) -> str:
    """What a file's chunks depend on, besides its content."""
    missing, kind = documents.missing_library(source.filename), documents.kind_of(source.filename)
    pictured = source.vision and kind in (".pdf", *documents.IMAGES)
    recipe = f"{source.chunk_bytes} {missing} {pictured and source.vision and source.vision.id}"
    return f"{recipe} {office.EDITION}" if kind in office.READERS else recipe


def _stamp(source: Source) -> str:
    return source.stamp and f"{source.stamp} {_recipe(source)}"


def _digest(source: Source, data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()} {_recipe(source)}"


def _write(tx: Tx, space: Space, slices: list[_Slice]) -> None:
    for new, start, part in slices if spaces.locked(tx, space) else ():
        stored = spaces.document(tx, space, new.name)
        if not stored or (stored.digest, stored.chunks) != (new.digest, new.chunks):
            if start:  # Another process has seen another version.
                continue
            if stored:
                chunks.remove(tx, space, stored.ids)
            stored = new._replace(first=spaces.reserve(tx, space, new.chunks), written=0)
        fresh = part[stored.written - start :] if start <= stored.written else ()
        for id, (chunk, words) in enumerate(fresh, stored.ids.stop):
            chunks.add(tx, space, id, new.name, chunk, words)
        written = stored.written + len(fresh)
        spaces.put_document(tx, space, new._replace(first=stored.first, written=written))


def _shorten(tx: Tx, space: Space, cuts: list[tuple[Document, int]]) -> None:
    for old, keep in cuts if spaces.locked(tx, space) else ():
        stored = spaces.document(tx, space, old.name)
        if stored and (stored.first, stored.digest) == (old.first, old.digest):
            chunks.remove(tx, space, stored.ids[keep:])
            if keep:
                spaces.put_document(tx, space, stored._replace(written=min(keep, stored.written)))
            else:
                spaces.delete_document(tx, space, old.name)
