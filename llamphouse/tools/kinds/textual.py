"""Types that JSON holds as strings. They are known by name, so that none has to be imported."""

import re
from collections.abc import Callable
from typing import Any

from llamphouse.tools.forms import RESPELLED, Form, Reading, expected
from llamphouse.tools.results import BINARY_PREFIX
from llamphouse.wire.strict_json import Json

_DECIMAL = r"^[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$"
# Years and months are left out: they have no fixed length.
_DURATION = r"(-?)P(?=.)(?:#W)?(?:#D)?(?:T(?=.)(?:#H)?(?:#M)?(?:#S)?)?".replace(
    "#", r"([0-9]+(?:\.[0-9]+)?)"
)


def _iso(cls: Any, text: str) -> Any:
    return cls.fromisoformat(text.upper())


def _duration(cls: Any, text: str) -> Any:
    match = re.fullmatch(_DURATION, text.upper())
    if not match:
        raise ValueError(text)
    sign, *amounts = match.groups("0")
    units = ("weeks", "days", "hours", "minutes", "seconds")
    length = cls(**dict(zip(units, map(float, amounts), strict=True)))
    return -length if sign else length


def _decimal(cls: Any, text: str) -> Any:
    if not re.fullmatch(_DECIMAL, text):
        raise ValueError(text)
    return cls(text)


def _bytes(cls: Any, text: str) -> Any:
    if not text.startswith(BINARY_PREFIX):
        return cls(text.encode())
    from binascii import a2b_base64

    return cls(a2b_base64(text.removeprefix(BINARY_PREFIX), strict_mode=True))


def _plain(cls: Any, text: str) -> Any:
    if not text:  # An empty path would quietly mean the current folder.
        raise ValueError(text)
    return cls(text)


_BYTES = f'text, or "{BINARY_PREFIX}" followed by binary data in base64'
_SPAN = "an ISO 8601 duration with no years or months, such as P1DT2H30M"

# Each class's schema keywords, what to tell the model, and its parser.
_KINDS: dict[str, tuple[Json, str, Callable[[Any, str], Any]]] = {
    "builtins.bytes": ({"description": _BYTES}, _BYTES, _bytes),
    "builtins.bytearray": ({"description": _BYTES}, _BYTES, _bytes),
    "datetime.date": ({"format": "date"}, "a date such as 2026-01-31", _iso),
    "datetime.datetime": ({"format": "date-time"}, "a time such as 2026-01-31T09:30:00Z", _iso),
    "datetime.time": ({"format": "time"}, "a time of day such as 09:30:00", _iso),
    "datetime.timedelta": ({"format": "duration", "description": _SPAN}, _SPAN, _duration),
    "decimal.Decimal": ({"pattern": _DECIMAL}, 'a decimal number such as "12.50"', _decimal),
    "pathlib.PurePath": ({"minLength": 1}, "a path", _plain),
    "uuid.UUID": ({"format": "uuid"}, "a UUID", _plain),
}


def written_as_text(cls: type) -> Form | None:
    names = (f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in cls.__mro__)
    kind = next((_KINDS[name] for name in names if name in _KINDS), None)
    if kind is None:
        return None
    keywords, allowed, parse = kind

    def convert(value: Any, reading: Reading) -> Any:
        text = value
        if parse is _decimal and type(value) in (int, float):
            reading.cost += RESPELLED
            text = repr(value)
        if not isinstance(text, str):
            raise expected(allowed, value)
        try:
            return parse(cls, text)
        except (ValueError, OverflowError):
            raise expected(allowed, value) from None

    return Form({"type": "string", **keywords}, convert)
