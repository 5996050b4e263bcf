"""A docstring's description and its parameters' notes, in Google, NumPy or Sphinx style."""

_PARAMETER_TITLES = {
    *("args", "arguments", "params", "parameters", "other parameters", "attributes"),
    *("keyword args", "keyword arguments"),
}
_TITLES = {*_PARAMETER_TITLES, "return", "returns", "yield", "yields"}
_PARAMETER_FIELDS = {"param", "parameter", "arg", "argument", "key", "keyword", "ivar", "var"}
_FIELDS = {*_PARAMETER_FIELDS, "type", "vartype", "return", "returns", "rtype", "yield", "yields"}


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The text less its sections on parameters and results, and each parameter's note."""
    lines = _dedented(docstring or "")
    kept: list[str] = []
    notes: dict[str, str] = {}
    at = 0
    while at < len(lines):
        line = lines[at].strip()
        title = line.lower()
        if title in _TITLES and _is_underlined(lines, at):
            end = next(
                (n for n in range(at + 2, len(lines)) if _is_underlined(lines, n)), len(lines)
            )
            if title in _PARAMETER_TITLES:
                for head, rest in _entries(lines[at + 2 : end]):
                    notes |= dict.fromkeys(_names(head.partition(":")[0]), rest)
        elif title.endswith(":") and title[:-1] in _TITLES:
            end = _block_end(lines, at)
            if end == at + 1:  # The entries are not indented, so they run to the next blank line.
                end = [*lines, ""].index("", at)
            if title[:-1] in _PARAMETER_TITLES:
                for head, rest in _entries(lines[at + 1 : end]):
                    names, note = _split_entry(head)
                    notes |= dict.fromkeys(_names(names), f"{note} {rest}".strip())
        elif line.startswith(":") and (words := line.split(":")[1].split()) and words[0] in _FIELDS:
            end = _block_end(lines, at)
            if words[0] in _PARAMETER_FIELDS:
                note = " ".join([line[1:].partition(":")[2], *lines[at + 1 : end]])
                notes[words[-1]] = " ".join(note.split())
        else:
            end = at + 1
            if line or (kept and kept[-1]):
                kept.append(lines[at])
        at = end
    return "\n".join(kept).strip(), notes


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _dedented(docstring: str) -> list[str]:
    first, *rest = (line.rstrip() for line in docstring.expandtabs().split("\n"))
    margin = min((_indent(line) for line in rest if line), default=0)
    return [first.lstrip(), *(line[margin:] for line in rest)]


def _is_underlined(lines: list[str], at: int) -> bool:
    below = lines[at + 1].strip() if at + 1 < len(lines) else ""
    return bool(lines[at]) and len(below) > 2 and not below.strip("-")


def _block_end(lines: list[str], at: int) -> int:
    """Where the lines that are indented under this one end."""
    end = at + 1
    for index in range(end, len(lines)):
        if lines[index]:
            if _indent(lines[index]) <= _indent(lines[at]):
                break
            end = index + 1
    return end


def _entries(lines: list[str]) -> list[tuple[str, str]]:
    """Each outermost line, with the text that is indented under it."""
    entries = []
    at = 0
    while at < len(lines):
        end = _block_end(lines, at) if lines[at] else at + 1
        entries.append((lines[at].strip(), " ".join(" ".join(lines[at + 1 : end]).split())))
        at = end
    return entries


def _split_entry(entry: str) -> tuple[str, str]:
    """`name (type): note`, where the type may hold a colon and the note a bracket."""
    names, _, note = entry.partition(":")
    if "(" in names:
        return names.partition("(")[0], entry.partition("):")[2].strip()
    return names, note.strip()


def _names(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := part.strip(" -*`"))]
