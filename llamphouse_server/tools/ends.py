"""A process's output, in bounded memory."""

import asyncio

KEPT_BYTES = 14_000  # Of each end of the output.


class Ends:
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._kept, self._dropped = bytearray(), 0

    async def fill(self, stream: asyncio.StreamReader) -> None:
        while piece := await stream.read(2**18):
            self._kept += piece
            self._dropped += max(len(self._kept) - 2 * KEPT_BYTES, 0)
            del self._kept[KEPT_BYTES:-KEPT_BYTES]

    @property
    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes are left out.]\n" if self._dropped else ""
        whole = self._kept[:KEPT_BYTES] + gap.encode() + self._kept[KEPT_BYTES:]
        return whole.decode(errors="replace")
