"""Who has an account, in which organization and role, and who may change that."""

import re
import secrets
import time
from typing import NamedTuple

from llamphouse_server.access import keys
from llamphouse_server.access.keys import token_hash
from llamphouse_server.domain.errors import Conflict, Forbidden, Invalid, NotFound
from llamphouse_server.domain.fields import storable
from llamphouse_server.domain.owners import LOCAL
from llamphouse_server.store import accounts, records
from llamphouse_server.store import keys as stored_keys
from llamphouse_server.store.accounts import Invitation, Organization, SignIn, User
from llamphouse_server.store.interface import Tx

ROLES = ("member", "admin", "owner")
INVITATION_SECONDS = 7 * 86400
LONGEST_NAME = 100


class Manager(NamedTuple):
    id: str  # A user's or a key's.
    role: str
    organization: str | None  # None for an operator, whose role holds in all of them.

    def sees(self, organization: str) -> bool:
        return self.organization in (None, organization)

    def check(self, *roles: str) -> None:
        """Whether it may deal with people who have, or are to have, these roles."""
        if self.role == "member":
            raise Forbidden("only an organization's owners and admins manage its people")
        if "owner" in roles and self.role != "owner":
            raise Forbidden("only an owner may make or change an owner")


def tidy_email(email: str) -> str:
    return email.strip().lower()


def by_email(tx: Tx, email: str) -> User | None:
    return accounts.one(tx, User, email=tidy_email(email)) if storable(email) else None


def is_operator(tx: Tx, user: User) -> bool:
    return user.role != "member" and bool(organization(tx, user.organization).home)


def organization(tx: Tx, id: str) -> Organization:
    if not (found := storable(id) and accounts.one(tx, Organization, id=id)):
        raise _missing("organization")
    return found


def add_owner(tx: Tx, email: str, name: str, password_hash: str, home_name: str) -> User:
    """For the command line: an owner of the home organization, which the first one founds."""
    tx.lock("accounts")
    home = accounts.one(tx, Organization, home=1) or _found(tx, home_name, home=True)
    return _add(tx, _unused(tx, email), name, home.id, "owner", password_hash)


def add_organization(tx: Tx, manager: Manager, name: str) -> Organization:
    if manager.organization or manager.role != "owner":
        raise Forbidden("only an owner of the home organization may add another")
    return _found(tx, name, home=False)


def invite(tx: Tx, manager: Manager, email: str, to: str, role: str) -> tuple[Invitation, str]:
    """The invitation and its token, which can never be shown again."""
    tx.lock("accounts")
    manager.check(role)
    if not manager.sees(organization(tx, to).id):
        raise _missing("organization")
    email, token = _unused(tx, email), secrets.token_urlsafe(32)
    for earlier in accounts.every(tx, Invitation, email=email, organization=to):
        withdraw(tx, manager, earlier.id)
    expires_at = time.time() + INVITATION_SECONDS
    invitation = Invitation(new_id(), email, to, role, manager.id, expires_at, token_hash(token))
    accounts.insert(tx, invitation)
    return invitation, token


def withdraw(tx: Tx, manager: Manager, id: str) -> None:
    manager.check()
    invitation = storable(id) and accounts.one(tx, Invitation, id=id)
    if not (invitation and manager.sees(invitation.organization)):
        raise _missing("invitation")
    manager.check(invitation.role)
    accounts.delete(tx, Invitation, id=id)


def invitation_for(tx: Tx, token: str) -> Invitation:
    invitation = accounts.one(tx, Invitation, token_hash=token_hash(token))
    if not invitation or invitation.expires_at < time.time():
        raise NotFound(
            "this invitation has been used, was withdrawn or has expired; ask for another"
        )
    return invitation


def join(tx: Tx, token: str, name: str, password_hash: str) -> User:
    tx.lock("accounts")
    invited = invitation_for(tx, token)
    return _add(tx, invited.email, name, invited.organization, invited.role, password_hash)


def change(tx: Tx, manager: Manager, id: str, role: str | None, suspended: bool | None) -> None:
    tx.lock("accounts")
    manager.check()
    user = storable(id) and accounts.one(tx, User, id=id)
    if not (user and manager.sees(user.organization)):
        raise _missing("user")
    role, barred = role or user.role, user.suspended if suspended is None else int(suspended)
    manager.check(user.role, role)
    owners = accounts.every(tx, User, organization=user.organization, role="owner", suspended=0)
    if owners == [user] and (barred or role != "owner"):
        raise Conflict("an organization must keep an owner; make someone else one first")
    accounts.update(tx, user, role=role, suspended=barred)
    if barred:
        accounts.delete(tx, SignIn, user_id=id)
    if barred or ROLES.index(role) < ROLES.index(user.role):
        accounts.delete(tx, Invitation, inviter=id)  # Or a link of their own would let them back.
    if barred or role == "member":
        _end_operator_keys(tx, id)


def note_operator_key(tx: Tx, maker: str, key: str) -> None:
    """`maker` is the id of a user, or of another key."""
    records.put(tx, LOCAL, _keys_of(maker), key, {"id": key})


def new_id() -> str:
    return secrets.token_hex(8)


def _end_operator_keys(tx: Tx, maker: str) -> None:
    """With what was made with them, since any of that would let their maker back."""
    in_use = {key.id for key in stored_keys.in_use(tx)}
    for made in records.every(tx, LOCAL, _keys_of(maker)):
        if made["id"] in in_use:
            keys.remove(tx, made["id"])
        accounts.delete(tx, Invitation, inviter=made["id"])
        records.delete(tx, LOCAL, _keys_of(maker), made["id"])
        _end_operator_keys(tx, made["id"])


def _keys_of(maker: str) -> str:
    return f"operator key made by {maker}"


def _found(tx: Tx, name: str, *, home: bool) -> Organization:
    founded = Organization(new_id(), _name(name), int(home))
    accounts.insert(tx, founded)
    return founded


def _add(tx: Tx, email: str, name: str, organization: str, role: str, password_hash: str) -> User:
    user = User(new_id(), email, _name(name), organization, role, 0, password_hash)
    accounts.insert(tx, user)
    accounts.delete(tx, Invitation, email=email)
    return user


def _unused(tx: Tx, email: str) -> str:
    email = tidy_email(email)
    if not (len(email) <= 254 and email.isprintable() and re.fullmatch(r"[^@ ]+@[^@ ]+", email)):
        raise Invalid("give an email address, such as name@example.com")
    if by_email(tx, email):
        raise Conflict(f"{email} already has an account")
    return email


def _name(name: str) -> str:
    if not (storable(name := name.strip()) and len(name) <= LONGEST_NAME):
        raise Invalid(f"a name must have 1 to {LONGEST_NAME} characters")
    return name


def _missing(what: str) -> NotFound:
    return NotFound(f"there is no such {what}")
