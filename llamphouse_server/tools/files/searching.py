"""`grep`, as a program: a regular expression can take for ever, and only a process can be ended."""

import json
import re
import sys
from collections.abc import Iterator

from llamphouse_server.tools.files import text
from llamphouse_server.tools.files.confined import Refused, Root, explained
from llamphouse_server.tools.files.globs import at_any_depth

ROOM = 24_000  # Characters of a result.
# Entered only when a search starts in one, or its pattern names it.
BULK = frozenset(("node_modules", ".venv", "__pycache__"))
LONGEST_LINE = 2**22
AROUND_A_MATCH = 150


def main() -> None:
    job, size = json.load(sys.stdin), 0
    try:
        with explained(job["search"]["path"]):
            for line in _matches(Root(*job["root"]), **job["search"]):
                if (size := size + len(line) + 1) > ROOM:
                    print("[There are more matches: narrow the search.]")
                    break
                print(line.encode(errors="replace").decode(), flush=True)
    except Refused as refusal:
        print(refusal)
        sys.exit(1)


def _matches(root: Root, pattern: str, path: str, glob: str, ignore_case: bool) -> Iterator[str]:
    try:
        search = re.compile(pattern, re.IGNORECASE if ignore_case else 0).search
    except (re.error, OverflowError, RecursionError) as error:
        raise Refused(f"the pattern is not a valid regular expression: {error}") from None
    start, wanted = root.entry(root.resolved(path)), at_any_depth(glob)
    below = (
        entry
        for entry in root.walk(start.parts, skip=BULK - set(glob.split("/")))
        if entry.kind == "file" and wanted.matches(entry.parts[len(start.parts) :])
    )
    for entry in below if start.kind == "folder" else [start]:
        try:
            with root.open(entry.parts) as file:
                encoding = text.encoding_of(file.read(8192))
                lines = text.lines(file, encoding, LONGEST_LINE) if encoding else ()
                for number, line in enumerate(lines, 1):
                    if found := search(line):
                        begin = max(found.start() - AROUND_A_MATCH, 0)
                        end = found.start() + AROUND_A_MATCH
                        excerpt = "…" * bool(begin) + line[begin:end] + "…" * (end < len(line))
                        yield f"{entry.path}:{number}:{excerpt}"
        except (OSError, Refused):
            if entry is start:
                raise
            yield f"[{entry.path} could not be read.]"
