"""Folders as spaces. They are walked and opened as `read` does, so both reach the same files."""

import asyncio
import hashlib
import os
import re
import time
from collections.abc import Sequence
from functools import partial
from itertools import dropwhile, zip_longest
from typing import NamedTuple
from urllib.parse import quote, unquote

from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields
from llamphouse_server.knowledge.documents import LARGEST_FILE, Unreadable
from llamphouse_server.knowledge.indexing import Source
from llamphouse_server.knowledge.library import Shelf
from llamphouse_server.models.model import Model
from llamphouse_server.store.spaces import WORKSPACE
from llamphouse_server.tools.files.confined import DEEPEST, Entry, Refused, Root, is_protected
from llamphouse_server.tools.files.searching import BULK
from llamphouse_server.tools.registry import Premises

OWNERS_SPACES = "@owner"  # In an agent's `knowledge`: the spaces of whoever owns the run.
# A file may change again within one tick of its clock, and keep its time.
UNSETTLED_SECONDS = 2


class Folder(NamedTuple):
    name: str
    path: str  # From the workspace.
    vision: str | None = None

    @property
    def id(self) -> str:
        """That of its index."""
        return hashlib.sha256(ascii((self.path, self.vision)).encode()).hexdigest()


def read_folders(agent: Declared) -> tuple[list[Folder], bool]:
    """And whether it has its owner's spaces, as one that only lists the tool does."""
    given = agent.host.get("knowledge", [OWNERS_SPACES])
    fields = Fields({"knowledge": given}, f"agent '{agent.id}'", error=BadConfig)
    folders: dict[str, Folder] = {}
    for at, item in enumerate(fields.require("knowledge", list)):
        if item == OWNERS_SPACES:
            continue
        entry = fields.nested({"path": item} if isinstance(item, str) else item, f"knowledge[{at}]")
        entry.only(("path", "name", "vision"))
        path = os.path.normpath(entry.name("path") or entry.require("path", str))
        name = re.sub(r"[^\w.-]+", "-", entry.name("name") or os.path.basename(path)).strip(".-")
        if (name := name or "workspace") in folders:
            entry.refuse("", f'is also called \'{name}\'; write {{"path": …, "name": …}}')
        folders[name] = Folder(name, path, entry.get("vision", str))
    return list(folders.values()), OWNERS_SPACES in given


def where(premises: Premises, folder: Folder) -> str:
    """Fails closed: a folder that is missing is never taken for an empty one."""
    path = os.path.realpath(os.path.join(premises.folder, os.path.expanduser(folder.path)))
    if not os.path.isdir(path):
        raise BadConfig(
            f"knowledge_space_unavailable: the folder of '{folder.name}' is missing; restore it,"
            " or correct the agent's 'knowledge', where a relative path starts at the workspace"
        )
    pairs = zip_longest(path.split(os.sep), os.path.realpath(premises.folder).split(os.sep))
    beyond = [name for name, _ in dropwhile(lambda pair: pair[0] == pair[1], pairs) if name]
    private = tuple(
        os.path.join(os.path.realpath(each), "").casefold() for each in premises.private
    )
    hidden = any(map(is_protected, beyond)) or os.path.join(path, "").casefold().startswith(private)
    if hidden:
        raise BadConfig(
            f"the folder of '{folder.name}' is protected: no tool reaches .lampson, the state,"
            " .git or .env; move the documents out of it"
        )
    return path


def shelf_of(premises: Premises, folder: Folder) -> Shelf:
    vision = premises.engine.catalog.chain(folder.vision)[0] if folder.vision else None
    listing = partial(asyncio.to_thread, _sources, premises, folder, vision)
    return Shelf(WORKSPACE, folder.id, folder.name, listing)


def escaped(path: str) -> str:
    """A path as it stands in a `kb://` address, and in the index."""
    return re.sub(
        r"[%#:\\()<>\[\]\s\x00-\x1f\x7f\udc80-\udcff]",
        lambda found: quote(found[0], errors="surrogateescape"),
        path,
    )


def unescaped(path: str) -> str:
    parts = [unquote(part, errors="surrogateescape") for part in path.split("/")]
    if any(part in (".", "..") or "/" in part for part in parts) or "" in parts[:-1]:
        raise Refused("invalid_path: a kb:// address has no '.', '..' or empty part")
    return "/".join(parts)


def _sources(premises: Premises, folder: Folder, vision: Model | None) -> Sequence[Source]:
    root, settled = Root(where(premises, folder), premises.private), time.time() - UNSETTLED_SECONDS
    try:
        entries = [entry for entry in root.survey((), DEEPEST, _Skipped()) if _counts(entry)]
    except OSError as error:
        raise BadConfig(f"the folder of '{folder.name}' cannot be read: {error.strerror}") from None
    sources = []
    for entry in entries:
        status = entry.status
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        stamp *= status.st_ctime < settled and not settled <= status.st_mtime <= time.time()
        read = partial(asyncio.to_thread, _content, root, entry)
        sources.append(Source(escaped(entry.path), entry.path, stamp, read, vision=vision))
    return sources


def is_skipped(name: str) -> bool:
    """Hidden names, the lock files of Office, and folders of dependencies."""
    return name.startswith((".", "~$")) or name in BULK


class _Skipped(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return is_skipped(str(name))


def _counts(entry: Entry) -> bool:
    """Links and the like count, so that they are reported. What is protected is not even named."""
    name = entry.parts[-1]
    return entry.kind != "folder" and not is_skipped(name) and not is_protected(name)


def _content(root: Root, entry: Entry) -> bytes:
    if entry.kind != "file":
        raise Unreadable("is a link, or otherwise out of the tools' reach; put a copy there")
    try:
        with root.open(entry.parts) as file:
            data = file.read(LARGEST_FILE + 1) if entry.status.st_size <= LARGEST_FILE else None
    except (OSError, Refused) as error:
        raise Unreadable(f"cannot be opened: {getattr(error, 'strerror', error)}") from None
    if data is None or len(data) > LARGEST_FILE:
        raise Unreadable(f"is over the limit of {LARGEST_FILE >> 20} MiB; split it")
    return data
