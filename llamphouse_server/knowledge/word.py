"""A Word document as its reader sees it.

python-docx's own `text` leaves out tracked insertions, content controls, text boxes and notes,
so the XML is walked here.
"""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from llamphouse_server.knowledge.word_numbering import Numbering

# `Fallback` repeats a drawing's text for older programs, and `pPr` has tab stops.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def text_of(document: Any) -> str:
    def parts(*kinds: str) -> list[Any]:
        links = (link for link in document.part.rels.values() if not link.is_external)
        wanted = (link.target_part for link in links if link.reltype.endswith(kinds))
        return [import_module("docx.oxml").parse_xml(part.blob) for part in wanted]

    levels = {
        style.style_id: int(found[1] or 1)
        for style in document.styles
        if (found := re.fullmatch("Heading ([1-6])|Title", style.name or ""))
    }
    roots = *parts("/header", "/footer"), document.element.body, *parts("/footnotes", "/endnotes")
    numbering = Numbering(document.styles.element, parts("/numbering"))
    return "\n\n".join(block for root in roots for block in _blocks(root, levels, numbering))


def row(cells: Iterable[str]) -> str:
    return " | ".join(cells).rstrip(" |")


def _blocks(element: Any, levels: dict[str, int], numbering: Numbering) -> Iterator[str]:
    for block in _nearest(element, "p", "tbl"):
        if _name(block) == "tbl":
            yield "\n".join(map(row, _rows(block, numbering)))
            continue
        number, text = numbering.next(block), "".join(_words(block))
        if number or text.strip():
            marks = "#" * levels.get(_setting(block, "pPr", "pStyle") or "", 0)
            yield " ".join(filter(None, (marks, number, text))).lstrip(" ")
        for box in _nearest(block, "txbxContent"):
            yield from _blocks(box, levels, numbering)


def _rows(table: Any, numbering: Numbering) -> Iterator[list[str]]:
    above: list[str] = []
    for each in _nearest(table, "tr"):
        cells = [""] * _count(each, "trPr", "gridBefore", 0)
        for cell in _nearest(each, "tc"):
            goes_on = _setting(cell, "tcPr", "vMerge") in ("", "continue") and above[len(cells) :]
            texts = [above[len(cells)]] if goes_on else _blocks(cell, {}, numbering)
            cells.append(" ".join(texts))
            cells += [""] * (_count(cell, "tcPr", "gridSpan", 1) - 1)
        yield (above := cells)


def _words(paragraph: Any) -> Iterator[str]:
    for leaf in _nearest(paragraph, "t", "txbxContent", *_SIGNS):
        yield leaf.text or "" if _name(leaf) == "t" else _SIGNS.get(_name(leaf), "")


def _nearest(element: Any, *names: str) -> Iterator[Any]:
    """Those of these names, through whatever wraps them, unless that hides them."""
    for child in element:
        if (name := _name(child)) in names:
            yield child
        elif name not in _UNSEEN and not (name == "r" and _is_hidden(child)):
            yield from _nearest(child, *names)


def _is_hidden(run: Any) -> bool:
    return _setting(run, "rPr", "vanish") not in (None, "0", "false", "off")


def _count(element: Any, group: str, name: str, usual: int) -> int:
    return min(int(_setting(element, group, name) or usual), 63)  # Word's most columns.


def _setting(element: Any, group: str, name: str) -> str | None:
    """Empty if it is there with no value."""
    found = element.find(f"{{*}}{group}/{{*}}{name}")
    return None if found is None else next(iter(found.attrib.values()), "")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
