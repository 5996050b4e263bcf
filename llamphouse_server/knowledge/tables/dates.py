"""Dates as people write them. A cell has a reading, in ISO 8601, for each order that fits it."""

import datetime
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

ORDERS = ("dmy", "mdy", "ymd")

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_PART = r"([0-9]{1,4}|[^\W\d_]{3,10})(?:st|nd|rd|th|er)?"
_GAP = r"( de |[-/.,年月] ?|\., | )"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}{_GAP}{_PART}{_GAP}{_PART}[.日]?"
    r"(?:(?:t|,? +| at )([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})([.,][0-9]+)?)? ?([ap]\.?m\.?)?"
    r" ?(z|utc|[-+][0-9]{2}:?[0-9]{2})?)?"
)


@lru_cache(maxsize=2**16)
def read(text: str) -> dict[str, str] | None:
    """None if it does not look like a date, and empty if it does but no calendar has it."""
    found = len(text) < 60 and _DATE.fullmatch(unicodedata.normalize("NFKC", text).lower())
    if not found:
        return None
    first, gap, second, other_gap, third, *clock = found.groups()
    parts = [first, second, third]
    if not (orders := _orders(parts, gap + other_gap)):
        return None
    readings = {}
    for order in orders:
        with suppress(ValueError):
            readings[order] = _day(*(parts[order.index(part)] for part in "ymd")) + _time(*clock)
    # One whose spelling settles the order may stand beside those of any other.
    is_settled = len(orders) == 1 and orders[0] in readings
    return dict.fromkeys(ORDERS, readings[orders[0]]) if is_settled else readings


def from_serial(days: float) -> str:
    """A spreadsheet's count of days, as it shows where a date has lost its format."""
    return str(datetime.datetime(1899, 12, 30) + datetime.timedelta(seconds=round(days * 86400)))


def _orders(parts: list[str], gaps: str) -> tuple[str, ...]:
    sizes = [len(part) if part.isdigit() else 0 for part in parts]
    if words := [part for part in parts if not part.isdigit()]:
        if len(words) > 1 or not _month(words[0]) or sizes[2] == 0:
            return ()
        if sizes[0] == 4:
            return ("ymd",)
        return ("dmy" if sizes[0] else "mdy",) if sizes[2] in (2, 4) else ()
    if gaps.strip() in ("", ",,", ", ,") or sizes[1] > 2:
        return ()
    if sizes[0] == 4 and sizes[2] <= 2:
        return ("ymd",)
    if sizes[0] > 2 or sizes[2] not in (2, 4):
        return ()
    if "." in gaps:  # 1.2.10 is a version.
        return ("dmy",) if sizes[2] == 4 or sizes[:2] == [2, 2] else ()
    return ORDERS if sizes == [2, 2, 2] and "-" in gaps else ORDERS[:2]


def _month(word: str) -> int:
    bare = unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
    found = [number for number, names in enumerate(_MONTHS, 1) if f" {bare}" in f" {names}"]
    return found[0] if len(found) == 1 else 0


def _day(year: str, month: str, day: str) -> str:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    number = int(month) if month.isdigit() else _month(month)
    return datetime.date(century + int(year), number, int(day)).isoformat()


def _time(hour: str, minute: str, second: str, fraction: str, half: str, zone: str) -> str:
    if not hour:
        return ""
    hours = int(hour) % 12 + 12 * (half[0] == "p") if half else int(hour)
    clock = datetime.time(hours, int(minute), int(second or 0)).isoformat()
    fraction = (fraction or "").replace(",", ".").rstrip("0").rstrip(".")
    zone = "Z" if zone in ("z", "utc") else zone and f"{zone[:3]}:{zone[-2:]}"
    return f" {clock}{fraction}{zone or ''}"
