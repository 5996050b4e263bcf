"""`--tools FILE.py`: the `@tool` functions of a Python file."""

import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from llamphouse.tools.definition import is_tool
from llamphouse.tools.toolbox import Toolbox
from llamphouse_server.domain.errors import BadConfig


def add_tools(parser: ArgumentParser) -> None:
    parser.add_argument("--tools", metavar="FILE.py", help="import it, and use its @tool functions")


def load_tools(name: str | None) -> list[Callable[..., Any]]:
    if name is None:
        return []
    path = Path(name).resolve()
    if not path.is_file():
        raise BadConfig(f"there is no file {name}; give --tools a Python file")
    # Like a script, it may import its neighbours. Hints are resolved through `sys.modules`.
    sys.path.insert(0, str(path.parent))
    module = sys.modules["__tools__"] = ModuleType("__tools__")
    module.__file__ = str(path)
    try:
        SourceFileLoader(module.__name__, str(path)).exec_module(module)
        found = list({id(each): each for each in vars(module).values() if is_tool(each)}.values())
        Toolbox(found)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        where = name + "".join(lines[-1:])
        raise BadConfig(f"{where}: {type(error).__name__}: {error}") from error
    if not found:
        raise BadConfig(f"{name} has no tools; mark its functions with llamphouse's @tool")
    return found
