"""A schema's pattern is matched, passed over, or given up within its allowance of work."""

from contextlib import suppress

from llamphouse_server.engine.schemas.schema_check import Uncheckable, misfits
from tests.fuzz.harness import fuzz


def check(data):
    pattern, _, text = data.decode(errors="replace").partition("\n")
    with suppress(Uncheckable):
        wrong = misfits({"type": "string", "pattern": pattern}, text)
        if pattern.isalnum():
            assert bool(wrong) == (pattern not in text)


if __name__ == "__main__":
    words = (b"(", b")", b"(?=", b"(?<!", b"[^", b"]", b"{2,", b"}", b"\\p{L}", b"\\u", b"|", b"*")
    fuzz(check, [b"^(a+)+[\\w-.]{2,3}$\naaab.", b"ab\ncab"], words)
