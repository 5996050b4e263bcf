"""JSON Schema's formats for strings. One that is not listed here is only a remark."""

import re
from collections.abc import Callable
from datetime import date, time
from ipaddress import IPv4Address, IPv6Address


def _matching(expression: str) -> Callable[[str], object]:
    return lambda text: re.fullmatch(expression, text, re.ASCII)


def _date(text: str) -> object:
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text)


def _time(text: str) -> object:
    """The offset may be left out, as Python's types have this format with or without one."""
    found = re.fullmatch(r"(\d\d:\d\d):([0-5]\d|60)(?:\.\d+)?([Zz]|[+-]\d\d:[0-5]\d)?", text)
    return found and time.fromisoformat(found[1] + (found[3] or "").upper())


def _date_time(text: str) -> object:
    return text[10:11] in ("T", "t") and _date(text[:10]) and _time(text[11:])


_LABEL = r"(?!-)[A-Za-z\d-]{1,63}+(?<!-)"
_HOST = rf"(?=.{{1,253}}\Z){_LABEL}(?:\.{_LABEL})*+"
_WORD = r"[\w!#$%&'*+/=?^`{|}~-]++"
_URI = r"(?:[\w.~:/?#\[\]@!$&'()*+,;=-]|%[\da-fA-F]{2})*+"
_DAYS, _HOURS = r"(\d++Y)?(\d++M)?(\d++W)?(\d++D)?", r"(\d++H)?(\d++M)?(\d++(\.\d++)?S)?"

# Each with an example, for whoever has to correct the value.
FORMATS: dict[str, tuple[Callable[[str], object], str]] = {
    "date": (_date, "2030-01-31"),
    "time": (_time, "14:30:00Z"),
    "date-time": (_date_time, "2030-01-31T14:30:00Z"),
    "duration": (_matching(rf"-?P(?=.){_DAYS}(T(?=.){_HOURS})?"), "P1DT2H"),
    "email": (_matching(rf'({_WORD}(\.{_WORD})*+|"[ !#-~]*+")@{_HOST}'), "name@example.com"),
    "hostname": (_matching(rf"{_HOST}\.?"), "example.com"),
    "ipv4": (IPv4Address, "192.0.2.1"),
    "ipv6": (IPv6Address, "2001:db8::1"),
    "uri": (_matching(rf"[A-Za-z][A-Za-z\d+.-]*+:{_URI}"), "https://example.com/a%20b"),
    "uri-reference": (_matching(_URI), "../a%20b"),
    "uuid": (
        _matching(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"),
        "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b",
    ),
}


def misfit(format: str, text: str) -> str | None:
    """Completes "it must …"."""
    if format not in FORMATS:
        return None
    fits, example = FORMATS[format]
    try:
        if fits(text):
            return None
    except ValueError:
        pass
    return f"have the format '{format}', such as {example}"
