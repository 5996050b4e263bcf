"""A run's public feed."""

from collections.abc import Iterable
from typing import Any

# Number, kind and data. A plain tuple, since a burst of text makes thousands.
Event = tuple[int, str, Any]


def unfinished_text(events: Iterable[Event]) -> str:
    """The text that was being written when these events ended."""
    pieces: list[str] = []
    for _, kind, data in events:
        if kind == "delta":
            pieces.append(data)
        elif kind in ("assistant", "reset"):
            pieces.clear()
    return "".join(pieces)
