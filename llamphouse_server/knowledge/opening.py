"""`read` for what is not lines of a file on disk: converted documents, and a user's own files."""

import asyncio
import io
import os
import re
from typing import BinaryIO

from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.knowledge import documents, folders, showing
from llamphouse_server.knowledge.library import Library, Shelf
from llamphouse_server.tools.files import reading
from llamphouse_server.tools.files.confined import Entry, Parts, Refused, Root, explained


def is_converted(address: str) -> bool:
    """An image is looked at, unless the address names a part of what was read in it."""
    file, place = _split(address)
    looked_at = documents.kind_of(file) in documents.IMAGES and not place
    return documents.is_converted(file) and not looked_at


async def converted(library: Library, shelf: Shelf, inner: str) -> str:
    file, place = _split(inner)
    await library.settle(shelf)
    known = await library.content(shelf, folders.escaped(folders.unescaped(file)))
    return showing.document(f"kb://{shelf.name}/{file}", place, *known)


async def stored(shelf: Shelf, inner: str, offset: int | None, limit: int | None) -> str | Outcome:
    path, sources = folders.unescaped(inner), await shelf.sources()
    if named := [each for each in sources if f"{path}:".startswith(f"{each.filename}:")]:
        root = _OneFile(named[-1].filename, await named[-1].read())
        with explained(inner):
            return await asyncio.to_thread(reading.read, root, path, offset, limit)
    below = f"{path.rstrip('/')}/".lstrip("/")
    if (inside := [each.name for each in sources if each.filename.startswith(below)]) or not below:
        return "\n".join(f"- {name}" for name in inside) or "(The space is empty.)"
    raise Refused(f"not_found: there is no '{inner}'")


def _split(address: str) -> tuple[str, str]:
    file = re.sub(r"#(page|part)=\d+\Z", "", address)
    return file, address[len(file) :]


class _OneFile(Root):
    """As much of a folder as `read` asks about."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._content = path, content

    def resolved(self, path: str) -> Parts:
        if path != self._path:
            raise FileNotFoundError
        return (path,)

    def entry(self, parts: Parts) -> Entry:
        return Entry(parts, "file", os.stat_result([0] * 10))

    def open(self, parts: Parts) -> BinaryIO:
        return io.BytesIO(self._content)
