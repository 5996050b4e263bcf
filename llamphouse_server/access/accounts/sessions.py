"""Signing in and staying so. Only a token's hash is stored, and it is looked up each time."""

import secrets
import time
from functools import partial
from typing import NamedTuple

from llamphouse_server.access.accounts import passwords, people
from llamphouse_server.access.keys import token_hash
from llamphouse_server.access.stays import Ticket
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.store import accounts
from llamphouse_server.store.accounts import SignIn, User
from llamphouse_server.store.interface import Database, Tx

LIFE_SECONDS, IDLE_SECONDS = 30 * 86400, 7 * 86400
SEEN_SECONDS = 600  # How stale `seen_at` may get, so that reading is seldom a write.
WRONG = "the email or the password is wrong"


class SignedIn(NamedTuple):
    user: User
    sign_in: SignIn
    operator: bool


async def verify(database: Database, email: str, password: str, client: str) -> User:
    """An unknown email, a wrong password and a suspended account all look alike."""
    email = people.tidy_email(email)
    await database.write(partial(passwords.count_try, email=email, client=client))
    user = await database.peek(partial(people.by_email, email=email))
    known = user.password_hash if user else passwords.NOBODYS
    if not (await passwords.matches(password, known) and user and not user.suspended):
        raise Forbidden(WRONG)
    return user


def begin(tx: Tx, user: User, browser: str) -> str:
    """Gives the token."""
    _check_unchanged(tx, user)
    passwords.forgive_tries(tx, user.email)
    for earlier in accounts.every(tx, SignIn, user_id=user.id):
        if not _is_live(earlier):
            end(tx, user, earlier.id)
    token, now = secrets.token_urlsafe(32), time.time()
    accounts.insert(
        tx, SignIn(people.new_id(), user.id, browser[:300], now, now, token_hash(token))
    )
    return token


def _find(tx: Tx, hashed: str) -> SignedIn | None:
    sign_in = accounts.one(tx, SignIn, token_hash=hashed)
    if not (sign_in and _is_live(sign_in)):
        return None
    user = accounts.one(tx, User, id=sign_in.user_id, suspended=0)
    return user and SignedIn(user, sign_in, people.is_operator(tx, user))


def _is_operator(tx: Tx, hashed: str) -> bool:
    return bool((found := _find(tx, hashed)) and found.operator)


def ticket(found: SignedIn) -> Ticket:
    holds = _is_operator if found.operator else _find
    return Ticket(holds, (found.sign_in.token_hash,), "this session has ended; sign in again")


async def resume(database: Database, token: str) -> SignedIn | None:
    found, now = await database.peek(partial(_find, hashed=token_hash(token))), time.time()
    if found and found.sign_in.seen_at < now - SEEN_SECONDS:
        await database.write(lambda tx: accounts.update(tx, found.sign_in, seen_at=now))
    return found


def of(tx: Tx, user: User) -> list[SignIn]:
    live = filter(_is_live, accounts.every(tx, SignIn, user_id=user.id))
    return sorted(live, key=lambda sign_in: -sign_in.created_at)


def end(tx: Tx, user: User, id: str) -> bool:
    return bool(accounts.delete(tx, SignIn, user_id=user.id, id=id))


def set_password(tx: Tx, user: User, password_hash: str, keep: SignIn | None = None) -> None:
    """Ends every sign-in but the one to `keep`."""
    _check_unchanged(tx, user)
    passwords.forgive_tries(tx, user.email)
    accounts.update(tx, user, password_hash=password_hash)
    for sign_in in of(tx, user):
        if not (keep and sign_in.id == keep.id):
            end(tx, user, sign_in.id)


def _check_unchanged(tx: Tx, user: User) -> None:
    """A password takes a while to check, and may have been replaced meanwhile."""
    tx.lock("accounts")
    terms = {"password_hash": user.password_hash, "suspended": user.suspended}
    if not accounts.one(tx, User, id=user.id, **terms):
        raise Forbidden(WRONG)


def _is_live(sign_in: SignIn) -> bool:
    return time.time() < min(sign_in.created_at + LIFE_SECONDS, sign_in.seen_at + IDLE_SECONDS)
