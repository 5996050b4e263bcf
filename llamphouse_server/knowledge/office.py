"""PDF and Office files as pages of Markdown, through the libraries of the `documents` extra.

A hidden sheet or slide is an empty page: its author did not mean it for readers.
"""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from llamphouse_server.knowledge import word

EDITION = 3  # Raise it when a reader gives other text, so that indexes are made again.
LARGEST_UNPACKED = 2**29


class Reader(NamedTuple):
    module: str
    library: str
    pages: Callable[[bytes], Iterable[str]]

    @property
    def is_installed(self) -> bool:
        return find_spec(self.module) is not None


def scans(data: bytes, page: int) -> list[tuple[str, bytes]]:
    """The name and content of each image on a page of a PDF."""
    return [(image.name, image.data) for image in _pdf(data).pages[page].images]


def _pdf(data: bytes) -> Any:
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It remarks on each flaw that it mends.
    return import_module("pypdf").PdfReader(io.BytesIO(data))


def _pdf_pages(data: bytes) -> Iterator[str]:
    return ("\n".join([page.extract_text(), *_filled_in(page)]) for page in _pdf(data).pages)


def _filled_in(page: Any) -> Iterator[str]:
    """A form's answers are no part of its page's text."""
    for note in (each.get_object() for each in page.annotations or ()):
        if isinstance(note, dict) and note.get("/Subtype") == "/Widget":
            field = note if "/T" in note or "/Parent" not in note else note["/Parent"]
            answer = field["/V"] if "/V" in field else None  # noqa: SIM401 (`get` follows no link)
            if isinstance(answer, str) and answer not in ("", "/Off"):
                yield f"{field.get('/TU') or field.get('/T', '')}: {answer.removeprefix('/')}"


def _archive(data: bytes) -> io.BytesIO:
    with zipfile.ZipFile(file := io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise MemoryError
    return file


def _docx_pages(data: bytes) -> Iterator[str]:
    yield word.text_of(import_module("docx").Document(_archive(data)))


def _xlsx_pages(data: bytes) -> Iterator[str]:
    from llamphouse_server.knowledge.tables.grids import cell_value

    warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which are not read.
    book = import_module("openpyxl").load_workbook(_archive(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs write wrong ones, and rows would be lost.
        cells = ([_shown(cell_value(c), c.number_format) for c in row] for row in sheet.iter_rows())
        rows = filter(None, map(word.row, cells))
        yield "\n".join((f"# {sheet.title}", *rows)) if sheet.sheet_state == "visible" else ""


def _shown(value: str | float, form: str) -> str:
    if isinstance(value, str):
        return value.removesuffix(" 00:00:00")
    is_share = "%" in re.sub(r'"[^"]*"|\\.', "", form)
    return f"{value * 100:.15g}%" if is_share else f"{value:.15g}" if value % 1 else str(value)


def _pptx_pages(data: bytes) -> Iterator[str]:
    for slide in import_module("pptx").Presentation(_archive(data)).slides:
        title = slide.shapes.title
        texts = [f"# {title.text}"] if title is not None else []
        texts += _shapes(shape for shape in slide.shapes if shape != title)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            texts.append(slide.notes_slide.notes_text_frame.text)
        yield "" if slide.element.get("show") in ("0", "false") else "\n\n".join(texts)


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield "\n".join(word.row(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shapes(getattr(shape, "shapes", ()))


READERS = {
    ".pdf": Reader("pypdf", "pypdf", _pdf_pages),
    ".docx": Reader("docx", "python-docx", _docx_pages),
    ".xlsx": Reader("openpyxl", "openpyxl", _xlsx_pages),
    ".pptx": Reader("pptx", "python-pptx", _pptx_pages),
}
