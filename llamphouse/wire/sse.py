"""Server-sent events, with no I/O."""

MAX_EVENT = 64 * 1024 * 1024
HEARTBEAT = b":\n\n"
_BOM = b"\xef\xbb\xbf"


class Decoder:
    """Bytes in, each event's data out. Names, ids and events with no data are passed over."""

    __slots__ = ("_after_cr", "_at_start", "_data", "_line", "_size")

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._size = 0
        self._at_start = True
        self._after_cr = False

    def feed(self, data: bytes) -> list[bytes]:
        """The events that these bytes complete. Raises ValueError for one over MAX_EVENT."""
        events = []
        parts, size = self._data, self._size
        for line in self.split_lines(data):
            if not line:
                if size > MAX_EVENT:
                    break
                if event := b"\n".join(parts):
                    events.append(event)
                parts, size = [], 0
            elif line.startswith(b"data:") or line == b"data":
                parts.append(line[6:] if line[5:6] == b" " else line[5:])
                size += len(line)
        self._data, self._size = parts, size
        if size + len(self._line) > MAX_EVENT:
            raise ValueError("An event in the stream is over the limit of 64 MiB.")
        return events

    def finish(self) -> list[bytes]:
        """At the end of the stream: a last event that lacks its blank line. It may be cut short."""
        return self.feed(b"\n\n")

    def split_lines(self, data: bytes) -> list[bytes]:
        """For a subclass to override, if it wants the fields that `feed` passes over."""
        if not data:
            return []
        # Unlike those of str, the lines of bytes end only at LF, CR and CRLF.
        lines = data.splitlines()
        unfinished = b"" if data[-1] in b"\r\n" else lines.pop()
        if self._after_cr and data.startswith(b"\n"):
            del lines[0]
        self._after_cr = data.endswith(b"\r")
        if lines and (self._line or self._at_start):
            first = b"".join((self._line, lines[0]))
            lines[0] = first.removeprefix(_BOM) if self._at_start else first
            self._line.clear()
            self._at_start = False
        self._line += unfinished
        return lines


def frame(data: bytes, event: str | None = None, id: int | None = None) -> bytes:
    if b"\n" in data or b"\r" in data:
        data = b"\ndata: ".join((data + b".").splitlines())[
            :-1
        ]  # The dot keeps an empty last line.
    framed = b"data: %b\n\n" % data
    if event is not None:
        if "\n" in event or "\r" in event:
            raise ValueError("An event's name cannot hold a line break.")
        framed = b"event: %b\n%b" % (event.encode(), framed)
    return framed if id is None else b"id: %d\n%b" % (id, framed)
