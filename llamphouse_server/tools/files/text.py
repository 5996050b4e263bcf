"""A file's lines, in bounded memory however long the file or a line is."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

_CHUNK = 2**18
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def encoding_of(head: bytes) -> str | None:
    """None for binary data. The encoding leaves a byte order mark in the text."""
    return _WIDE.get(head[:2]) or (None if b"\0" in head[:8192] else "utf-8")


def lines(file: BinaryIO, encoding: str, longest: int, skip: int = 0) -> Iterator[str]:
    """Each without its ending, and cut to `longest` characters."""
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as stream:
        chunk, unfinished = stream.read(_CHUNK).removeprefix("\ufeff"), ""
        while chunk:
            if skip and (count := chunk.count("\n")) < skip:
                skip -= count
            else:
                *whole, unfinished = (unfinished + chunk).split("\n")[skip:]
                yield from (line[:longest] for line in whole)
                skip, unfinished = 0, unfinished[:longest]
            chunk = stream.read(_CHUNK)
    if unfinished:
        yield unfinished
