"""Where spelling means more than the number: 1.10 is 1.1 as a price, but not as a version."""

import re
from collections.abc import Collection, Mapping

from llamphouse_server.knowledge.tables import dates, numbers
from llamphouse_server.knowledge.tables.grids import Cell

# These are matched against a column's name, as lower-case words with a space between.
_LABEL = re.compile(
    r"(?!.* (?:per|by) )(?:.* )?(?:ids?|codes?|sku|ver|firmware|isbn|ean|zip|tel|wbs|nr"
    r"|\w*(?:versions?|versión|nummer|phone)|postcode|barcode|código)|.+ (?:no|num|number)"
)
_MAYBE_LABEL = re.compile(
    r"release|revision|build|section|clause|chapter|paragraph|article|item|ref|reference|serial|key"
)
_AMOUNT = re.compile(
    r"\b(?:price|cost|amount|total|fee|rate|balance|salary|revenue|sales|weight|quantity|qty|score"
    r"|preis|betrag|prix|montant|precio|importe|euro|eur|usd|gbp)s?\b"
)
_WHOLE = re.compile(r"(?:0|-?[1-9][0-9]{0,14})(?:\.0)?")  # Data frames add .0 to whole numbers.
_DOTTED = re.compile(r"[0-9]+\.([0-9]+)")
_PADDED = re.compile(r"[-+]?0[0-9]")
_EXACT = 2**53  # A float holds every whole number up to here.


def are_labels(name: str, cells: list[Cell], texts: Collection[str]) -> bool:
    """`texts` are the spellings of `cells`."""
    words = _words(name)
    if _LABEL.fullmatch(words) or (
        _MAYBE_LABEL.fullmatch(words) and not any(map(dates.read, texts))
    ):
        return not all(map(_WHOLE.fullmatch, texts)) or any(f"{t}.0" in texts for t in texts)
    written = [cell for cell in cells if isinstance(cell, str)]
    # Amounts padded with zeros are still amounts.
    amounts = (text for text in written if ("." in text or "," in text) and numbers.read(text))
    return any(map(numbers.is_code, written)) and not any(amounts)


def is_amount(name: str) -> bool:
    return bool(_AMOUNT.search(_words(name)))


def merges(values: Mapping[str, Cell]) -> bool:
    """Whether two spellings have one value."""
    return len(set(values.values())) < len(values)


def drops_signs(texts: Collection[str]) -> bool:
    """Whether zeros or plus signs are written as no program writes those of an amount."""
    tails = {found[1] for found in map(_DOTTED.fullmatch, texts) if found}
    shortest = min(map(len, tails), default=0)
    return (
        any(tail.endswith("0") and len(tail) > shortest for tail in tails)
        or any(map(_PADDED.match, texts))
        or all(text.startswith("+") for text in texts)
    )


def drops_digits(values: Mapping[str, Cell]) -> bool:
    """A float's own spelling has at most 17."""
    for text, value in values.items():
        if len(text) > 15 and isinstance(value, float):
            digits = re.sub("[eE][-+]?[0-9]+|[^0-9]", "", text).strip("0")
            if len(digits) > (15 if abs(value) >= _EXACT else 17):
                return True
    return False


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()
