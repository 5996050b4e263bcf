"""Cutting text into chunks: at each heading, then between paragraphs, lines, sentences, words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

USUAL_BYTES = 1200  # Bytes, because they follow tokens in any script better than characters do.
LONGEST_HEADING = 200

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.+)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_BREAKS = (b"\n\n", b"\n", b". ", "。".encode(), b" ")


class Piece(NamedTuple):
    first: int  # Lines, counted from 1.
    last: int
    heading: str
    text: str


def pieces(text: str, size: int, *, headings: bool) -> Iterator[Piece]:
    lines = text.split("\n")
    starts = list(_sections(lines)) if headings else [(0, "")]
    for (start, heading), (end, _) in zip(starts, [*starts[1:], (len(lines), "")], strict=True):
        line = start + 1
        for part in _cut("\n".join(lines[start:end]).encode(), size):
            if kept := part.strip("\n").rstrip():
                first = line + len(part) - len(part.lstrip("\n"))
                yield Piece(first, first + kept.count("\n"), heading, kept)
            line += part.count("\n")


def _sections(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Where each starts, and the headings above it. One with no text joins the next."""
    trail: dict[int, str] = {}
    start, fence, has_text, underline = 0, "", False, -1
    for at, line in enumerate(lines):
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        if fence or at == underline or not (found := _heading(lines, at)):
            has_text |= at != underline and bool(line.strip())
            continue
        if has_text:
            yield start, _joined(trail)
            start, has_text = at, False
        level, title = found
        trail = {above: name for above, name in trail.items() if above < level} | {level: title}
        underline = -1 if _HEADING.match(line) else at + 1
    yield start, _joined(trail)


def _heading(lines: list[str], at: int) -> tuple[int, str] | None:
    if found := _HEADING.match(lines[at]):
        return len(found[1]), found[2].rstrip("# \t")[:LONGEST_HEADING]
    alone = lines[at].strip() and not (at and lines[at - 1].strip())
    if alone and at + 1 < len(lines) and _UNDERLINE.fullmatch(lines[at + 1]):
        return 1 + lines[at + 1].startswith("-"), lines[at].strip()[:LONGEST_HEADING]
    return None


def _joined(trail: dict[int, str]) -> str:
    return " > ".join(trail.values())[-LONGEST_HEADING:]


def _cut(data: bytes, size: int) -> Iterator[str]:
    start = 0
    while len(data) - start > size:
        end = start + size
        for mark in _BREAKS:
            if (found := data.rfind(mark, start + size // 4, end)) >= 0:
                end = found + len(mark)
                break
        while data[end] & 0xC0 == 0x80:  # Within a character.
            end -= 1
        yield data[start:end].decode()
        start = end
    yield data[start:].decode()
