"""Listing tool files, and approving one content of each. A running engine sees this at once."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from llamphouse_server.domain.errors import BadConfig, Conflict, NotFound
from llamphouse_server.domain.fields import nearest
from llamphouse_server.tools.registry import tool_file_names, tools_folder
from llamphouse_server.tools.tool_files.declaration import Declaration, declare

SYNSEMA = "{0}.syn is Synsema, and llamphouse runs Python tool files; write {0}.py"

_declared = lru_cache(maxsize=256)(declare)


class ToolFile(NamedTuple):
    name: str
    status: str  # "approved", "new", "changed" or "invalid".
    source: bytes = b""
    sha256: str = ""
    declaration: Declaration | None = None
    problem: str = ""


def list_tool_files(workspace: str, state: str) -> list[ToolFile]:
    return [read_tool_file(workspace, state, name) for name in tool_file_names(workspace)]


def read_tool_file(workspace: str, state: str, name: str) -> ToolFile:
    """The file is read once, so its source, hash and declaration belong together."""
    if name not in (names := tool_file_names(workspace)):
        raise NotFound(f"there is no tool file '{name[:100]}'; {nearest(name, names)}")
    if is_synsema(folder := tools_folder(workspace), name):
        return ToolFile(name, "invalid", problem=SYNSEMA.format(name))
    try:
        with open(os.path.join(folder, f"{name}.py"), "rb") as file:
            source = file.read()
        declaration = _declared(name, source)
    except OSError as error:
        return ToolFile(name, "invalid", problem=f"{name}.py cannot be read: {error.strerror}")
    except BadConfig as error:
        return ToolFile(name, "invalid", problem=str(error))
    sha256, status = hashlib.sha256(source).hexdigest(), "new"
    with suppress(FileNotFoundError), open(_record(state, name), "rb") as file:
        status = "approved" if file.read() == sha256.encode() else "changed"
    return ToolFile(name, status, source, sha256, declaration)


def is_synsema(folder: str, name: str) -> bool:
    stem = os.path.join(folder, name)
    return os.path.lexists(f"{stem}.syn") and not os.path.lexists(f"{stem}.py")


def approve_tool_file(workspace: str, state: str, name: str, sha256: str) -> None:
    """`sha256` is that of the source that the person was shown."""
    file = read_tool_file(workspace, state, name)
    if file.problem:
        raise BadConfig(file.problem)
    if file.sha256 != sha256:
        raise Conflict(f"{name}.py is not the content with that hash; look at it again")
    os.makedirs(state, mode=0o700, exist_ok=True)
    os.makedirs(os.path.dirname(_record(state, name)), exist_ok=True)
    with open(_record(state, name), "wb") as record:
        record.write(sha256.encode())


def _record(state: str, name: str) -> str:
    return os.path.join(state, "approved_tools", name)
