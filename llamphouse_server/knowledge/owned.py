"""The spaces that a user owns. Their files are in the store, for every process and backup."""

import asyncio
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Conflict, Invalid, NotFound, TooLarge
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.knowledge import folders
from llamphouse_server.knowledge.documents import LARGEST_FILE
from llamphouse_server.knowledge.indexing import Source
from llamphouse_server.knowledge.library import Library, Shelf
from llamphouse_server.knowledge.stores import members
from llamphouse_server.store import records, uploads
from llamphouse_server.store.interface import Tx
from llamphouse_server.tools.files.confined import is_protected
from llamphouse_server.tools.registry import Premises

KIND = "space"
# In a space's record. Without it, its files are still where 0.1.0 put them: in a state folder.
IN_STORE = "in_store"


class OwnedSpaces:
    """A space is `{id, name, created_at}`. Another owner's is `NotFound`."""

    def __init__(self, premises: Premises, library: Library) -> None:
        self._library, self._database = library, premises.engine.database
        self._on_disk = Path(premises.state, "spaces")

    async def create(self, owner: str, name: str) -> Json:
        Fields({"name": name}, "the space").name("name")
        space: Json = {"id": new_id("space"), "name": name, "created_at": int(time.time())}
        record = space | {IN_STORE: True}
        await self._database.write(lambda tx: records.put(tx, owner, KIND, space["id"], record))
        return space

    async def shelves(self, owner: str) -> list[Shelf]:
        return [self._shelf(owner, space["id"]) for space in await self._every(owner)]

    async def listing(self, owner: str) -> list[Json]:
        """Each with its `files`, or with the `problem` that hides them."""
        found = await self._every(owner)
        states = await asyncio.gather(*(self._state(self._shelf(owner, s["id"])) for s in found))
        return [
            {key: space[key] for key in ("id", "name", "created_at")} | state
            for space, state in zip(found, states, strict=True)
        ]

    async def delete(self, owner: str, id: str) -> None:
        """The record goes last, so that a deletion which is cut short can be repeated."""

        def empty(tx: Tx) -> None:
            _find(tx, owner, id, lock=True)
            for file in records.every(tx, owner, members(id)):
                _remove(tx, owner, id, file["path"])

        def end(tx: Tx) -> None:
            empty(tx)
            records.delete(tx, owner, KIND, id)

        await self._database.write(empty)
        await self._library.drop(self._shelf(owner, id))
        await asyncio.to_thread(shutil.rmtree, self._on_disk / id, ignore_errors=True)
        await self._database.write(end)

    async def add_file(self, owner: str, id: str, path: str, content: bytes) -> None:
        """It replaces a file of that path."""
        path = path.replace("\\", "/")
        if not storable(path) or any(map(_is_barred, path.split("/"))):
            raise Invalid("a file's path must be relative, with no hidden name in it; rename it")
        if len(content) > LARGEST_FILE:
            raise TooLarge(f"a file may have at most {LARGEST_FILE >> 20} MiB; split it")

        def add(tx: Tx) -> None:
            _find(tx, owner, id, lock=True)
            _put(tx, owner, id, path, content)

        await self._take_in(owner, id)
        await self._database.write(add)
        self._library.refresh(self._shelf(owner, id))

    async def remove_file(self, owner: str, id: str, path: str) -> None:
        def remove(tx: Tx) -> None:
            _find(tx, owner, id, lock=True)
            if not (storable(path) and _remove(tx, owner, id, path)):
                raise NotFound(f"there is no file {path[:100]!r}")

        await self._take_in(owner, id)
        await self._database.write(remove)
        await self._library.settle(self._shelf(owner, id))

    async def _every(self, owner: str) -> list[Json]:
        return await self._database.read(partial(records.every, owner=owner, kind=KIND))

    def _shelf(self, owner: str, id: str) -> Shelf:
        async def content(upload: str) -> bytes:
            return await self._database.read(partial(uploads.get, owner=owner, id=upload))

        async def sources() -> list[Source]:
            await self._take_in(owner, id)
            held = await self._database.read(partial(records.every, owner=owner, kind=members(id)))
            return [
                Source(folders.escaped(path), path, upload, partial(content, upload))
                for path, upload in sorted((file["path"], file["upload"]) for file in held)
            ]

        return Shelf(owner, id, id, sources)

    async def _state(self, shelf: Shelf) -> Json:
        try:
            await self._library.settle(shelf, 1)
            sources, known = await shelf.sources(), await self._library.documents(shelf)
        except Conflict as fault:
            return {"files": [], "problem": str(fault)}
        files = [
            {
                "path": source.filename,
                "indexed": bool((document := known.get(source.name)) and document.whole),
                "problem": document and document.problem,
            }
            for source in sources
        ]
        return {"files": files}

    async def _take_in(self, owner: str, id: str) -> None:
        """Move its files from this machine's state folder into the store, unless that is done."""

        def take(tx: Tx, path: str, content: bytes) -> None:
            if IN_STORE not in _find(tx, owner, id, lock=True):
                _put(tx, owner, id, path, content)

        def end(tx: Tx) -> None:
            records.put(tx, owner, KIND, id, _find(tx, owner, id, lock=True) | {IN_STORE: True})

        find = partial(_find, owner=owner, id=id)
        if IN_STORE in await self._database.peek(find):
            return
        if not (folder := self._on_disk / id).is_dir():
            if IN_STORE in await self._database.peek(find):  # Another was quicker.
                return
            raise Conflict(
                f"the files of the space {id} are in the state folder of the server that made it;"
                " open it once there, or delete it"
            )
        with suppress(FileNotFoundError):  # Another has taken them all.
            for file in sorted(folder.rglob("[!.]*")):
                if file.is_file():
                    path, content = (
                        file.relative_to(folder),
                        await asyncio.to_thread(file.read_bytes),
                    )
                    await self._database.write(partial(take, path=path.as_posix(), content=content))
            await self._database.write(end)
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _find(tx: Tx, owner: str, id: str, *, lock: bool = False) -> Json:
    if not (space := storable(id) and records.get(tx, owner, KIND, id, lock=lock)):
        raise NotFound(f"there is no knowledge space {id[:100]!r}")
    return space


def _is_barred(name: str) -> bool:
    return not name or folders.is_skipped(name) or is_protected(name)


def _put(tx: Tx, owner: str, space: str, path: str, content: bytes) -> None:
    _remove(tx, owner, space, path)
    uploads.put(tx, owner, upload := new_id("upload"), content)
    records.put(tx, owner, members(space), path, {"path": path, "upload": upload})


def _remove(tx: Tx, owner: str, space: str, path: str) -> bool:
    if file := records.get(tx, owner, members(space), path):
        uploads.delete(tx, owner, file["upload"])
    return records.delete(tx, owner, members(space), path)
