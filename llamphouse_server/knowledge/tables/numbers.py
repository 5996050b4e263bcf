"""Numbers as people write them. A cell has a reading for each decimal mark that fits it."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_UNIT = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪%]|(?:USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN"
    r"|CZK|HUF|ZAR)|kr\.?|zł|Kč|Fr\.)"
)
_FRAME = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_UNIT})? ?(?P<inner>[-(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)"
    r"(?P<power>[eE][-+][0-9]{1,3}|(?<=[.,][0-9])[eE][0-9])?"
    rf"(?P<minus>-)? ?(?P<shut>\))? ?(?P<after>{_UNIT})?(?P<close>\))?"
)
_PLAIN = str.maketrans("\u2019\u2212\u2013", "'--")
# In threes, or in India's twos before the last three.
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}([{other}' ])(?:[0-9]{{3}}\2)*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?!,))(?:[{mark}]([0-9]+))?"
    )
    for mark, other in (".,", ",.")
}
# Postcodes, telephone numbers, and whatever a database's integer cannot hold.
_CODE = re.compile(r"0[0-9][0-9 ]*|\+[0-9 ]{10,}|[0-9]{19,}")


class Number(NamedTuple):
    by_mark: dict[str, int | float]
    unit: str = ""


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


@lru_cache(maxsize=2**16)
def read(text: str) -> Number | None:
    if not text.isascii():  # A power such as 10² must not become 102.
        text = "".join(map(_narrow, text[:61])).translate(_PLAIN)
    if len(text) > 60 or not (found := _FRAME.fullmatch(text)):
        return None
    brackets = found["open"] or found["inner"] == "("
    if bool(brackets) != bool(found["shut"] or found["close"]):
        return None
    is_negative = brackets or "-" in (found["sign"], found["inner"], found["minus"])
    unit, by_mark = found["before"] or found["after"] or "", dict[str, int | float]()
    for mark, pattern in _DIGITS.items():
        parts = pattern.fullmatch(found["digits"])
        if not parts or (mark == "," and "," in parts[1]):
            continue
        whole = "-" * bool(is_negative) + (re.sub("[^0-9]", "", parts[1]) or "0")
        power = int((found["power"] or "e0")[1:]) - 2 * (unit == "%")
        is_whole = not (parts[3] or power) and len(whole) < 19
        value = int(whole) if is_whole else float(f"{whole}.{parts[3] or 0}e{power}")
        if math.isfinite(value):
            by_mark[mark] = value
    if found["before"] in ("$", "£", "¥") and "." in by_mark and "," in found["digits"]:
        by_mark.pop(",", None)  # Nobody writes $1,234 for about a dollar.
    return Number(by_mark, unit) if by_mark else None


def _narrow(character: str) -> str:
    is_wide = unicodedata.east_asian_width(character) == "F" or character.isspace()
    return unicodedata.normalize("NFKC", character) if is_wide else character
