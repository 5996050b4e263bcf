"""Holding an answer's citations against what its model was really shown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from llamphouse_server.domain.messages import Message
from llamphouse_server.store.interface import load

# The one failure that shows passages.
INSTEAD = "read takes only kb:// addresses. For the question, knowledge_search finds:"

_CITATION = re.compile(
    r"【(?P<file>file-[0-9a-f]{16})"
    r"|(?P<address>kb://[^\s:#()<>\[\]\\]+)"
    r"(?::(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?|#(?P<unit>page|part)=(?P<number>\d{1,9}))?"
)
_CLOSING = ".,;!?'\"`*_|。、」』】”"  # What a sentence, or Markdown, may put after an address.


class _Cited(NamedTuple):
    written: str
    document: str
    unit: str | None  # None for the whole document.
    first: int
    last: int

    def rests_on(self, shown: "_Cited") -> bool:
        overlaps = self.unit == shown.unit and self.first <= shown.last and shown.first <= self.last
        return self.document == shown.document and (overlaps or not (self.unit and shown.unit))


def warning_for(answer: str, prompt: str, log: Sequence[Message]) -> str | None:
    """It names each citation that rests on nothing, as the answer writes it."""
    if not (unfounded := list(dict.fromkeys(_cited_in(answer)))):
        return None
    for shown in _shown(prompt, log):
        if not (unfounded := [cited for cited in unfounded if not cited.rests_on(shown)]):
            return None
    names = ", ".join(cited.written for cited in unfounded)
    return f"the answer cites {names}, which no search gave the model"


def _shown(prompt: str, log: Sequence[Message]) -> Iterator[_Cited]:
    """The newest first. Earlier answers count, as a client may send them without their searches."""
    answered = set()
    for message in reversed(log):
        if message.role == "tool" and not message.failed:
            answered.add(message.call_id)
        if message.role != "user" and (not message.failed or INSTEAD in message.text):
            doubted = (message.extra or {}).get("warning", "")
            yield from (each for each in _cited_in(message.text) if each.written not in doubted)
        for call in message.calls:
            if call.name == "read" and call.id in answered:  # It may have read on from there.
                opened = _cited_in(str(load(call.arguments).get("path")))
                yield from (each._replace(unit=None) for each in opened)
    yield from _cited_in(prompt)


def _cited_in(text: str) -> Iterator[_Cited]:
    for found in _CITATION.finditer(text):
        unit = found["unit"] or (found["first"] and "line")
        written = found["file"] or (found[0] if unit else found[0].rstrip(_CLOSING))
        document = found["file"] or unquote(found["address"].rstrip(_CLOSING))
        first = int(found["first"] or found["number"] or 0)
        yield _Cited(written, document, unit, first, int(found["last"] or first))
