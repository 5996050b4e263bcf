"""`llamphouse user add|password|list`. Everyone else joins by an invitation, made in Compass."""

import asyncio
import getpass
import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from llamphouse_server.access.accounts import passwords, people, sessions
from llamphouse_server.cli.options import add_workspace, require_folder
from llamphouse_server.domain.errors import Invalid, NotFound
from llamphouse_server.store.accounts import User, every
from llamphouse_server.store.interface import Database, Tx
from llamphouse_server.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    adding = actions.add_parser("add", help="make an owner of the home organization: an operator")
    resetting = actions.add_parser("password", help="set a password, and sign its user out")
    listing = actions.add_parser("list", help="show the users")
    for action in (adding, resetting):
        action.add_argument("email")
    adding.add_argument("--name", help="default: the email up to its @")
    adding.add_argument("--organization", default="Home", help="its name, for the first user")
    for action, perform in ((adding, _add), (resetting, _reset), (listing, _list)):
        add_workspace(action)
        action.set_defaults(perform=perform)


def main(given: Namespace) -> int:
    async def perform() -> None:
        database = await Workspace(given.workspace).open_database()
        try:
            print(await given.perform(database, given))
        finally:
            await database.close()

    if given.perform is not _add:
        require_folder(given.workspace)
    given.password = _read_password() if "email" in given else None
    asyncio.run(perform())
    return 0


async def _add(database: Database, given: Namespace) -> str:
    name = given.name or given.email.partition("@")[0]
    terms = given.email, name, await passwords.hashed(given.password), given.organization
    user = await database.write(lambda tx: people.add_owner(tx, *terms))
    return f"{user.email} can sign in at /compass. From now on the API needs a key."


async def _reset(database: Database, given: Namespace) -> str:
    if not (user := await database.read(partial(people.by_email, email=given.email))):
        raise NotFound("no user has that email; see `llamphouse user list`")
    hashed = await passwords.hashed(given.password)
    await database.write(lambda tx: sessions.set_password(tx, user, hashed))
    return f"{user.email} has a new password, and is signed out everywhere."


async def _list(database: Database, given: Namespace) -> str:
    def lines(tx: Tx) -> list[str]:
        return sorted(
            f"{user.email}  {user.role} of {people.organization(tx, user.organization).name!r}"
            f"{'  operator' * people.is_operator(tx, user)}{'  suspended' * user.suspended}"
            for user in every(tx, User)
        )

    return "\n".join(await database.read(lines)) or "There are no users."


def _read_password() -> str:
    """Never an argument, which other users of the machine could read."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("Again: "):
        raise Invalid("the two passwords differ; nothing was changed")
    return password
