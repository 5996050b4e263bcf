"""Local mode: the engine in a child process, and JSON lines to and from it."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import IO, cast

from llamphouse import system
from llamphouse.errors import LampsonError
from llamphouse.transports.interface import Lost, Sink, encode, refusal_in
from llamphouse.types import Local
from llamphouse.wire.lines import Lines
from llamphouse.wire.routes import ROUTES
from llamphouse.wire.strict_json import Json

CLOSING_SECONDS = 5
# The child runs this very copy of the package, installed or not, and skips the command parser.
BOOT = (
    "import gc; gc.disable();"  # Until it has started: importing leaves nothing to collect.
    " import importlib, sys, typing;"  # All that the two packages' first files import.
    " sys.path.insert(0, sys.argv[1]); import llamphouse, llamphouse_server; del sys.path[0];"
    " import llamphouse_server.cli.run as run; sys.exit(run.serve_stdio(sys.argv[4:]))"
)


class StdioTransport:
    """The child starts on first use, and again after a crash or a fork."""

    def __init__(self, local: Local, warn: Callable[[str], None]) -> None:
        if not isinstance(local, Mapping):
            raise TypeError("local must be a dict; write local={'workspace': FOLDER}")
        if unknown := sorted(local.keys() - Local.__annotations__.keys()):
            raise TypeError(
                f"local has no key '{unknown[0]}'; use: {', '.join(Local.__annotations__)}"
            )
        self._workspace = os.path.abspath(local.get("workspace", "."))
        self._argv = [*_command(local), "run", "--stdio"]
        if "workspace" in local or "app" not in local:  # Else the application's own holds.
            self._argv += ["--workspace", self._workspace]
        if "app" in local:
            self._argv += ["--app", _app_file(local["app"])]
        self._env = _environment(local)
        self._warn = warn
        self._child: _Child | None = None
        self._lock = threading.Lock()
        self._closed = False

    def send(self, op: str, body: Json, app: Json, sink: Sink) -> None:
        try:
            child = self._running()
        except LampsonError as error:
            sink(error)
        else:
            child.send(op, body, app, sink)

    def close(self) -> None:
        with self._lock:
            self._closed, child = True, self._child
        if child:
            child.stop()

    def forked(self) -> None:
        """After a fork: the child is the parent's, and must see its input end with the parent."""
        self._lock = threading.Lock()
        if self._child:
            self._child.disown()
        self._child = None

    def _running(self) -> "_Child":
        with self._lock:
            if self._closed:
                raise LampsonError("this client is closed", code="closed")
            if not self._child or self._child.ended:
                try:
                    os.makedirs(self._workspace, exist_ok=True)
                    env = {**os.environ, **self._env}
                    self._child = _Child(self._argv, self._workspace, env, self._warn)
                except OSError as error:
                    message = f"cannot start the engine: {error}; check 'workspace' and 'command'"
                    raise LampsonError(message, code="start") from error
            return self._child


def _command(local: Local) -> list[str]:
    given = local.get("command")
    if not given:
        root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        return [sys.executable, "-P", "-c", BOOT, root]
    if isinstance(given, str):
        raise TypeError("local['command'] must be a list: the program, then each argument")
    # The child runs in the workspace, but a file that is named here is the app's.
    return [os.path.abspath(part) if os.path.isfile(part) else os.fspath(part) for part in given]


def _app_file(given: str | os.PathLike[str]) -> str:
    if not isinstance(given, str | os.PathLike):
        raise TypeError("local['app'] must be the path of the application's Python file")
    path = os.path.abspath(given)
    if path == os.environ.get("LLAMPHOUSE_LOADING"):  # Each child would start another.
        raise LampsonError("an app's file cannot be its own client; split it in two", code="start")
    return path


def _environment(local: Local) -> dict[str, str]:
    env = dict(local.get("env") or {})
    for name, value in env.items():
        if not isinstance(value, str | os.PathLike):
            raise TypeError(f"local['env']['{name}'] must be a string, not {type(value).__name__}")
    # The child runs in the workspace, where an empty or relative entry would find other code.
    if path := env.get("PYTHONPATH", os.environ.get("PYTHONPATH")):
        entries = os.fspath(path).split(os.pathsep)
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries))
    if home := local.get("home"):
        env["LAMPSON_HOME"] = os.path.abspath(home)
    if model := local.get("model"):
        env["LLAMPHOUSE_MODEL"] = model
    if local.get("lampson_tools") is False:
        env["LAMPSON_BUILTIN_TOOLS"] = "off"
    if local.get("approve_tools") is True:
        env["LAMPSON_APPROVE_TOOLS"] = "1"
    if tools := local.get("tools"):
        env["LAMPSON_TOOLS_DIR"] = _tools_folder(tools, local.get("workspace", "."))
    return env


def _tools_folder(given: str | os.PathLike[str], workspace: str | os.PathLike[str]) -> str:
    """A relative one may be written from here, as `workspace` is, or from the workspace."""
    inside = os.path.join(os.path.abspath(workspace), "")
    for folder in map(os.path.abspath, (given, os.path.join(inside, given))):
        if folder.startswith(inside):
            return folder
    raise TypeError(f"local['tools'] must be a folder inside the workspace, {inside}")


class _Child:
    def __init__(
        self, argv: list[str], folder: str, env: dict[str, str], warn: Callable[[str], None]
    ) -> None:
        self._process = subprocess.Popen(
            argv,
            bufsize=0,  # A buffer has a lock, which a fork could copy while it is held.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=env,
            **system.own_process_group(),
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._warn = warn
        self._writing = threading.Lock()
        self._ids = count(1)
        self._requests: dict[str, tuple[Sink, bool]] = {}
        self._app: Json | None = None
        self._ready = False
        self._why_not: LampsonError | Lost | None = None
        self.ended = False
        self._reader = threading.Thread(target=self._read, name="llamphouse-stdio", daemon=True)
        self._reader.start()

    def send(self, op: str, body: Json, app: Json, sink: Sink) -> None:
        # A result cannot be lost in a pipe, and without an id it gets no receipt.
        id, route = "" if op == "tool_result" else f"r{next(self._ids)}", ROUTES[op]
        lines = [encode(body | {"id": id, "op": op})]
        with self._writing:
            if not self.ended:
                if id:
                    self._requests[id] = sink, route.streams
                # A run that goes on may call an agent whose password only the app has.
                with_app = route.with_app or route.streams
                if with_app and app is not self._app:
                    lines.insert(0, encode(app | {"id": "", "op": "tools"}))
                self._write(lines)
                self._app = app if with_app else self._app
                return
        sink(self._why_not or Lost("the engine's process has ended", sent=False))

    def stop(self) -> None:
        self._why_not = LampsonError("the client was closed", code="closed")
        if self._writing.acquire(timeout=CLOSING_SECONDS):
            self._write(['{"op":"close"}'])
            self._input.close()
            self._writing.release()
        self._reader.join(CLOSING_SECONDS)
        if self._reader.is_alive():
            system.kill_process_group(self._process)
            self._reader.join(CLOSING_SECONDS)

    def disown(self) -> None:
        self._input.close()
        self._output.close()
        self._process.returncode = 0  # Not this process's to wait for.

    def _write(self, lines: list[str]) -> None:
        # The first newline ends whatever a Ctrl-C may have left of the last line.
        data = memoryview("\n".join(["", *lines, ""]).encode())
        with suppress(OSError, ValueError):  # The child has gone, and the reader will say so.
            while data:
                data = data[self._input.write(data) :]

    def _read(self) -> None:
        lines = Lines()
        while data := self._output.read(2**16):
            for line in lines.feed(data):
                if not self._ready:  # A launcher may greet first, and leave its line open.
                    line = b"".join(line.partition(b'{"kind":')[1:])
                try:
                    frame = json.loads(line)
                except ValueError:
                    continue
                if isinstance(frame, dict) and "kind" in frame:
                    self._take(frame)
        self._end(self._process.wait())

    def _take(self, frame: Json) -> None:
        id, kind, refusal = frame.pop("id", ""), frame.get("kind"), refusal_in(frame)
        if id in self._requests:
            sink, streams = self._requests[id]
            if refusal or not streams or kind == "done":
                del self._requests[id]
            sink(refusal or (frame if streams else frame["data"]))
        elif kind == "ready":
            self._ready = True
        elif kind == "tools":
            for warning in frame["data"]["warnings"]:
                self._warn(warning)
        elif not self._ready:
            self._why_not = refusal

    def _end(self, status: int) -> None:
        with self._writing:
            self.ended = True
            self._input.close()
            self._output.close()
        why = self._why_not or Lost(f"the engine's process ended with status {status}", sent=True)
        if isinstance(why, Lost) and not self._ready and status >= 0:
            why = LampsonError(f"{why} before it was ready; see its stderr", code="start")
        for sink, _ in list(self._requests.values()):
            sink(why)
