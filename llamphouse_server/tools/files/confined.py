"""Opening and walking what is below a folder, and nothing else.

A path is first made a list of names. These are then opened one by one, each through the folder
before it and never through a link, so a link that appears in between leads nowhere.
"""

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO, Literal, NamedTuple

from llamphouse.errors import ToolError
from llamphouse.system import HeldFolder, is_link
from llamphouse_server.tools.files.globs import Glob

Parts = tuple[str, ...]

DEEPEST = 100
# A workspace is often a project's folder, or a home, where other programs keep their credentials.
_LOGINS = r"ssh|gnupg|aws|kube|netrc|pgpass|npmrc|pypirc|git-credentials|mcp\.json"
_PROTECTED = re.compile(rf"\.(lampson|git|envrc|env[._-].*|{_LOGINS})|.*\.env", re.DOTALL)
# What Windows or macOS ignores in a name: a stream's suffix, and some invisible characters.
_IGNORED = re.compile(r":.*|[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]", re.DOTALL)


class Refused(ToolError):
    """Its text is for the model, and holds no path of the host."""


class Entry(NamedTuple):
    parts: Parts  # From the root.
    # "barred": protected, hard-linked, or neither file, folder nor link.
    kind: Literal["file", "folder", "link", "barred"]
    status: os.stat_result

    @property
    def path(self) -> str:
        return shown(self.parts)


def shown(parts: Parts) -> str:
    return "/".join(parts) or "."


def is_protected(name: str) -> bool:
    return bool(_PROTECTED.fullmatch(_IGNORED.sub("", name).rstrip(". ").casefold()))


@contextmanager
def explained(path: str) -> Iterator[None]:
    """The system's own messages name the host's paths."""
    try:
        yield
    except FileNotFoundError:
        raise Refused(f"not_found: there is no '{path}'") from None
    except OSError as error:
        raise Refused(f"'{path}' cannot be used: {error.strerror}") from None


class Root:
    """`private` are host paths to keep out of reach, and `within` the only patterns to allow.

    Make one for each piece of work: it notes which files the private paths are at that moment.
    """

    def __init__(
        self, folder: str, private: Iterable[str] = (), within: Iterable[str] | None = None
    ) -> None:
        self._given, self.folder = os.path.abspath(folder), os.path.realpath(folder)
        self._within = None if within is None else [Glob(pattern) for pattern in within]
        self._private: set[tuple[int, int]] = set()
        self._private_paths = [os.path.realpath(path) for path in private]
        usual = [os.path.join(folder, name) for name in (".lampson", ".git", ".env", ".env.local")]
        for path in (*self._private_paths, *usual):
            with suppress(OSError):
                self._private.add(_identity(os.stat(path)))

    def spelled(self, path: str) -> Parts:
        """The names of a path as it is written. No link is followed."""
        if "\0" in path or len(path) > 4096 or re.search("[\ud800-\udc7f\udd00-\udfff]", path):
            raise Refused("invalid_path: it is too long, or has a character that no name can hold")
        if re.match(r"\w+://", path):
            raise Refused(f"invalid_path: '{path}' is a URL; give a path in the workspace")
        for base in (self.folder, self._given):
            if (parts := _below(base, os.path.normpath(os.path.join(base, path)))) is not None:
                return self._checked(parts, path)
        raise Refused(f"'{path}' is outside the workspace")

    def resolved(self, path: str) -> Parts:
        """The names that a path has once its links are followed."""
        parts = _below(self.folder, os.path.realpath(self._joined(self.spelled(path))))
        if parts is None:
            raise Refused(f"'{path}' leads outside the workspace")
        return self._checked(parts, path)

    def allows(self, parts: Parts) -> bool:
        return self._within is None or any(glob.covers(parts) for glob in self._within)

    def entry(self, parts: Parts) -> Entry:
        """A folder on the way to those of `within` is allowed too, and shows only that way."""
        self._require(self._may_show(parts), parts)
        with self.holding(parts[:-1]) as folder:
            status = folder.status_of(parts[-1]) if parts else folder.status
        kind = self._kind(status)
        self._require(kind == "folder" or self.allows(parts), parts)
        return Entry(parts, kind, status)

    def open(self, parts: Parts) -> BinaryIO:
        """A regular file, for reading. Raises Refused or OSError."""
        with self.holding(parts[:-1]) as folder:
            return self.open_in(folder, parts)

    def open_in(self, folder: HeldFolder, parts: Parts) -> BinaryIO:
        self._require(self.allows(parts), parts)
        self._expect("file", parts, folder.status_of(parts[-1]) if parts else folder.status)
        file = open(parts[-1], "rb", opener=folder.open)  # noqa: SIM115
        try:
            self._expect("file", parts, os.fstat(file.fileno()))
        except Refused:
            file.close()
            raise
        return file

    @contextmanager
    def holding(self, parts: Parts, *, create: bool = False) -> Iterator[HeldFolder]:
        folder = HeldFolder(self.folder)
        try:
            for depth, name in enumerate(parts, 1):
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(folder.at(name), dir_fd=folder.descriptor)
                self._expect("folder", parts[:depth], folder.status_of(name))
                parent, folder = folder, HeldFolder(name, folder)
                parent.close()
                self._expect("folder", parts[:depth], folder.status)
            yield folder
        finally:
            folder.close()

    def walk(
        self, parts: Parts = (), *, depth: int = DEEPEST, skip: Collection[str] = ()
    ) -> Iterator[Entry]:
        """The files, folders and links below a folder, by name. Those in `skip` are not entered."""
        return (entry for entry in self.survey(parts, depth, skip) if entry.kind != "barred")

    def survey(self, parts: Parts, depth: int, skip: Collection[str] = ()) -> Iterator[Entry]:
        """As `walk`, with what is barred. That includes a folder that could not be entered."""
        with self.holding(parts) as folder:
            yield from self._survey(folder, parts, depth, skip)

    def _survey(
        self, folder: HeldFolder, above: Parts, depth: int, skip: Collection[str]
    ) -> Iterator[Entry]:
        for name in sorted(folder.names()):
            parts = (*above, name)
            try:
                status = folder.status_of(name)
            except OSError:  # It has just been removed.
                continue
            entry = Entry(parts, self._kind(status), status)
            visible = self._may_show(parts) if entry.kind == "folder" else self.allows(parts)
            if not visible or is_protected(name) or len(parts) > DEEPEST:
                yield entry._replace(kind="barred")
                continue
            yield entry
            if entry.kind == "folder" and depth > 1 and name not in skip:
                try:
                    with closing(HeldFolder(name, folder)) as inner:
                        self._expect("folder", parts, inner.status)
                        yield from self._survey(inner, parts, depth - 1, skip)
                except (OSError, Refused):
                    yield entry._replace(kind="barred")

    def _joined(self, parts: Parts) -> str:
        return os.path.join(self.folder, *parts)

    def _checked(self, parts: Parts, path: str) -> Parts:
        # By name too, since a private folder that does not exist yet must not be made.
        whole, root = self._joined(parts).casefold(), self.folder
        private = (each.casefold() for each in self._private_paths if _below(root, each))
        if any(map(is_protected, parts)) or any(_below(p, whole) is not None for p in private):
            raise _protected(path)
        if len(parts) > DEEPEST:
            raise Refused(f"invalid_path: it is more than {DEEPEST} folders deep")
        return parts

    def _may_show(self, parts: Parts) -> bool:
        return self.allows(parts) or any(glob.leads_through(parts) for glob in self._within or ())

    def _require(self, allowed: bool, parts: Parts) -> None:
        if not allowed:
            raise Refused(f"'{shown(parts)}' is outside the paths that this tool may use")

    def _kind(self, status: os.stat_result) -> Literal["file", "folder", "link", "barred"]:
        if is_link(status):
            return "link"
        if _identity(status) in self._private:
            return "barred"
        if stat.S_ISDIR(status.st_mode):
            return "folder"
        # Nothing says where a file's other names are, and one may be protected or outside.
        return "file" if stat.S_ISREG(status.st_mode) and status.st_nlink <= 1 else "barred"

    def _expect(self, wanted: str, parts: Parts, status: os.stat_result) -> None:
        kind, path = self._kind(status), shown(parts)
        if kind == wanted:
            return
        if kind == "link":
            raise Refused(f"'{path}' is a link; use its target, '{shown(self.resolved(path))}'")
        if _identity(status) in self._private:
            raise _protected(path)
        if wanted == "folder":
            raise Refused(f"'{path}' is not a folder")
        if stat.S_ISREG(status.st_mode):
            raise Refused(f"'{path}' is hard-linked, perhaps to a protected file; use a copy of it")
        raise Refused(f"not_regular_file: '{path}' is a folder, a pipe or a device")


def _protected(path: str) -> Refused:
    barred = ".lampson, the state, .git, credentials such as .env, or a file named with {path:}"
    return Refused(f"'{path}' is protected: no tool reaches {barred}")


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _below(base: str, path: str) -> Parts | None:
    prefix = os.path.join(base, "")
    if not os.path.join(path, "").startswith(prefix):
        return None
    return tuple(filter(None, path[len(prefix) :].split(os.sep)))
