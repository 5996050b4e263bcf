"""Events read as the standard says however they are cut, and any data survives a round trip."""

import re

from llamphouse.wire import sse
from tests.fuzz.harness import fuzz, however_cut

BOM = b"\xef\xbb\xbf"


def events(pieces):
    decoder = sse.Decoder()
    return [event for piece in pieces for event in decoder.feed(piece)] + decoder.finish()


def by_the_standard(data):
    parts = []
    for line in re.split(rb"\r\n|\r|\n", data.removeprefix(BOM) + b"\n\n"):
        name, _, value = line.partition(b":")
        if name == b"data":
            parts.append(value.removeprefix(b" "))
        elif not line:
            yield b"\n".join(parts)
            parts = []


def check(data):
    assert however_cut(events, data) == list(filter(None, by_the_standard(data)))
    assert events([sse.frame(data, "name", 1)]) == [re.sub(rb"\r\n?", b"\n", data)] * bool(data)


if __name__ == "__main__":
    seed = BOM + b"data: a\r\ndata\r\n\r\n:\rid: 1\ndata:b\n\n"
    fuzz(check, [seed], (BOM, b"data:", b"\r", b"\n", b" ", b"\x0b"))
