"""Running the application on a port until it is told to stop."""

import asyncio
import gc
import logging
import os
import socket
import ssl
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from llamphouse import system
from llamphouse_server.access.allowlist import is_loopback
from llamphouse_server.access.gate import REMEDY
from llamphouse_server.api.site import DEFAULT_WORKSPACE
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.http.server import Server, ServerLimits

if TYPE_CHECKING:
    from llamphouse_server.app import LLAMPHouse
    from llamphouse_server.http.on_uvicorn import UvicornServer

# For the last replies to leave, once the runs have ended or been handed on.
PARTING_SECONDS = 1
RELOAD_SECONDS = 1

log = logging.getLogger("llamphouse")


class Listening(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 8000
    server: str = "builtin"
    certificate: str | None = None
    private_key: str | None = None
    access_log: bool = False
    grace: float = 10.0
    reload: bool = False
    processes: int = 1


USUAL = Listening()


def serve(app: "LLAMPHouse", listening: Listening) -> None:
    if type(listening.port) is not int or not 0 <= listening.port < 2**16:
        raise BadConfig(f"the port must be a number from 0 to 65535, not {listening.port!r}")
    if asyncio._get_running_loop():
        raise BadConfig(
            "ignite() runs its own event loop, and one is running here; call it in a thread, or"
            " give the application to an ASGI server"
        )
    _prepare_process()
    asyncio.run(_serve(app, listening) if listening.processes == 1 else _share(app, listening))


def work(app: "LLAMPHouse", grace: float) -> None:
    asyncio.run(keep_working(app, grace))


async def keep_working(app: "LLAMPHouse", grace: float) -> None:
    """Execute runs, and serve no port."""
    _refuse_memory(app, "a worker")
    _prepare_process()
    stop = asyncio.Event()
    await app.start()
    try:
        _heed_signals(stop)
        gc.freeze()
        agents = {id for each in app.served.values() for id in each.engine.roster.agents}
        log.info("llamphouse works for the agents %s", ", ".join(sorted(agents)))
        await stop.wait()
        await app.drain(grace)
    finally:
        await app.stop()


def _refuse_memory(app: "LLAMPHouse", what: str) -> None:
    if app.in_memory:
        raise BadConfig(
            f"{what} needs a store that other processes can reach, which an InMemoryDataStore is"
            " not; leave data_store out, or use PostgresDataStore()"
        )


def _prepare_process() -> None:
    if not (log.handlers or logging.root.handlers):
        log.addHandler(_log_handler())
    if log.level == logging.NOTSET:
        log.setLevel(logging.INFO)
    system.allow_many_files()


async def _share(app: "LLAMPHouse", listening: Listening) -> None:
    from llamphouse_server.cluster import processes

    if listening.processes < 1:
        raise BadConfig("--processes must be 1 or more")
    if listening.reload or listening.server != "builtin":
        raise BadConfig("--processes cannot go with --reload or --server uvicorn; leave one out")
    _refuse_memory(app, "--processes")
    stop = asyncio.Event()
    if os.environ.pop(processes.CHILD, None):
        await _listen(app, listening, stop, processes.join_parent(stop.set))
        return
    try:
        listener = processes.listen(listening.host, listening.port)
    except OSError as error:
        raise _cannot_listen(listening, error) from error
    _heed_signals(stop)
    await processes.supervise(listener, listening.processes, listening.grace, stop)


def _log_handler() -> logging.Handler:
    handler, form = logging.StreamHandler(), os.environ.get("LLAMPHOUSE_LOG_FORMAT", "").strip()
    if form == "json":
        from llamphouse_server.tracing.logs import JsonFormatter

        handler.setFormatter(JsonFormatter())
    elif form not in ("", "text"):
        raise BadConfig("LLAMPHOUSE_LOG_FORMAT must be text or json")
    return handler


async def _serve(app: "LLAMPHouse", listening: Listening) -> None:
    stop = asyncio.Event()
    if not listening.reload:
        await _listen(app, listening, stop)
        return
    from llamphouse_server.app import reloading

    if os.environ.pop(reloading.CHILD, None):
        orphaned = asyncio.create_task(reloading.end_with_parent(stop.set))
        await _listen(app, listening._replace(grace=min(listening.grace, RELOAD_SECONDS)), stop)
        orphaned.cancel()
    else:
        _heed_signals(stop)
        await reloading.supervise([each.dot for each in app.workspaces.values()], stop)


def _heed_signals(stop: asyncio.Event) -> None:
    if threading.current_thread() is threading.main_thread():  # No other is sent any.
        system.on_stop_signal(asyncio.get_running_loop(), stop.set)


async def _listen(
    app: "LLAMPHouse",
    listening: Listening,
    stop: asyncio.Event,
    shared: socket.socket | None = None,
) -> None:
    await app.start()
    _heed_signals(stop)  # Only now, so that Ctrl-C ends a start-up hook that hangs.
    server = _server(app, listening, shared)
    try:
        await server.start()
    except OSError as error:
        raise _cannot_listen(listening, error) from error
    gc.freeze()  # What start-up made lives to the end, and need not be scanned again.
    gc.set_threshold(20_000)  # A run's objects are gone long before that, without a scan.
    await _announce(app, listening, server.port)
    await stop.wait()
    # The port stays open meanwhile: tool results and cancels come in by it.
    await app.drain(listening.grace)
    await server.stop(PARTING_SECONDS)
    await app.stop()


def _cannot_listen(listening: Listening, error: OSError) -> BadConfig:
    return BadConfig(
        f"cannot listen on {listening.host}:{listening.port} ({error.strerror or error});"
        " choose another --port or --host"
    )


def _server(
    app: "LLAMPHouse", listening: Listening, shared: socket.socket | None
) -> "Server | UvicornServer":
    kind: Callable[..., Server | UvicornServer] = Server
    if shared:
        kind = partial(Server, shared=shared)
    elif listening.server == "uvicorn":
        try:
            from llamphouse_server.http.on_uvicorn import UvicornServer as kind
        except ModuleNotFoundError as error:
            raise BadConfig("--server uvicorn needs the library: pip install uvicorn") from error
    access_log = logging.getLogger("llamphouse.access").info if listening.access_log else None
    tls = _tls(listening) if listening.certificate or listening.private_key else None
    limits = ServerLimits(header_bytes=app.served[DEFAULT_WORKSPACE].engine.limits.header_bytes)
    host, port = listening.host, listening.port
    return kind(app, host=host, port=port, tls=tls, access_log=access_log, limits=limits)


def _tls(listening: Listening) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(listening.certificate or "", listening.private_key)
    except OSError as error:
        raise BadConfig(
            f"cannot load the TLS certificate ({error}); give PEM files as --tls-cert and --tls-key"
        ) from error
    return context


async def _announce(app: "LLAMPHouse", listening: Listening, port: int) -> None:
    host = f"[{listening.host}]" if ":" in listening.host else listening.host
    log.info(
        "llamphouse serves %s://%s:%d", "https" if listening.certificate else "http", host, port
    )
    for name in app.workspaces:
        engine, gate = app.served[name]
        for agent in engine.roster.agents.values():
            for remark in agent.remarks:
                log.warning("agent '%s': %s", agent.id, remark)
        if gate.authenticator and await gate.has_had_keys():
            log.warning("the workspace '%s' takes its stored keys beside the authenticator", name)
        if not (app.public or is_loopback(listening.host) or await gate.needs_key()):
            log.warning("the workspace '%s' will answer only this machine; %s", name, REMEDY)
