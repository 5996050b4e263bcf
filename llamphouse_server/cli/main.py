"""The command line. A subcommand's module is loaded only when it is the one that runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from llamphouse import __version__
from llamphouse_server.domain.errors import Fault

# Each is a module here, with `configure(parser)` and `main(arguments) -> exit status`.
COMMANDS = {
    "init": "make a workspace",
    "chat": "talk to an agent in the terminal",
    "check": "check the config, the models and the tools",
    "serve": "serve workspaces, or the application in APP.py, over HTTP",
    "ui": "open Compass on a workspace, beside the scripts that use it",
    "worker": "execute the runs that servers accept",
    "key": "add, list and remove API keys",
    "user": "add the first user of Compass, or set a password",
    "tools": "list and approve tool files",
    "store": "copy the store to Postgres, or back it up",
    "purge": "remove what is older than the retention policy allows",
    "erase": "remove all of one person's data",
    "index": "index the agents' knowledge folders, and name the files that cannot be read",
    "mcp": "serve the agents as MCP tools on stdin and stdout",
    "run": "run the engine on stdin and stdout, as the SDK does in local mode",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] and words[0] not in COMMANDS and any(word.endswith(".py") for word in words):
        words.insert(0, "serve")
    parser = argparse.ArgumentParser(prog="llamphouse", description="Durable agents.")
    parser.add_argument("--version", action="version", version=f"llamphouse {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if words[:1] == [name]:
            module = import_module(f"llamphouse_server.cli.{name}")
            module.configure(command)
    arguments = parser.parse_args(words or ["--help"])
    try:
        return int(module.main(arguments))
    except Fault as fault:
        print(f"llamphouse: {fault}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
