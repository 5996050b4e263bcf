"""JSON that every database, provider and browser accepts: UTF-8, finite numbers, bounded depth."""

import json
from typing import Any

Json = dict[str, Any]

MAX_DEPTH = 200


def finite(literal: str) -> float:
    number = float(literal)
    if number - number:  # Only infinities and NaN differ from themselves by anything.
        raise ValueError(f"{literal} is not a finite number")
    return number


# What JSONEncoder.encode builds anew for each value, at several times the cost of a small one.
_pieces = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    markers=None,
    default=json.JSONEncoder().default,
    encoder=json.encoder.encode_basestring,
    indent=None,
    key_separator=":",
    item_separator=",",
    sort_keys=False,
    skipkeys=False,
    allow_nan=False,
)
_decoder = json.JSONDecoder(parse_float=finite, parse_constant=finite)


def encode(value: object) -> bytes:
    """A lone surrogate, which UTF-8 cannot hold, becomes `?`."""
    return "".join(_pieces(value, 0)).encode(errors="replace")


def decode(source: bytes | str, max_depth: int = MAX_DEPTH) -> Any:
    """Parse JSON from outside. Raises ValueError, with the cause."""
    text = (source if isinstance(source, str) else source.decode()).strip("\ufeff \t\r\n")
    try:
        value, end = _decoder.raw_decode(text)
    except RecursionError:
        too_deep = True
    else:
        if end < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
        # Each level takes two brackets, so most texts are too short to need counting.
        may_be = end > 2 * max_depth and text.count("{") + text.count("[") > max_depth
        too_deep = may_be and _deeper(value, max_depth)
    if too_deep:
        raise ValueError(f"it is nested deeper than the limit of {max_depth} levels")
    return value


def _deeper(value: object, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return False
    return any(isinstance(item, dict | list) for item in level)
