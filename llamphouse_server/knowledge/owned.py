"""The spaces that a user owns. Their files are in the state folder, and are searched live."""

import asyncio
import os
import shutil
import time
from functools import partial

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid, NotFound, TooLarge
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.knowledge import folders
from llamphouse_server.knowledge.documents import LARGEST_FILE
from llamphouse_server.knowledge.folders import Folder
from llamphouse_server.knowledge.library import Library, Shelf
from llamphouse_server.store import records
from llamphouse_server.tools.files.confined import Refused, Root, explained
from llamphouse_server.tools.registry import Premises

KIND = "space"


class OwnedSpaces:
    """A space is `{id, name, created_at}`. Another owner's is `NotFound`."""

    def __init__(self, premises: Premises, library: Library) -> None:
        self._premises, self._library = premises, library
        self._database = premises.engine.database

    async def create(self, owner: str, name: str) -> Json:
        Fields({"name": name}, "the space").name("name")
        space: Json = {"id": new_id("space"), "name": name, "created_at": int(time.time())}
        await asyncio.to_thread(os.makedirs, self.folder(owner, space["id"]).path, 0o700)
        await self._database.write(lambda tx: records.put(tx, owner, KIND, space["id"], space))
        return space

    async def every(self, owner: str) -> list[Json]:
        return await self._database.read(partial(records.every, owner=owner, kind=KIND))

    async def delete(self, owner: str, id: str) -> None:
        await self._library.drop(await self._shelf(owner, id))
        await asyncio.to_thread(shutil.rmtree, self.folder(owner, id).path, ignore_errors=True)
        await self._database.write(lambda tx: records.delete(tx, owner, KIND, id))

    async def files(self, owner: str, id: str) -> list[Json]:
        """Each has its `path`, whether it is `indexed` yet, and any `problem`."""
        shelf = await self._shelf(owner, id)
        await self._library.settle(shelf, 1)
        known = await self._library.documents(shelf)
        return [
            {
                "path": source.filename,
                "indexed": bool((document := known.get(source.name)) and document.whole),
                "problem": document and document.problem,
            }
            for source in await shelf.sources()
        ]

    async def add_file(self, owner: str, id: str, path: str, content: bytes) -> None:
        """It replaces a file of that path."""
        shelf = await self._shelf(owner, id)
        if len(content) > LARGEST_FILE:
            raise TooLarge(f"a file may have at most {LARGEST_FILE >> 20} MiB; split it")
        await asyncio.to_thread(self._change, self.folder(owner, id), path, content)
        self._library.refresh(shelf)

    async def remove_file(self, owner: str, id: str, path: str) -> None:
        shelf = await self._shelf(owner, id)
        await asyncio.to_thread(self._change, self.folder(owner, id), path, None)
        await self._library.settle(shelf)

    def folder(self, owner: str, id: str) -> Folder:
        path = os.path.abspath(os.path.join(self._premises.state, "spaces", id))
        return Folder(id, path, owner=owner)

    async def _shelf(self, owner: str, id: str) -> Shelf:
        find = partial(records.get, owner=owner, kind=KIND, id=id)
        if not storable(id) or await self._database.peek(find) is None:
            raise NotFound(f"there is no knowledge space {id[:100]!r}")
        return folders.shelf_of(self._premises, self.folder(owner, id))

    def _change(self, folder: Folder, path: str, content: bytes | None) -> None:
        base, parts = folders.where(self._premises, folder), path.replace("\\", "/").split("/")
        if not storable(path) or any(not part or folders.is_skipped(part) for part in parts):
            raise Invalid("a file's path must be relative, with no hidden name in it; rename it")
        try:
            with explained(path):
                target = os.path.join(base, *Root(base).spelled("/".join(parts)))
                if content is None:
                    return os.remove(target)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                with open(draft := os.path.join(base, f".{new_id('draft')}"), "xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                return os.replace(draft, target)
        except Refused as refusal:
            fault = NotFound if str(refusal).startswith("not_found") else Invalid
            raise fault(str(refusal)) from None
