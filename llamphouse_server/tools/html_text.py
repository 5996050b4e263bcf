"""HTML as text for a model: Markdown's headings, lists, links and code, and rows of cells.

`html.parser` takes quadratic time on some pages. Here every token matches at the first try.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<[!?][^>]*+>?"
    r"""|<(/?[a-zA-Z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)>?"""
    r"|([^<]++|<)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
_UNSEEN = {
    name: re.compile(f"</{name}[^>]*+>?", re.IGNORECASE)
    for name in ("script", "style", "template", "svg", "iframe")
}
_BLOCKS = {
    *("p", "table", "ul", "ol", "dl", "blockquote", "section", "article", "header", "footer"),
    *("main", "nav", "aside", "form", "figure", "hr", "title", "details"),
}
_LINES = {"div", "br", "tr", "li", "dt", "dd", "caption", "figcaption", "option", "summary"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}


def tokens(page: str) -> Iterator[tuple[str, dict[str, str], str]]:
    """A tag such as `a` or `/a` with its attributes; or no tag, and a text."""
    at = 0
    while found := _TOKEN.match(page, at):
        at, tag = found.end(), (found[1] or "").lower()
        if tag in _UNSEEN and not found[2].endswith("/"):
            end = _UNSEEN[tag].search(page, at)
            at = end.end() if end else len(page)
        elif tag:
            pairs = _ATTRIBUTE.findall(found[2])
            yield tag, {name.lower(): _unescaped("".join(value)) for name, *value in pairs}, ""
        elif found[3]:
            yield "", {}, _unescaped(found[3])


def _unescaped(text: str) -> str:
    # Python refuses to convert thousands of digits.
    return html.unescape(re.sub(r"&#\d{20,};?", "\ufffd", text)) if "&" in text else text


class _Writer:
    """Breaks, spaces and marks are owed until there is a text to put after them."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.breaks, self.space, self.mark = 0, False, ""

    def put(self, text: str) -> None:
        gap = "\n" * self.breaks or " " * self.space if self.pieces else ""
        self.pieces.append(gap + self.mark + text)
        self.breaks, self.space, self.mark = 0, False, ""

    def words(self, text: str) -> None:
        self.space |= text[:1].isspace()
        if words := text.split():
            self.put(" ".join(words))
            self.space = text[-1].isspace()


def html_to_text(page: str, base: str | None = None) -> str:
    """With `base`, the page's own URL, its links are kept and made absolute."""
    out, link, verbatim, cells = _Writer(), None, False, 0
    for tag, attributes, text in tokens(page):
        name = tag.removeprefix("/")
        if not tag:
            (out.put if verbatim else out.words)(text)
        elif name == "pre":
            verbatim, out.breaks = tag == "pre", 1 + (tag == "pre")
            out.put("```")
            out.breaks = 2 - verbatim
        elif name in _BLOCKS or name in _HEADINGS:
            out.breaks, out.mark = 2, _HEADINGS.get(tag, "" if name != tag else out.mark)
        elif name in _LINES:
            out.breaks = out.breaks or 1
            out.mark = "- " if tag == "li" else "" if tag == "/li" else out.mark
            cells = 0 if name == "tr" else cells
        elif tag in ("td", "th"):
            if (cells := cells + 1) > 1:
                out.breaks = 0
                out.words(" | ")
        elif tag == "img" and attributes.get("alt"):
            out.words(f" {attributes['alt']} ")
        elif tag == "a" and base and not link:
            if link := _absolute(base, attributes.get("href", "#")):
                out.mark += "["
        elif tag == "/a" and link:
            if out.mark.endswith("["):
                out.mark = out.mark[:-1]
            elif out.pieces:
                out.pieces.append(f"]({link})")
            link = None
    return "".join(out.pieces)


def _absolute(base: str, href: str) -> str | None:
    with suppress(ValueError):
        url = urljoin(base, href.strip())
        if url.startswith(("http:", "https:", "mailto:")) and href[:1] != "#" and len(url) < 500:
            return url
    return None
