"""The numbers that Word puts before paragraphs. The file has only the rules for counting them."""

import re
from typing import Any

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_LEVELS = range(9)
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class Numbering:
    """It counts, so it must be given the paragraphs in order, each once."""

    def __init__(self, styles: Any, parts: list[Any]) -> None:
        self._styles = _by([styles], "style", "styleId")
        self._lists = _by(parts, "num", "numId")
        self._schemes = _by(parts, "abstractNum", "abstractNumId")
        self._counts: dict[Any, dict[int, int]] = {}  # Lists of one scheme count on together.
        self._begun: set[tuple[str, int]] = set()

    def next(self, paragraph: Any) -> str:
        """Empty if it has no number."""
        holders = self._with_styles(paragraph)
        id = _first(holders, "pPr/numPr/numId") or ""
        if (scheme := self._scheme(id)) is None or paragraph.find(_path("pPr/rPr/del")) is not None:
            return ""
        overrides = _by([self._lists[id]], "lvlOverride", "ilvl")
        levels = _by([scheme, *overrides.values()], "lvl", "ilvl")
        names = [holder.get(f"{_W}styleId") for holder in holders[1:]]
        linked = (at for name in names for at in levels if _value(levels[at], "pStyle") == name)
        depth = _value(paragraph, "pPr/numPr/ilvl") or next(linked, None)
        depth = depth or _first(holders, "pPr/numPr/ilvl") or "0"
        if depth not in levels or (at := _whole(depth)) not in _LEVELS:
            return ""
        starts = [_whole(_value(levels.get(str(each)), "start")) for each in _LEVELS]
        counts = self._counts.setdefault(scheme, {})
        counts[at] = counts.get(at, starts[at] - 1) + 1
        if (id, at) not in self._begun and (anew := _value(overrides.get(depth), "startOverride")):
            counts[at] = _whole(anew)
        self._begun.add((id, at))
        for other in _LEVELS:
            after = _value(levels.get(str(other)), "lvlRestart")
            if other < at:
                counts.setdefault(other, starts[other])
            elif other > at and (after is None or at < _whole(after)):
                counts.pop(other, None)
        return _label(levels, depth, [counts.get(each, starts[each]) for each in _LEVELS])

    def _with_styles(self, paragraph: Any) -> list[Any]:
        holders, name = [paragraph], _value(paragraph, "pPr/pStyle")
        while name in self._styles and self._styles[name] not in holders:
            holders.append(self._styles[name])
            name = _value(holders[-1], "basedOn")
        return holders

    def _scheme(self, id: str) -> Any:
        def of(id: str | None) -> Any:
            return self._schemes.get(_value(self._lists.get(id or ""), "abstractNumId") or "")

        if style := _value(scheme := of(id), "numStyleLink"):  # It is kept with a list style.
            return of(_value(self._styles.get(style), "pPr/numPr/numId"))
        return scheme


def _label(levels: dict[str, Any], depth: str, counts: list[int]) -> str:
    level = levels[depth]
    if _value(level, "numFmt") == "bullet":
        return ""
    is_legal = _value(level, "isLgl") in ("", "1", "true", "on")  # Then all are in digits.

    def spelled(found: re.Match[str]) -> str:
        at = int(found[1]) - 1
        form = _value(levels.get(str(at)), "numFmt") or ""
        return _spelled(counts[at], "" if is_legal and form != "decimalZero" else form)

    return re.sub("%([1-9])", spelled, _value(level, "lvlText") or "").strip()


def _spelled(count: int, form: str) -> str:
    """In digits, where the form is of another script."""
    text = "" if form == "none" else f"{count:02}" if form == "decimalZero" else str(count)
    if form.endswith("Letter") and 0 < count < 4000:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif form.endswith("Roman") and 0 < count < 4000:
        text = ""
        for worth, letters in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text


def _by(parents: list[Any], name: str, key: str) -> dict[str, Any]:
    return {each.get(_W + key): each for parent in parents for each in parent.findall(_W + name)}


def _first(elements: list[Any], path: str) -> str | None:
    return next(filter(None, (_value(element, path) for element in elements)), None)


def _value(element: Any, path: str) -> str | None:
    """Empty if it is there with no value."""
    found = None if element is None else element.find(_path(path))
    return None if found is None else str(found.get(f"{_W}val", ""))


def _path(names: str) -> str:
    return "/".join(_W + name for name in names.split("/"))


def _whole(text: str | None) -> int:
    return int(text) if text and text.isdecimal() else 0
