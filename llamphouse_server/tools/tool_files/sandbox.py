"""Running one call under bubblewrap, which shows it Python, its `requires` and nothing else."""

import asyncio
import os
import pickle
import shutil
import ssl
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from llamphouse import system
from llamphouse.errors import ToolError
from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.hosts.relay import outcome_of
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.tools import processes
from llamphouse_server.tools.ends import Ends
from llamphouse_server.tools.files.confined import DEEPEST, Parts, Root, explained
from llamphouse_server.tools.registry import Premises
from llamphouse_server.tools.tool_files import inside
from llamphouse_server.tools.tool_files.declaration import Requires

REPLY_BYTES = 8 * 2**20
SCRATCH_BYTES = 256 * 2**20
WORKSPACE = "/workspace"
NO_SANDBOX = (
    "tool files run only in a sandbox, and bubblewrap is not on the PATH; install the package"
    " 'bubblewrap' (Linux only), or make this a tool of the app"
)

# Not all of /usr: containers keep applications in /usr/src.
_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/alternatives"),
)
_NETWORK = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"),
    *("/etc/ssl/certs", "/usr/share/ca-certificates"),
)


def bubblewrap() -> str | None:
    return shutil.which("bwrap")


async def run(
    premises: Premises, name: str, source: bytes, requires: Requires, arguments: Json
) -> Outcome:
    if not (program := bubblewrap()):
        return outcomes.not_run(NO_SANDBOX)
    variables = {key: os.environ[key] for key in requires.env if key in os.environ}
    libraries = ["/opt/sdk", *(sysconfig.get_path(kind) for kind in ("purelib", "platlib"))]
    python = os.path.realpath(sys.executable)
    with ExitStack() as held:
        try:
            mounts, descriptors = await asyncio.to_thread(_mounts, premises, requires, held)
            command = [program, *_base(premises, requires, [python, *libraries[1:]]), *mounts]
            command += ["--remount-ro", "/", "--", python, "-I", "-S", "-X", "utf8", "/opt/run.py"]
            child = await processes.start(command, pass_fds=descriptors, limit=REPLY_BYTES)
        except ToolError as refusal:
            return outcomes.not_run(f"its 'requires' cannot be met: {refusal}")
        except OSError as error:
            return outcomes.not_run(f"the sandbox did not start: {error.strerror}")
    async with child:
        child.stdin.write(pickle.dumps((libraries, variables, name, source, arguments)))
        child.stdin.close()
        secrets = Secrets()
        for value in variables.values():
            secrets.add(value)
        return await _outcome(child, secrets)


async def _outcome(child: processes.Process, secrets: Secrets) -> Outcome:
    printed = Ends()
    draining = asyncio.create_task(printed.fill(child.stderr))
    try:
        began = await child.stdout.readline()
        try:
            await child.stdout.readexactly(REPLY_BYTES)
            return Outcome("failed", f"it ran, but its result is over {REPLY_BYTES >> 20} MiB")
        except asyncio.IncompleteReadError as whole:
            with suppress(ValueError):
                if isinstance(reply := strict_json.decode(whole.partial), dict):
                    return outcome_of({key: _redacted(reply[key], secrets) for key in reply})
        await draining
    finally:
        draining.cancel()
    said = secrets.redact(printed.text).strip()[-1000:]
    if not began:
        return outcomes.not_run(f"the sandbox does not work on this machine: {said}")
    return outcomes.unknown(f"the tool ended with status {await child.wait()} and no result {said}")


def _redacted(value: object, secrets: Secrets) -> object:
    if isinstance(value, dict):
        return {secrets.redact(key): _redacted(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, secrets) for item in value]
    return secrets.redact(value) if isinstance(value, str) else value


def _base(premises: Premises, requires: Requires, python: list[str]) -> Iterator[str]:
    yield from ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
    yield from ("--clearenv", "--setenv", "PATH", "/usr/bin:/bin", "--setenv", "HOME", "/tmp")
    yield from ("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev")
    yield from ("--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp")
    seen = [*_SYSTEM, os.path.realpath(os.path.join(sys.base_prefix, sys.platlibdir)), *python]
    if requires.network:
        yield "--share-net"
        seen += _NETWORK
        if authorities := ssl.get_default_verify_paths().cafile:
            yield from ("--ro-bind", authorities, "/opt/authorities.pem")
            yield from ("--setenv", "SSL_CERT_FILE", "/opt/authorities.pem")
    for path in seen:
        yield from ("--ro-bind-try", path, path)
    for private in map(os.path.realpath, (premises.folder, premises.state)):
        for path in seen:
            if private.startswith((real := os.path.realpath(path)) + os.sep):
                yield from ("--tmpfs", path + private.removeprefix(real))
    yield from ("--ro-bind", os.path.dirname(system.__file__), "/opt/sdk/llamphouse")
    yield from ("--ro-bind", inside.__file__, "/opt/run.py")
    yield from ("--dir", WORKSPACE, "--chdir", WORKSPACE)


def _mounts(premises: Premises, requires: Requires, held: ExitStack) -> tuple[list[str], list[int]]:
    """Each path is opened here and mounted by its descriptor, so no link can be slipped in."""
    root = Root(premises.folder, premises.private)
    wanted = dict.fromkeys(map(root.spelled, requires.read), False)
    wanted |= dict.fromkeys(map(root.spelled, requires.write), True)
    mounts, descriptors, barred = [], [], {}
    for parts, writes in sorted(wanted.items()):
        if not writes and any(wanted.get(parts[:depth]) for depth in range(len(parts))):
            continue  # It is inside a folder that is written.
        path = "/".join(parts) or "."
        with explained(path):
            if writes:
                _refuse_private(premises, os.path.join(root.folder, *parts, ""), path)
            if os.path.isfile(os.path.join(root.folder, *parts)):
                descriptor = held.enter_context(root.open(parts)).fileno()
            else:
                folder = held.enter_context(root.holding(parts, create=writes))
                descriptor = folder.descriptor or 0
                for entry in root.survey(parts, DEEPEST + 1):
                    if entry.kind == "barred" and not system.is_link(entry.status):
                        barred[entry.parts] = os.path.isdir(os.path.join(root.folder, *entry.parts))
        mounts += ["--bind-fd" if writes else "--ro-bind-fd", str(descriptor), _inside(parts)]
        descriptors.append(descriptor)
    for parts, is_folder in barred.items():
        path = _inside(parts)
        mounts += (
            ["--tmpfs", path, "--remount-ro", path]
            if is_folder
            else ["--ro-bind", os.devnull, path]
        )
    return mounts, descriptors


def _refuse_private(premises: Premises, folder: str, path: str) -> None:
    """Covering them is not enough: a tool could move the folder above, and make its own."""
    for each in premises.private:
        if os.path.realpath(each).startswith(folder):
            raise ToolError(f"'{path}' holds the workspace's own files; write to a narrower folder")


def _inside(parts: Parts) -> str:
    return "/".join((WORKSPACE, *parts))
