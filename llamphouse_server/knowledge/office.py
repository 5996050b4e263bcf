"""PDF and Office files as pages of Markdown, through the libraries of the `documents` extra."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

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
    return (page.extract_text() for page in _pdf(data).pages)


def _archive(data: bytes) -> io.BytesIO:
    with zipfile.ZipFile(file := io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise MemoryError
    return file


def _row(cells: Iterable[object]) -> str:
    return " | ".join("" if cell is None else str(cell) for cell in cells).rstrip(" |")


def _docx_pages(data: bytes) -> Iterator[str]:
    yield "\n\n".join(_blocks(import_module("docx").Document(_archive(data))))


def _blocks(container: Any) -> Iterator[str]:
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            rows = ((" ".join(_blocks(cell)) for cell in row.cells) for row in block.rows)
            yield "\n".join(map(_row, rows))
        else:
            style = (block.style is not None and block.style.name) or ""
            level = re.fullmatch("Heading ([1-6])|Title", style)
            yield f"{'#' * int(level[1] or 1)} {block.text}" if level else block.text


def _xlsx_pages(data: bytes) -> Iterator[str]:
    warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which are not read.
    book = import_module("openpyxl").load_workbook(_archive(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs write wrong ones, and rows would be lost.
        rows = filter(None, map(_row, sheet.iter_rows(values_only=True)))
        yield "\n".join((f"# {sheet.title}", *rows))


def _pptx_pages(data: bytes) -> Iterator[str]:
    for slide in import_module("pptx").Presentation(_archive(data)).slides:
        title = slide.shapes.title
        texts = [f"# {title.text}"] if title is not None else []
        texts += _shapes(shape for shape in slide.shapes if shape != title)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            texts.append(slide.notes_slide.notes_text_frame.text)
        yield "\n\n".join(texts)


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield "\n".join(_row(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shapes(getattr(shape, "shapes", ()))


READERS = {
    ".pdf": Reader("pypdf", "pypdf", _pdf_pages),
    ".docx": Reader("docx", "python-docx", _docx_pages),
    ".xlsx": Reader("openpyxl", "openpyxl", _xlsx_pages),
    ".pptx": Reader("pptx", "python-pptx", _pptx_pages),
}
