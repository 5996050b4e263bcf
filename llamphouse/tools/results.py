"""Any Python value as strict JSON values."""

import sys
from collections import UserString
from collections.abc import Collection, Iterator, Set
from enum import Enum
from itertools import islice
from typing import Any

from llamphouse.wire import strict_json

# Bytes travel as their UTF-8 text if they have one, and otherwise in base64 after this.
BINARY_PREFIX = "base64:"
# A result travels inside messages and events, which need some of the depth for themselves.
MAX_DEPTH = strict_json.MAX_DEPTH - 20
MAX_ITEMS = 1_000_000
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_MAX_INTEGER_BITS = 14_000  # Python refuses to write or read more than 4,300 digits.


class Done:
    """Return this from a tool to end the run, with `value` as its answer and its `output`."""

    def __init__(self, value: object = None) -> None:
        self.value = value


class NotJson(ValueError):
    """A value cannot be written as JSON, however it is spelled."""


def to_json(value: object) -> Any:
    """Raises NotJson for a value that contains itself, is too deep or has no end."""
    try:
        return _convert(value, set())
    except RecursionError:
        raise NotJson("the value is nested too deeply") from None


def _convert(value: Any, parents: set[int]) -> Any:
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, Enum):
        return _convert(value.value, parents)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        if value.bit_length() > _MAX_INTEGER_BITS:
            raise NotJson("an integer has more than 4,200 digits")
        return int(value)
    if isinstance(value, float):
        return float(value) if value - value == 0 else _NOT_FINITE[repr(float(value))]
    if id(value) in parents:
        raise NotJson(f"a {type(value).__name__} contains itself")
    if len(parents) >= MAX_DEPTH:
        raise NotJson(f"the value is nested deeper than the limit of {MAX_DEPTH} levels")
    parents.add(id(value))
    plain = value if type(value) in (dict, list) else _simplified(value)
    converted: Any
    if type(plain) is dict:
        converted = {_key(key): _convert(item, parents) for key, item in plain.items()}
        if len(converted) < len(plain):
            raise NotJson("two keys of a mapping are the same once written as text")
    elif type(plain) is list:
        converted = [_convert(item, parents) for item in plain]
    else:
        converted = _convert(plain, parents)
    parents.remove(id(value))
    return converted


def _key(key: object) -> str:
    plain = key if type(key) is str else to_json(key)
    return plain if isinstance(plain, str) else strict_json.encode(plain).decode()


def _simplified(value: Any) -> Any:
    """One step towards JSON. Methods are sought on the class, since proxies claim to have all."""
    cls = type(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _bytes_text(bytes(value))
    if hasattr(cls, "model_dump"):
        try:
            return value.model_dump(mode="json", by_alias=True)
        except ValueError:  # It holds something that Pydantic cannot write, such as binary data.
            return value.model_dump(by_alias=True)
    if hasattr(cls, "__dataclass_fields__"):
        fields = sys.modules["dataclasses"].fields(value)
        return {f.name: getattr(value, f.name) for f in fields if hasattr(value, f.name)}
    if hasattr(cls, "_asdict"):
        return dict(value._asdict())
    if hasattr(cls, "isoformat"):
        return value.isoformat()
    if isinstance(value, getattr(sys.modules.get("datetime"), "timedelta", ())):
        return _duration_text(value)
    if hasattr(cls, "tolist"):
        return value.tolist()
    if hasattr(cls, "keys") and hasattr(cls, "__getitem__"):  # Mappings, and database rows.
        return dict(value)
    if isinstance(value, Collection | Iterator) and not isinstance(value, UserString):
        return _listed(value)
    return str(value)


def _listed(values: Any) -> list[Any]:
    items = list(islice(values, MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS:
        raise NotJson(f"a {type(values).__name__} has more than {MAX_ITEMS:,} items")
    if isinstance(values, Set) and not hasattr(values, "mapping"):
        # The same set should read the same in every process. A dict's views have their order.
        comparable = all(type(item) in (int, float) for item in items)
        items.sort(key=None if comparable else str)
    return items


def _bytes_text(raw: bytes) -> str:
    text = raw.decode(errors="replace")
    if text.encode() == raw and "\0" not in text and not text.startswith(BINARY_PREFIX):
        return text
    from binascii import b2a_base64

    return BINARY_PREFIX + b2a_base64(raw, newline=False).decode()


def _duration_text(span: Any) -> str:
    length = abs(span)
    minutes, whole_seconds = divmod(length.seconds, 60)
    seconds = f"{whole_seconds}.{length.microseconds:06}".rstrip("0").rstrip(".")
    amounts = zip((*map(str, divmod(minutes, 60)), seconds), "HMS", strict=True)
    clock = "".join(amount + unit for amount, unit in amounts if amount != "0")
    text = (f"{length.days}D" if length.days else "") + (f"T{clock}" if clock else "")
    return f"{'-' if span.days < 0 else ''}P{text or 'T0S'}"
