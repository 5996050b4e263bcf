"""The six file tools, as the model and the engine see them."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from typing import Any

from llamphouse.errors import ToolError
from llamphouse.tools.definition import tool
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.tools import processes
from llamphouse_server.tools.built_in import BuiltIns, grants_of
from llamphouse_server.tools.files import reading, searching, writing
from llamphouse_server.tools.files.confined import Refused, Root, explained
from llamphouse_server.tools.files.globs import Glob
from llamphouse_server.tools.registry import Premises

GREP_SECONDS = 20
_INSTALLED_IN = os.path.abspath(os.path.join(__file__, *[os.pardir] * 4))
_GREP = f"import sys; sys.path.append(sys.argv[1]); import {searching.__name__} as s; s.main()"


def _root(ctx: Json) -> Root:
    return Root(*ctx["options"]["root"])


@tool(idempotent=True)
def read(ctx: Json, path: str, offset: int | None = None, limit: int | None = None) -> object:
    """Read a text file with numbered lines, look at an image, or list a folder two levels deep.

    Args:
        path: From the workspace. It may end in `:10-20`, `:10+5` or, for no numbers, `:raw`.
        offset: The first line, counted from 1.
        limit: How many lines.
    """
    with explained(path):
        return reading.read(_root(ctx), ctx["options"].get("path", path), offset, limit)


@tool(idempotent=True)
def ls(ctx: Json, path: str = ".") -> str:
    """List a folder of the workspace. `/` marks a folder and `@` a link."""
    with explained(path):
        return reading.ls(_root(ctx), path)


@tool(idempotent=True)
def find(ctx: Json, pattern: str, path: str = ".") -> str:
    """Find files and folders by name.

    Args:
        pattern: A glob: `*.md` for a name at any depth, or `src/**/test_*.py` for a path.
        path: The folder to look in.
    """
    with explained(path):
        return reading.find(_root(ctx), pattern, path)


@tool(idempotent=True)
async def grep(
    ctx: Json, pattern: str, path: str = ".", glob: str = "*", ignore_case: bool = False
) -> str:
    """Search the lines of text files. Each match is `path:line:text`.

    Args:
        pattern: A Python regular expression.
        path: A file, or the folder to look in.
        glob: Only files like this, such as `*.py`.
    """
    search = {"pattern": pattern, "path": path, "glob": glob, "ignore_case": ignore_case}
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _GREP, _INSTALLED_IN]
    async with await processes.start(command, stderr=processes.DEVNULL) as child:
        child.stdin.write(json.dumps({"root": ctx["options"]["root"], "search": search}).encode())
        child.stdin.close()
        code = None
        with suppress(TimeoutError):
            code = await asyncio.wait_for(child.wait(), GREP_SECONDS)
        child.kill()
        found = (await child.stdout.read()).decode(errors="replace").rstrip("\r\n")
    if code is None:
        advice = "simplify the pattern, or narrow the path"
        raise ToolError(f"the search was stopped after {GREP_SECONDS} s; {advice}\n{found}")
    if code:
        raise ToolError(found or f"the search ended with status {code}")
    return found or "(No line matches.)"


def _needs_approval(ctx: Json, path: str) -> bool:
    try:
        parts = _root(ctx).spelled(path)
    except Refused:  # The call will say the same, so nobody need be asked.
        return False
    return not any(Glob(pattern).covers(parts) for pattern in ctx["options"]["paths"] or ())


@tool(approval=_needs_approval)
def edit(ctx: Json, path: str, oldText: str, newText: str) -> str:
    """Replace one piece of text in a file.

    Args:
        oldText: The exact text, without line numbers. It must occur exactly once.
    """
    with explained(path):
        return writing.edit(_root(ctx), path, oldText, newText)


@tool(approval=_needs_approval)
def write(ctx: Json, path: str, content: str) -> str:
    """Create a file, and its folders. It never replaces one: use edit for that."""
    with explained(path):
        return writing.write(_root(ctx), path, content)


class Files(BuiltIns):
    def __init__(self, premises: Premises) -> None:
        super().__init__([read, ls, find, grep, edit, write], "files")
        self._premises = premises

    def fit(self, agent: Declared, spec: ToolSpec) -> ToolSpec:
        grants = grants_of(agent, spec.name)
        given = [grant.paths for grant in grants if grant.paths is not None]
        paths = [path.replace("\\", "/") for each in given for path in each]
        for path in paths:
            if not path or path[0] in "/~" or path[1:3] == ":/" or ".." in path.split("/"):
                raise BadConfig(
                    f"agent '{agent.id}': the 'paths' of '{spec.name}' must be inside the"
                    " workspace and relative to it, such as 'notes' or 'src/**/*.md'"
                )
        # Where nobody would be asked about a path outside them, it is refused.
        waived = agent.permission == "yolo" or any(grant.approve == "auto" for grant in grants)
        confines = bool(given) and (waived or spec.approval == "never")
        note = f" It works only in: {', '.join(paths) or 'nothing'}." if confines else ""
        options = {"paths": paths, "confines": confines}
        return spec._replace(options=options, description=spec.description + note)

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        options, private = spec.options or {}, self._premises.private
        within = options["paths"] if options["confines"] else None
        options = options | {"root": [self._premises.folder, private, within]}
        path = request["args"].get("path")
        if spec.name == "read" and isinstance(path, str) and path.startswith("kb://"):
            try:
                folder, inner = await self._locate(run, path)
            except (Fault, ToolError) as refusal:
                return Outcome("failed", str(refusal))
            options |= {"root": [os.fspath(folder), private], "path": inner}
        return await super().call(run, spec._replace(options=options), request)

    async def _locate(self, run: Run, path: str) -> Any:
        try:
            knowledge: Any = self._premises.engine.toolsets["knowledge"]
        except (KeyError, ModuleNotFoundError):
            raise Refused("there are no knowledge spaces here, so kb:// opens nothing") from None
        return await knowledge.locate(run, path)


open_toolset = Files
