"""Text as index terms, in any script. Both databases are given these, so they match alike.

A term has no ASCII character but letters and digits, so it is never syntax. In SQLite, store
`fts5_document` in a table with `tokenize='ascii'`. In Postgres, cast `tsvector` and `tsquery`
(`?::tsvector`), which keeps its own parser out.
"""

import re
import unicodedata
from collections.abc import Iterable

LONGEST_TERM = 64
MOST_QUERY_TERMS = 64

# Accents, Hebrew and Arabic vowel points, and what is invisible within a word.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
    "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]"
)
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
_STROKED = re.compile(f"[{''.join(_PLAIN)}]")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese, and Korean, whose particles join its words.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096"
    "\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
# `\w` leaves out the vowel signs of India's scripts.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0df3])+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_DOTTED = re.compile(r"(?<![0-9])[0-9]+(?:\.[0-9]+)+")
_PLURAL = re.compile(r"s(?![^\W_])(?<=[a-z]{2}[a-hj-rtv-z]s)")
_FILLERS = """a about an and are as at be by can could did do does for from had has have how i if in
    is it its me my of on or s should t that the their there these they this to was we were what
    when where which who why will with would you your"""


def terms(text: str) -> list[str]:
    """A script without spaces gives each character and each pair of neighbours."""
    return _terms(text, singles=True)


def query_terms(query: str) -> list[str]:
    """Each once, and without English filler words unless it has no others. It may be empty."""
    found = list(dict.fromkeys(_terms(query, singles=False)))
    return ([term for term in found if term not in _FILLER_TERMS] or found)[:MOST_QUERY_TERMS]


def fts5_document(text: str) -> str:
    return " ".join(terms(text))


def fts5_query(wanted: Iterable[str], *, every: bool = False) -> str:
    """Matches any of at least one term, or with `every` all of them."""
    return (" AND " if every else " OR ").join(f'"{term}"' for term in wanted)


def tsvector(text: str) -> str:
    """Within Postgres's limits: a megabyte in all, and no position above 16,383."""
    places: dict[str, list[str]] = {}
    room = 1_000_000
    for place, term in enumerate(terms(text), 1):
        if term not in places:
            if (room := room - len(term.encode()) - 10) < 40_000:
                break
            places[term] = [str(min(place, 16_383))]
        elif place < 16_383 and len(places[term]) < 255:
            places[term].append(str(place))
    return " ".join(f"'{term}':{','.join(found)}" for term, found in places.items())


def tsquery(wanted: Iterable[str], *, every: bool = False) -> str:
    return (" & " if every else " | ").join(f"'{term}'" for term in wanted)


def _terms(text: str, singles: bool) -> list[str]:
    text = _PLURAL.sub("", _folded(text))
    # Or clause 4.2 would match 2.4 as well as itself.
    dotted = [number[:LONGEST_TERM].replace(".", "·") for number in _DOTTED.findall(text)]
    if text.isascii():
        return [word[:LONGEST_TERM] for word in _ASCII_WORD.findall(text)] + dotted
    found = []
    for run, word in _WORD.findall(text):
        if word:
            found.append(word[:LONGEST_TERM])
        if singles or len(run) == 1:
            found += run
        found += map(str.__add__, run, run[1:])
    return found + dotted


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _STROKED.sub(lambda found: _PLAIN[found[0]], bare))


_FILLER_TERMS = frozenset(terms(_FILLERS))
