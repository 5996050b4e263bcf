"""`edit` and `write`. A file changes whole or not at all.

Neither follows a link, so the path that was approved is the one that changes.
"""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from llamphouse.system import HeldFolder, copy_permissions
from llamphouse_server.tools.files.confined import Parts, Refused, Root, shown
from llamphouse_server.tools.files.text import encoding_of

EDIT_BYTES = 16 * 2**20

# The calls of one reply run at once, and two edits of a file must both count.
_turn = threading.Lock()
_ENDING = re.compile(r"\r\n?|\n")


def write(root: Root, path: str, content: str) -> str:
    parts, data = _target(root, path), _whole_characters(content).encode()
    with _turn, root.holding(parts[:-1], create=True) as folder, _draft(folder, data) as draft:
        where = folder.descriptor
        try:  # Unlike a rename, a link never replaces anything.
            os.link(draft, folder.at(parts[-1]), src_dir_fd=where, dst_dir_fd=where)
        except FileExistsError:
            raise Refused(f"file_exists: '{path}' is there already; change it with edit") from None
    return f"Created '{shown(parts)}' ({len(data):,} bytes)."


def edit(root: Root, path: str, old: str, new: str) -> str:
    parts = _target(root, path)
    with _turn, root.holding(parts[:-1]) as folder:
        with root.open_in(folder, parts) as file:
            before, data = os.fstat(file.fileno()), file.read(EDIT_BYTES + 1)
        if len(data) > EDIT_BYTES:
            raise Refused(f"'{path}' is over the limit of {EDIT_BYTES >> 20} MiB for an edit")
        if not before.st_mode & 0o222:
            raise Refused(f"'{path}' is read-only")
        data, line = _edited(data, old, _whole_characters(new))
        with _draft(folder, data, like=before) as draft:
            now, where = folder.status_of(parts[-1]), folder.descriptor
            if (now.st_ino, now.st_mtime_ns) != (before.st_ino, before.st_mtime_ns):
                raise Refused(f"something else has just changed '{path}'; read it again")
            os.replace(draft, folder.at(parts[-1]), src_dir_fd=where, dst_dir_fd=where)
    return f"Edited '{shown(parts)}' at line {line}."


def _target(root: Root, path: str) -> Parts:
    parts = root.spelled(path)
    if not parts or path.endswith("/"):
        raise Refused(f"not_regular_file: '{path}' names a folder")
    if not root.allows(parts):
        raise Refused(f"'{path}' is outside the paths that this tool may use")
    return parts


def _whole_characters(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise Refused("the text holds half of a character (a lone surrogate); send it again")
    return text


def _edited(data: bytes, old: str, new: str) -> tuple[bytes, int]:
    """Any line ending matches any other, and every byte outside the match is kept."""
    if not (encoding := encoding_of(data)):
        raise Refused("the file is binary, and edit changes only text")
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeDecodeError:
        raise Refused("the file is not valid UTF-16; save it again") from None
    if not new.isascii() and re.search("[\udc80-\udcff]", text):
        raise Refused("the file is not UTF-8, so only ASCII can be put in it; save it as UTF-8")
    mark = "\ufeff" * text.startswith("\ufeff")
    text = text.removeprefix(mark)
    plain, old = _ENDING.sub("\n", text), _ENDING.sub("\n", old)
    if text and not old:
        raise Refused("oldText is empty; give the text to replace")
    if (at := plain.find(old)) < 0:
        raise Refused("oldText is not in the file; read it, and copy the text without line numbers")
    if plain.find(old, at + 1) >= 0:
        raise Refused("oldText is in the file more than once; include more of the text around it")
    start, end = _position(text, at), _position(text, at + len(old))
    ending = _ENDING.search(text, start) or _ENDING.search(text)
    text = mark + text[:start] + (_ENDING.sub(ending[0], new) if ending else new) + text[end:]
    return text.encode(encoding, "surrogateescape"), plain.count("\n", 0, at) + 1


def _position(text: str, at: int) -> int:
    """Where `at` is in the text, when it was counted with one character for each line ending."""
    for pair in re.finditer("\r\n", text):
        if pair.start() >= at:
            break
        at += 1
    return at


@contextmanager
def _draft(folder: HeldFolder, data: bytes, like: os.stat_result | None = None) -> Iterator[str]:
    name = f".llamphouse-{os.urandom(8).hex()}.tmp"
    try:
        with open(name, "xb", opener=folder.open) as file:
            if like:
                copy_permissions(like, file.fileno())
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield folder.at(name)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(folder.at(name), dir_fd=folder.descriptor)
    folder.sync()
