"""A run's public feed.

A child run's event stands in its parent's feed as the kind `child`. Its data has the event's own
`kind` and `data`; the `agent`, `run` and `seq` of its origin; `speaks`, if its text is the answer
(after a handover); `own`, if the child is only the agent's model loop; and `via`, the direct child
that it came through, and its number there.
"""

from collections.abc import Iterable, Iterator
from typing import Any

# Number, kind and data. A plain tuple, since a burst of text makes thousands.
Event = tuple[int, str, Any]


def message_id(run: str, seq: int) -> str:
    """A message is named for its first `delta`, or else its `assistant` event.

    So a reader knows the id before the message is stored.
    """
    return f"msg_{run.removeprefix('run_')}{seq:x}"


def unfinished_text(events: Iterable[Event]) -> tuple[int, str]:
    """The text that was being written when these events ended, and its first number."""
    pieces: list[str] = []
    began = 0
    for seq, kind, data in events:
        if kind == "delta":
            began = began if pieces else seq
            pieces.append(data)
        elif kind in ("assistant", "reset"):
            pieces.clear()
    return began, "".join(pieces)


def spoken(run: str, events: Iterable[Event]) -> Iterator[tuple[str, int, str, Any]]:
    """For protocols that know one speaker: the run, number, kind and data of each event.

    A child that speaks for the run counts as the run, under its own id and numbers. Of other
    children only the approvals remain.
    """
    for seq, kind, data in events:
        if kind != "child":
            yield run, seq, kind, data
        elif data["speaks"] or data["kind"] == "approval":
            yield data["run"], data["seq"], data["kind"], data["data"]
