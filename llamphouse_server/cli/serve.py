"""`llamphouse serve`."""

import os
import re
from argparse import ArgumentParser, Namespace

from llamphouse_server.app import LLAMPHouse
from llamphouse_server.app.loading import Loaded, load
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.serving import USUAL, Listening, serve


def add_application(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("app", nargs="?", metavar="APP", help="FILE.py or MODULE[:NAME], with Python agents")
    add(
        "--workspace",
        action="append",
        metavar="[NAME=]DIR",
        help="served at /w/NAME, by default the folder's name; the first is also /w/default",
    )
    add(
        "--grace",
        type=float,
        metavar="SECONDS",
        help=f"how long runs may go on after SIGTERM (default: {USUAL.grace})",
    )


def application(arguments: Namespace) -> Loaded:
    loaded = load(arguments.app) if arguments.app else Loaded(LLAMPHouse(), USUAL)
    if arguments.workspace or not arguments.app:
        loaded.app.use_workspace(_named(arguments.workspace or ["."]))
    return loaded


def configure(parser: ArgumentParser) -> None:
    add_application(parser)
    add = parser.add_argument
    add("--host", help=f"default: what the app's ignite() asks for, or {USUAL.host}")
    add("--port", type=int, help=f"default: likewise, or {USUAL.port}; 0 picks a free one")
    add("--public", action="store_true", help="serve anyone while a workspace has had no key")
    add("--cors", action="append", default=[], metavar="ORIGIN", help="let its pages call")
    add("--public-url", metavar="URL", help="where the world reaches this server")
    add(
        "--trusted-proxy",
        action="append",
        default=[],
        metavar="IP",
        help="believe its X-Forwarded-Host, -Proto and -Prefix",
    )
    add("--no-workers", action="store_true", help="leave the runs to `llamphouse worker`")
    add("--processes", type=int, metavar="N", help="serve the port with this many (default: 1)")
    add("--reload", action="store_true", default=None, help="start again when a file changes")
    add("--server", choices=("builtin", "uvicorn"))
    add("--tls-cert", dest="certificate", metavar="FILE", help="serve HTTPS with this chain")
    add("--tls-key", dest="private_key", metavar="FILE")
    add("--access-log", action="store_true", help="log each request")


def main(arguments: Namespace) -> int:
    if not 0 <= (arguments.port or 0) < 2**16:
        raise BadConfig("--port must be from 0 to 65535")
    app, listening = application(arguments)
    app.expose(arguments.public, arguments.cors, arguments.public_url, arguments.trusted_proxy)
    if arguments.no_workers:
        app.role = "observer"
    given = {name: getattr(arguments, name) for name in Listening._fields}
    serve(app, listening._replace(**{k: value for k, value in given.items() if value is not None}))
    return 0


def _named(given: list[str]) -> dict[str, str]:
    folders: dict[str, str] = {}
    for entry in given:
        named = re.fullmatch(r"([\w.-]+)=(.+)", entry)
        name, folder = (
            named.groups() if named else (os.path.basename(os.path.abspath(entry)), entry)
        )
        if name in folders or (name == "default" and folders):
            raise BadConfig(f"two workspaces are named '{name}'; write --workspace NAME=DIR")
        folders[name] = folder
    return folders
