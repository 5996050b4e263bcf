"""A sequence is refused with Invalid, or can be held against any turn."""

from llamphouse_server.domain.endings import Move, is_done, read_endings
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.fields import Fields
from tests.fuzz.harness import fuzz

TURN = [Move("U", "hi"), Move("T", "", ("stock",)), Move("A", "3"), Move("L", "DONE")]


def check(data):
    given = {"done_sequences": data.decode(errors="surrogateescape").split("\n")}
    try:
        sequences = read_endings(Fields(given, "the agent"))["sequences"]
    except Invalid as refusal:
        assert "done_sequences" in str(refusal)
        return
    assert not is_done(sequences, [])
    # What came before the latest moves can complete a sequence, but never spoil one.
    assert is_done(sequences, TURN) >= is_done(sequences, TURN[2:])


if __name__ == "__main__":
    words = (b",", b"C[", b"T[", b"]", b"(?", b"(?i)", b"(?<=", b")", b"{9", b"}", b"\\N{", b"\\1")
    fuzz(check, [b"T[stock], A, L\nuser,TOOL", b"C[^(do|x)+ne\\b]"], words)
