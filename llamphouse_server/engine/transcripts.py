"""Threads as models see them, kept in memory so that a long one is read and encoded once."""

from collections import OrderedDict
from collections.abc import Sequence

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import history
from llamphouse_server.store import messages
from llamphouse_server.store.interface import Database

KEPT_THREADS = 1024
KEPT_BYTES = 32 * 2**20


class Transcript:
    __slots__ = ("messages", "size", "tail", "tokens", "version")

    def __init__(self, version: int, tail: int) -> None:
        self.version, self.tail = version, tail
        self.messages: list[Message] = []
        self.size = 0
        self.tokens = 0  # As the provider last counted them.


class Transcripts:
    def __init__(self, database: Database, longest_result: int) -> None:
        self._database, self._longest_result = database, longest_result
        self._kept: OrderedDict[str, Transcript] = OrderedDict()
        self._size = 0

    async def of(self, thread: Thread) -> Transcript:
        """Up to date with `thread`, whoever has written to it."""
        while True:
            kept = self._kept.get(thread.id)
            if kept and kept.version == thread.version and kept.tail >= thread.tail:
                return kept
            known = kept if kept and kept.version == thread.version else None
            start = known.tail if known else thread.floor
            new = await self._database.read(lambda tx: messages.after(tx, thread, start))  # noqa: B023
            if known and known.tail != start:
                continue
            if not known:
                known, new = Transcript(thread.version, start), history.since_summary(new)
            self._extend(thread, known, new, thread.tail)
            return known

    def note(self, thread: Thread, new: Sequence[Message]) -> None:
        """Take in what this process has just stored, if it follows on from what is kept."""
        kept = self._kept.get(thread.id) or Transcript(0, 0)
        if kept.version == thread.version and kept.tail + 1 == new[0].position:
            self._extend(thread, kept, new, new[-1].position)

    def forget(self, thread: Thread) -> None:
        if kept := self._kept.pop(thread.id, None):
            self._size -= kept.size

    def _extend(
        self, thread: Thread, transcript: Transcript, new: Sequence[Message], tail: int
    ) -> None:
        self.forget(thread)
        new = [history.with_result_cut(message, self._longest_result) for message in new]
        transcript.messages += new
        transcript.size += sum(map(history.weight, new))
        transcript.tail = tail
        self._kept[thread.id] = transcript
        self._size += transcript.size
        while len(self._kept) > KEPT_THREADS or (self._size > KEPT_BYTES and len(self._kept) > 1):
            self._size -= self._kept.popitem(last=False)[1].size
