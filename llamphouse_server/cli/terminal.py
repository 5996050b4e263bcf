"""Output that is safe to show, whoever wrote the text."""

import io
import json
import re
import sys

# Control characters other than tab and newline, and the marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class _Guarded(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(_CONTROLS.sub(lambda found: _escaped(found[0]), text.replace("\r\n", "\n")))
        return len(text)


def guard_output() -> None:
    """Guard the streams themselves, so that a tool's prints and tracebacks are covered too."""
    sys.stdout, sys.stderr = (
        _Guarded(
            io.BufferedWriter(io.FileIO(stream.fileno(), "w", closefd=False)),
            stream.encoding,
            "backslashreplace",
            line_buffering=True,
        )
        for stream in (sys.stdout, sys.stderr)
    )


def exactly(value: object) -> str:
    """One line of JSON in which no character is invisible."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else _escaped(c) for c in text)


def _escaped(character: str) -> str:
    return json.dumps(character)[1:-1]
