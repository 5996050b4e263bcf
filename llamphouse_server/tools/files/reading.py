"""What `read`, `ls` and `find` show."""

import base64
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from llamphouse_server.domain.messages import Image
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.tools.files import text
from llamphouse_server.tools.files.confined import Entry, Parts, Refused, Root, shown
from llamphouse_server.tools.files.globs import at_any_depth
from llamphouse_server.tools.files.searching import BULK, ROOM

USUAL_LINES = 2000
IMAGE_BYTES = 3_750_000  # 5 MB in base64, the most that every provider takes.
ENTRIES_OF_A_CHILD = 20

_SELECTOR = re.compile(r"(:raw)?(?::(\d{1,15})(?:(-)(\d{0,15})|\+(\d{1,15}))?)?\Z")
_IMAGE = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|RIFF.{4}(?P<webp>WEBP)", re.S
)
_MARKS = {"folder": "/", "link": "@"}


class Selection(NamedTuple):
    first: int = 1
    last: int | None = None
    raw: bool = False


def read(root: Root, path: str, offset: int | None, limit: int | None) -> str | Outcome:
    parts, wanted = _selected(root, path)
    if offset is not None or limit is not None:
        first = wanted.first if offset is None else offset
        wanted = Selection(first, None if limit is None else first + limit - 1, wanted.raw)
    if wanted.first < 1 or (wanted.last is not None and wanted.last < wanted.first):
        raise Refused("lines count from 1, and a range cannot end before it starts")
    if root.entry(parts).kind == "folder":
        return _listed(_tree(root, parts), "use ls or find")
    with root.open(parts) as file:
        head = file.read(8192)
        if image := _IMAGE.match(head):
            data = head + file.read(IMAGE_BYTES)
            if len(data) > IMAGE_BYTES:
                raise Refused(f"'{path}' is an image of over {IMAGE_BYTES:,} bytes; scale it down")
            picture = Image(f"image/{image.lastgroup}", base64.b64encode(data).decode())
            return Outcome("done", f"The image '{path}'.", images=(picture,))
        if not (encoding := text.encoding_of(head)):
            raise Refused(f"'{path}' is binary: read shows text, and PNG, JPEG, GIF or WebP images")
        return _numbered(text.lines(file, encoding, ROOM + 1, wanted.first - 1), wanted)


def ls(root: Root, path: str) -> str:
    parts = root.resolved(path)
    start = root.entry(parts)
    entries = [start] if start.kind == "file" else root.walk(parts, depth=1)
    ordered = sorted(entries, key=lambda entry: entry.kind != "folder")
    return _listed(map(_name, ordered), "use find with a pattern")


def find(root: Root, pattern: str, path: str) -> str:
    parts, glob = root.entry(root.resolved(path)).parts, at_any_depth(pattern)
    found = (
        entry.path + _MARKS.get(entry.kind, "")
        for entry in root.walk(parts, skip=BULK - set(pattern.split("/")))
        if glob.matches(entry.parts[len(parts) :])
    )
    return _listed(found, "narrow the pattern", f"(Nothing in '{shown(parts)}' matches.)")


def _selected(root: Root, path: str) -> tuple[Parts, Selection]:
    """A file that has the whole name wins over a selector."""
    found = _SELECTOR.search(path)
    if not (found and found[0]):
        return root.resolved(path), Selection()
    try:
        return root.entry(root.resolved(path)).parts, Selection()
    except (OSError, Refused):
        raw, start, dash, end, length = found.groups()
    first = int(start or 1)
    last = int(end) if end else first + int(length or 1) - 1 if start and not dash else None
    return root.resolved(path[: found.start()]), Selection(first, last, bool(raw))


def _numbered(lines: Iterator[str], wanted: Selection) -> str:
    kept, size = list[str](), 0
    for number, line in zip(count(wanted.first), lines):
        size += len(line) + 10
        if kept and (size > ROOM or (not wanted.last and len(kept) == USUAL_LINES)):
            kept.append(f"[There is more. Read on with offset {number}.]")
            break
        if len(line) > ROOM:
            line = f"{line[:ROOM]} [The rest of this line is left out.]"
        kept.append(line if wanted.raw else f"{number}\t{line}")
        if number == wanted.last:
            break
    if not kept and wanted.first > 1:
        raise Refused(f"the file ends before line {wanted.first}")
    return "\n".join(kept) if kept else "(The file is empty.)"


def _tree(root: Root, parts: Parts) -> Iterator[str]:
    inside = 0
    for entry in root.walk(parts, depth=2, skip=BULK):
        inside = inside + 1 if len(entry.parts) > len(parts) + 1 else 0
        if inside <= ENTRIES_OF_A_CHILD:
            yield f"{'  ' * bool(inside)}- {_name(entry)}"
        elif inside == ENTRIES_OF_A_CHILD + 1:
            yield "  (and more)"


def _name(entry: Entry) -> str:
    return entry.parts[-1] + _MARKS.get(entry.kind, "")


def _listed(lines: Iterable[str], advice: str, empty: str = "(The folder is empty.)") -> str:
    kept, size = [], 0
    for line in lines:
        if (size := size + len(line) + 1) > ROOM:
            kept.append(f"[There is more: {advice}.]")
            break
        kept.append(line)
    return "\n".join(kept) or empty
