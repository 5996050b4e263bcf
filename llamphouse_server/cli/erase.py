"""`llamphouse erase PERSON`."""

import json
from argparse import ArgumentParser, Namespace

from llamphouse_server.cli.options import add_workspace
from llamphouse_server.cli.purge import remove
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import LOCAL, Caller
from llamphouse_server.engine.retention.erasing import erase
from llamphouse_server.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("person", help="the id that the app gave in `from`")
    add("--owner", default=LOCAL, help="the owner of the app's key (default: %(default)s)")
    add("--json", action="store_true", help="print JSON")
    add_workspace(parser)


def main(arguments: Namespace) -> int:
    given = Fields(vars(arguments), "the command")
    person, owner = (given.name(key) or "" for key in ("person", "owner"))
    tally = remove(Workspace(arguments.workspace), lambda it: erase(it, Caller(owner), person))
    text = f"{tally.told().capitalize()}."
    if not any(tally):
        text = f"The owner '{owner}' has nothing of this person's. Name another with --owner."
    print(json.dumps(tally._asdict()) if arguments.json else text)
    return 0
