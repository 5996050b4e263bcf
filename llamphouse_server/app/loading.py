"""Finding the application in a user's file or module, whose `ignite()` then only hands it over."""

import os
import sys
import traceback
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from llamphouse_server.app import LLAMPHouse
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.serving import Listening

# Tells a client which the file itself makes that it must not load the file again.
LOADING = "LLAMPHOUSE_LOADING"


class Loaded(NamedTuple):
    app: LLAMPHouse
    listening: Listening  # As its `ignite()` asked.


def load(target: str) -> Loaded:
    """`target` is FILE.py or a module, with an optional `:NAME`."""
    place, colon, name = target.rpartition(":")
    if not (colon and name.isidentifier()):
        place, name = target, ""
    is_module = all(map(str.isidentifier, place.split("."))) and not place.endswith(".py")
    is_file = os.path.isfile(place)
    if not (is_file or is_module):
        raise BadConfig(f"there is no file {place}; name the Python file of the application")
    ignited = LLAMPHouse.ignited = []
    os.environ[LOADING] = os.path.abspath(place)
    try:
        module = _run_file(os.path.abspath(place)) if is_file else _import(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, Exception) or error.code or not ignited:
            raise _failure(place, error) from error
        module = sys.modules["__main__"]  # It ended with `sys.exit(main())`.
    finally:
        LLAMPHouse.ignited = None
        os.environ.pop(LOADING, None)
    app = _choose(place, name, module, [app for app, _ in ignited])
    return Loaded(app, dict(ignited).get(app, Listening()))


def _run_file(path: str) -> ModuleType:
    with open(path, "rb") as file:
        source = file.read()
    # A file that makes an app and never ignites it keeps its main block for some other purpose.
    name = "__app__" if b"LLAMPHouse" in source and b"ignite" not in source else "__main__"
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(path))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    exec(compile(source, path, "exec"), vars(module))
    return module


def _import(name: str) -> ModuleType:
    sys.path.insert(0, os.getcwd())
    return import_module(name)


def _failure(place: str, error: BaseException) -> BadConfig:
    frames, folder = traceback.extract_tb(error.__traceback__), sys.path[0] + os.sep
    libraries = ("site-packages", "llamphouse", "llamphouse_server")
    own = [
        frame
        for frame in frames
        if frame.filename.startswith(folder)
        and set(frame.filename.removeprefix(folder).split(os.sep)).isdisjoint(libraries)
    ]
    where = f"{os.path.basename(own[-1].filename)}, line {own[-1].lineno}" if own else place
    what = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
    return BadConfig(f"{where}: {what}")


def _choose(place: str, name: str, module: ModuleType, ignited: list[LLAMPHouse]) -> LLAMPHouse:
    apps = {key: value for key, value in vars(module).items() if isinstance(value, LLAMPHouse)}
    if name in apps:
        return apps[name]
    found = set(ignited or ([apps["app"]] if "app" in apps else apps.values()))
    if len(found) == 1 and not name:
        return found.pop()
    if not apps:
        raise BadConfig(f"{place} has no application; write `app = LLAMPHouse(agents=[...])`")
    raise BadConfig(f"write {place}:NAME, with one of its applications: {', '.join(apps)}")
