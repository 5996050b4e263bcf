"""JSON Schema's regular expressions, matched at a cost that can be counted.

`re` backtracks and cannot be interrupted, so a caller's pattern could keep the whole server busy.
Here it judges single characters only. Each part of a pattern takes the set of places in the text
where it may begin, and gives those where it may end. A set is an int, with one bit for each place.
"""

import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import groupby

_ESCAPE = r"\\(?:[pPu]\{[\w=]{1,40}\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)"
_TOKEN = re.compile(
    rf"\((?:\?(?:<?[=!]|P?<\w+>|.))?|\[(?:\\.|[^\]\\])*+\]?|(?:[*+?]|\{{\d+,?\d*\}})\??|{_ESCAPE}|.",
    re.DOTALL,
)
_CLASS = r"\\(?:[dDsSwW]|[pP]\{[\w=]{1,40}\})"
# In JavaScript a hyphen beside a class, as in [\w-.], makes no range. Other escapes stay whole.
_PLAIN_HYPHEN = re.compile(rf"({_CLASS})-|-(?={_CLASS})|(\\.)", re.DOTALL)
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}
_SPACES = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_WHOLE = {".": r"[^\n\r\u2028\u2029]", r"\S": f"[^{_SPACES}]", "[^]": r"[\d\D]", "[]": r"[^\d\D]"}


class Text:
    def __init__(self, text: str, spend: Callable[[int], None]) -> None:
        self._text, self._spend, self.size = text, spend, len(text)
        self._masks: dict[re.Pattern[str], int] = {}
        self.everywhere = (2 << self.size) - 1

    def step(self) -> None:
        self._spend(1 + self.size // 4000)

    def before(self, character: re.Pattern[str]) -> int:
        """The places that such a character follows."""
        if character not in self._masks:
            present = set(self._text)
            self._spend(len(present) // 10 + self.size // 1000)
            bits = {ord(each): "1" if character.match(each) else "0" for each in present}
            self._masks[character] = int(self._text.translate(bits)[::-1] or "0", 2)
        return self._masks[character]


Part = Callable[[Text, int], int]


def weight(pattern: str) -> int:
    """The work of reading it. `re` compiles a range by going through its characters."""
    return len(pattern) + 2000 * len(re.findall(r"\\[pP]|-(?:\\[uU]|[^\0-\xff])", pattern))


def found(pattern: str, text: str, spend: Callable[[int], None]) -> bool | None:
    """Whether it matches anywhere, or None if it cannot be read. `spend` raises to end the work."""
    whole, subject = _compiled(pattern), Text(text, spend)
    return bool(whole(subject, subject.everywhere)) if whole else None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Part | None:
    if re.search(r"\\u[dD][89abAB]", pattern):  # It counts in UTF-16's halves, and we do not.
        return None
    tokens = iter([*_TOKEN.findall(pattern.removeprefix("(?i)")), ")"])
    try:
        whole = _group(tokens, re.ASCII | re.IGNORECASE * pattern.startswith("(?i)"))
    except (ValueError, OverflowError, re.error):
        return None
    return None if next(tokens, None) else whole  # What is left follows a ')' that closes nothing.


def _group(tokens: Iterator[str], flags: int) -> Part:
    options: list[list[Part]] = [[]]
    for token in tokens:
        parts = options[-1]
        if token == ")":
            return partial(_either, options)
        if token == "|":
            options.append([])
        elif token[0] in _COUNTS or (token[0] == "{" and len(token) > 1):
            if not parts:
                raise ValueError(f"nothing comes before '{token}'")
            least, comma, most = _COUNTS.get(token[0], token.strip("{}?")).partition(",")
            more = int(most) - int(least) if most else None if comma else 0
            parts.append(partial(_repeated, parts.pop(), int(least), more))
        else:
            parts.append(_part(token, tokens, flags))
    raise ValueError("a '(' is not closed")


def _part(token: str, tokens: Iterator[str], flags: int) -> Part:
    if token in ("(?=", "(?!", "(?<=", "(?<!"):
        return partial(_behind if "<" in token else _ahead, _group(tokens, flags), "=" in token)
    if token in ("(", "(?:") or re.fullmatch(r"\(\?P?<\w+>", token):
        return _group(tokens, flags)
    if token[0] == "(" or re.fullmatch(r"\\[1-9k]", token):
        raise ValueError("references to groups, and flags but a leading (?i), are not supported")
    if token in ("^", r"\A"):
        return lambda _, places: places & 1
    if token in ("$", r"\Z", r"\z"):
        return lambda text, places: places & 1 << text.size
    if token in (r"\b", r"\B"):
        return partial(_edge, token == r"\b")
    return _Character(token, flags)


class _Character:
    def __init__(self, token: str, flags: int) -> None:
        spelled = _PLAIN_HYPHEN.sub(lambda found: found[2] or rf"{found[1] or ''}\-", token)
        spelled = re.sub(_ESCAPE, _respelled, spelled)
        if token[0] == "\\":
            spelled = f"[{spelled}]"
        with warnings.catch_warnings(action="ignore"):  # Of what `[[` may mean one day.
            self.judge = re.compile(_WHOLE.get(token, spelled), flags)

    def __call__(self, text: Text, places: int) -> int:
        return (places & text.before(self.judge)) << 1


def _respelled(escape: re.Match[str]) -> str:
    """As Python has it between brackets."""
    letter, name = escape[0][1], escape[0][3:-1]
    if escape[0].endswith("}") and name:
        return f"\\U{int(name, 16):08x}" if letter == "u" else _category(name, letter == "p")
    return _SPACES if letter == "s" else escape[0]


@cache
def _category(name: str, wanted: bool) -> str:
    runs = _categories()
    if not any(name in (kind, kind[0]) for kind, _, _ in runs):
        raise ValueError(f"of Unicode's properties only the short categories are known, not {name}")
    chosen = (span for kind, *span in runs if kind.startswith(name) == wanted)
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in chosen)


@cache
def _categories() -> list[tuple[str, int, int]]:
    runs, first = [], 0
    for kind, run in groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        size = len(list(run))
        runs.append((kind, first, first + size - 1))
        first += size
    return runs


def _either(options: list[list[Part]], text: Text, places: int) -> int:
    ends = 0
    for parts in options:
        text.step()
        reached = places
        for part in parts:
            text.step()
            if not (reached := part(text, reached)):
                break
        ends |= reached
    return ends


def _repeated(part: Part, least: int, more: int | None, text: Text, places: int) -> int:
    for _ in range(least):
        text.step()
        if not (places := part(text, places)):
            return 0
    if more is None and isinstance(part, _Character):
        # Adding carries each place to the end of its run of such characters.
        runs = text.before(part.judge)
        return places | ((places & runs) + runs) ^ runs
    new = places
    for _ in range(text.size if more is None else more):
        text.step()
        if not (new := part(text, new) & ~places):
            break
        places |= new
    return places


def _ahead(part: Part, wanted: bool, text: Text, places: int) -> int:
    kept = 0
    while place := places & -places:
        places ^= place
        kept |= place * (bool(part(text, place)) == wanted)
    return kept


def _behind(part: Part, wanted: bool, text: Text, places: int) -> int:
    ends = part(text, text.everywhere)
    return places & (ends if wanted else ~ends)


def _edge(wanted: bool, text: Text, places: int) -> int:
    words = text.before(re.compile(r"\w", re.ASCII))
    edges = words ^ words << 1
    return places & (edges if wanted else ~edges)
