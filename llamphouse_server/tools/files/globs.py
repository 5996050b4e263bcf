"""Patterns over paths: `*` and `?` within a name, and `**` for any number of folders."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase


class Glob:
    def __init__(self, pattern: str) -> None:
        self._steps = [step for step in pattern.split("/") if step not in ("", ".")]

    def matches(self, parts: Sequence[str]) -> bool:
        *_, reached = self._progress(parts)
        return len(self._steps) in reached

    def covers(self, parts: Sequence[str]) -> bool:
        """Whether it matches this path, or a folder above it."""
        return any(len(self._steps) in reached for reached in self._progress(parts))

    def leads_through(self, parts: Sequence[str]) -> bool:
        """Whether it may match something below this folder."""
        return all(self._progress(parts))

    def _progress(self, parts: Sequence[str]) -> Iterator[set[int]]:
        """After each name, how many steps may be used up. Nothing is ever tried twice."""
        steps, reached = self._steps, self._past_stars([0])
        yield reached
        for name in parts:
            reached = self._past_stars(
                at + (steps[at] != "**")
                for at in reached
                if at < len(steps) and (name == steps[at] or fnmatchcase(name, steps[at]))
            )
            yield reached

    def _past_stars(self, positions: Iterable[int]) -> set[int]:
        reached = set(positions)
        for at, step in enumerate(self._steps):
            if step == "**" and at in reached:
                reached.add(at + 1)
        return reached


def at_any_depth(pattern: str) -> Glob:
    """A pattern with no slash is a name, wherever it is."""
    return Glob(pattern if "/" in pattern else f"**/{pattern}")
