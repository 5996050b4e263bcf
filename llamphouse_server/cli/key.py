"""`llamphouse key add|list|remove`. A running server sees each change at once."""

import asyncio
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.access import keys
from llamphouse_server.cli.options import add_workspace, require_folder
from llamphouse_server.domain.owners import Key
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.keys import in_use
from llamphouse_server.workspace import Workspace

T = TypeVar("T")


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    adding = actions.add_parser("add", help="make a key, and show it this once")
    add = adding.add_argument
    add("name")
    add("--owner", help="whose threads it reaches (default: its name; `local` for local mode's)")
    add("--agent", action="append", metavar="A,B", help="the only agents that it may use")
    add("--callback", action="append", metavar="URL", help="may be called, with all below it")
    add("--rate", type=int, default=keys.PER_MINUTE, help="requests a minute (%(default)s)")
    add("--operator", action="store_true", help="may approve the host's tools and set config")
    listing = actions.add_parser("list", help="show the keys, without their secrets")
    removing = actions.add_parser("remove", help="end a key; its owner's threads stay")
    removing.add_argument("name", metavar="ID_OR_NAME")
    for action, perform in ((adding, _add), (listing, _list), (removing, _remove)):
        add_workspace(action)
        action.add_argument("--json", action="store_true", help="print JSON")
        action.set_defaults(perform=perform)


def main(arguments: Namespace) -> int:
    report, text = arguments.perform(arguments)
    print(json.dumps(report) if arguments.json else text)
    return 0


def _add(given: Namespace) -> tuple[Json, str]:
    agents = given.agent and ",".join(given.agent).replace(",", " ").split()
    terms = given.name, given.owner, agents, given.callback, given.rate, given.operator
    key, token = _write(given, lambda tx: keys.add(tx, *terms))
    text = f"{_line(key)}\n\nkey:    {token}\nsecret: {key.secret}\n\nNeither is shown again."
    return {"key": token, "secret": key.secret} | _report(key), text


def _list(given: Namespace) -> tuple[list[Json], str]:
    require_folder(given.workspace)
    found = _write(given, in_use)
    return list(map(_report, found)), "\n".join(map(_line, found)) or "There are no keys."


def _remove(given: Namespace) -> tuple[Json, str]:
    require_folder(given.workspace)
    key = _write(given, lambda tx: keys.remove(tx, given.name))
    return _report(key), f"Removed {key.id} ({key.name})."


def _write(given: Namespace, work: Callable[[Tx], T]) -> T:
    async def write() -> T:
        database = await Workspace(given.workspace).open_database()
        try:
            return await database.write(work)
        finally:
            await database.close()

    return asyncio.run(write())


def _report(key: Key) -> Json:
    return {k: value for k, value in key._asdict().items() if k not in ("token_hash", "secret")}


def _line(key: Key) -> str:
    agents = "all" if key.agents is None else ",".join(key.agents)
    return (
        f"{key.id}  {key.name}  owner={key.owner}  agents={agents}  rate={key.per_minute}/min"
        f"  callbacks={','.join(key.callbacks) or 'none'}{'  operator' * key.operator}"
    )
