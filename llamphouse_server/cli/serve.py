"""`llamphouse serve`."""

import os
import re
from argparse import ArgumentParser, Namespace

from llamphouse_server.app import LLAMPHouse
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.serving import Listening, serve


def configure(parser: ArgumentParser) -> None:
    add, usual = parser.add_argument, Listening()
    add(
        "--workspace",
        action="append",
        metavar="[NAME=]DIR",
        help="served at /w/NAME, by default the folder's name; the first is also /w/default",
    )
    add("--host", default=usual.host, help="default: %(default)s")
    add("--port", type=int, default=usual.port, help="default: %(default)s; 0 picks a free one")
    add("--public", action="store_true", help="serve anyone while a workspace has had no key")
    add("--cors", action="append", default=[], metavar="ORIGIN", help="let its pages call")
    add("--server", choices=("builtin", "uvicorn"), default=usual.server)
    add("--tls-cert", dest="certificate", metavar="FILE", help="serve HTTPS with this chain")
    add("--tls-key", dest="private_key", metavar="FILE")
    add("--access-log", action="store_true", help="log each request")
    add(
        "--grace",
        type=float,
        default=usual.grace,
        metavar="SECONDS",
        help="how long runs may go on after SIGTERM (default: %(default)s)",
    )


def main(arguments: Namespace) -> int:
    if not 0 <= arguments.port < 2**16:
        raise BadConfig("--port must be from 0 to 65535")
    folders = _named(arguments.workspace or ["."])
    app = LLAMPHouse(workspace=folders, public=arguments.public, cors=arguments.cors)
    serve(app, Listening(*(getattr(arguments, name) for name in Listening._fields)))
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
