"""Lines of stdio split alike however they are cut, and JSON that is taken can be written again."""

import json

from llamphouse.wire import strict_json
from llamphouse.wire.lines import Lines
from tests.fuzz.harness import fuzz, however_cut


def lines(pieces):
    splitter = Lines()
    return [line for piece in (*pieces, b"\n") for line in splitter.feed(piece)]


def check(data):
    found = however_cut(lines, data)
    assert found == [line for line in data.split(b"\n") if line.strip()]
    for line in found:
        try:
            value = strict_json.decode(line)
        except ValueError:
            continue
        written = strict_json.encode(value)
        assert b"\n" not in written
        assert json.loads(written) == value or b"\\ud" in line.lower()


if __name__ == "__main__":
    seed = b'{"id":"1","op":"ask","text":"\\ud83d\\ude00","meta":[1.5e3,null]}\r\n \n[[1]]'
    fuzz(check, [seed], (b"\n", b"[" * 201, b"]" * 201, b"NaN", b"e999", b"\xef\xbb\xbf"))
