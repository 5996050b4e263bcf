"""From a file's bytes to its chunks."""

import codecs
import json
import os
import re
from collections.abc import Iterable

from llamphouse_server.knowledge import office
from llamphouse_server.knowledge.chunking import LONGEST_HEADING, pieces
from llamphouse_server.store.chunks import Chunk
from llamphouse_server.tools.html_text import html_to_text

LARGEST_FILE = 64 * 2**20
IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_PROSE = ("", ".md", ".markdown", ".mdx", ".txt", ".rst")
_HTML = (".html", ".htm", ".xhtml")


class Unreadable(Exception):
    """Its text goes on from the file's name, and gives the remedy."""


def kind_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def is_converted(name: str) -> bool:
    """Whether its chunks' places are other than lines of the file."""
    return kind_of(name) in (*office.READERS, *IMAGES, *_HTML)


def missing_library(name: str) -> str | None:
    reader = office.READERS.get(kind_of(name))
    return reader.library if reader and not reader.is_installed else None


def needs(library: str) -> str:
    return f"needs the library {library}; install the 'documents' extra, or: pip install {library}"


def pages_of(name: str, data: bytes) -> list[str]:
    """The text of each page, slide or sheet. Other files are one page."""
    kind = kind_of(name)
    if library := missing_library(name):
        raise Unreadable(needs(library))
    if kind in office.READERS:
        try:
            return list(office.READERS[kind].pages(data))
        except Exception as error:  # These libraries raise anything at a damaged file.
            problem = f"is damaged or locked ({type(error).__name__})"
            raise Unreadable(f"{problem}; save it again, with no password") from None
    text = _decoded(data)
    return [html_to_text(text) if kind in _HTML else text]


def chunks_of(name: str, pages: Iterable[str], size: int) -> list[Chunk]:
    kind, converted, found = kind_of(name), is_converted(name), list[Chunk]()
    for number, page in enumerate(pages, 1):
        page = storable(re.sub(r"\r\n?", "\n", page))
        columns = _columns(page) if kind in (".csv", ".tsv", ".xlsx") else ""
        if kind in (".json", ".jsonl", ".ipynb"):
            page = re.sub(r"\\\\|(?:\\u[0-9a-fA-F]{4})+", _unescaped, page)
        for piece in pieces(page, size, headings=converted or kind in _PROSE):
            if kind in (".pdf", ".pptx", ".xlsx"):
                place = f"#page={number}"
            else:
                place = f"#part={len(found) + 1}" if converted else f":{piece.first}-{piece.last}"
            heading = " > ".join(filter(None, (piece.heading, columns)))
            found.append(Chunk(place, heading, piece.text))
    return found


def storable(text: str) -> str:
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def _decoded(data: bytes) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and data.count(0) > 8 + len(data) // 100:
        raise Unreadable("is not text; save it as UTF-8 text, PDF, DOCX, XLSX or PPTX")
    try:
        return data.decode("utf-16" if wide else "utf-8-sig", "surrogatepass")
    except UnicodeDecodeError:
        raise Unreadable("is not UTF-8 text; save it as UTF-8") from None


def _columns(table: str) -> str:
    """Its first row of several cells, which a chunk further down needs to make sense."""
    for line in table.split("\n", 20)[:20]:
        if sum(bool(cell.strip()) for cell in re.split("[,;\t|]", line)) > 1:
            return line[:LONGEST_HEADING]
    return ""


def _unescaped(escapes: re.Match[str]) -> str:
    text: str = json.loads(f'"{escapes[0]}"')
    return text if escapes[0] != "\\\\" and text.isprintable() else escapes[0]
