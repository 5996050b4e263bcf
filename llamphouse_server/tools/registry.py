"""Which toolset offers what. Nothing here loads one: most programs use none."""

import os
import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from llamphouse_server.domain.agents import Grant
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.hosts.toolsets import Source, Toolset
from llamphouse_server.models.sources import TOKEN

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Premises(NamedTuple):
    """What a toolset is made with. It raises BadConfig for its own keys of `config`."""

    folder: str  # The workspace.
    dot: str  # Its `.lampson`.
    state: str
    config: Fields
    engine: "Engine"

    @property
    def private(self) -> list[str]:
        """What no tool may reach, wherever the environment or a link has put it."""
        folders = [self.dot, os.path.join(self.dot, "agents"), tools_folder(self.folder)]
        inside = [entry for each in filter(os.path.isdir, folders) for entry in os.scandir(each)]
        links = (entry.path for entry in inside if entry.is_symlink())
        written = [self.config.values, *(each.host for each in self.engine.roster.agents.values())]
        named = (os.path.join(self.dot, os.path.expanduser(name)) for name in _files_in(written))
        return [self.state, *folders, *links, *named]


def _files_in(value: object) -> Iterator[str]:
    """Those that `{path:}` names. They hold secrets."""
    if isinstance(value, str):
        yield from (name for kind, name in re.findall(TOKEN, value) if kind == "path")
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files_in(item)


def tools_folder(workspace: str) -> str:
    chosen = os.environ.get("LAMPSON_TOOLS_DIR") or os.path.join(".lampson", "tools")
    folder = os.path.abspath(os.path.join(workspace, chosen))
    if os.path.join(workspace, "").startswith(os.path.join(folder, "")):
        raise BadConfig("LAMPSON_TOOLS_DIR holds the whole workspace; give the tools a folder")
    return folder


def tool_file_names(workspace: str) -> list[str]:
    folder = tools_folder(workspace)
    names = map(os.path.splitext, os.listdir(folder) if os.path.isdir(folder) else ())
    return sorted({stem for stem, kind in names if kind in (".py", ".syn") and stem[0] not in "._"})


class Row(NamedTuple):
    module: str  # Below `llamphouse_server`. It has `open_toolset(premises)`.
    names: tuple[str, ...] = ()  # One that ends in `*` stands for all that begin so.
    config_keys: tuple[str, ...] = ()
    agent_keys: tuple[str, ...] = ()
    built_in: bool = True  # `lampson_tools: False` removes it.


ROWS = {
    "files": Row("tools.files.toolset", ("read", "ls", "find", "grep", "edit", "write")),
    "shell": Row("tools.shell", ("bash",)),
    "web": Row("tools.web.toolset", ("fetch", "web_search"), ("webSearch",)),
    "mcp": Row("tools.mcp.toolset", ("mcp__*",), ("mcpServers",), built_in=False),
    "recall": Row(
        "knowledge.recall.tools", ("search_conversations", "conversation_read"), (), ("digest",)
    ),
    "knowledge": Row(
        "knowledge.toolset", ("knowledge_search",), ("embeddings", "reranker"), ("knowledge",)
    ),
    "tables": Row("knowledge.tables.toolset", (), (), ("tables", "database")),
}
CONFIG_KEYS = tuple(key for row in ROWS.values() for key in row.config_keys)


def install(premises: Premises) -> None:
    """A toolset that the config mentions is loaded now, so that a mistake there stops start-up."""
    toolsets = premises.engine.toolsets
    built_ins = os.environ.get("LAMPSON_BUILTIN_TOOLS") != "off"
    stems = tool_file_names(premises.folder)
    files = Row("tools.tool_files.toolset", tuple(stems), built_in=False)
    for name, row in (ROWS | {"tool_files": files}).items():
        if built_ins or not row.built_in:
            opener, knows = partial(_open, row, premises), partial(_knows, row)
            toolsets.sources[name] = Source(opener, knows, row.agent_keys)
            if premises.config.values.keys() & row.config_keys:
                toolsets[name]


def _open(row: Row, premises: Premises) -> Toolset:
    toolset: Toolset = import_module(f"llamphouse_server.{row.module}").open_toolset(premises)
    return toolset


def _knows(row: Row, pattern: str) -> bool:
    return any(Grant(pattern).covers(name) or Grant(name).covers(pattern) for name in row.names)
