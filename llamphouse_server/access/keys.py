"""Making and removing API keys. Only a token's hash is stored."""

import hashlib
import secrets
import time

from llamphouse_server.access.allowlist import read_address
from llamphouse_server.domain.errors import Conflict, Forbidden, Invalid, NotFound
from llamphouse_server.domain.fields import nearest, storable
from llamphouse_server.domain.owners import LOCAL, MEMBER, Key
from llamphouse_server.store import keys, outbox
from llamphouse_server.store.interface import Tx

PER_MINUTE = 6000


def token_hash(token: str) -> str:
    # A token has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add(
    tx: Tx,
    name: str,
    owner: str | None = None,
    agents: list[str] | None = None,
    callbacks: list[str] | None = None,
    per_minute: int = PER_MINUTE,
    operator: bool = False,
) -> tuple[Key, str]:
    """The key and its token, which can never be shown again. Its owner defaults to its name."""
    names = [name] if owner is None else [name, owner]
    if not all(storable(text) and text.isprintable() for text in names):
        raise Invalid("a key's name and owner must each be 1 to 512 printable characters")
    if (owner or name).startswith(MEMBER):
        raise Forbidden(
            f"owners that begin with '{MEMBER}' are Compass's users, whose chats are private;"
            " give the key another owner"
        )
    if agents == [] or not 0 < per_minute <= 10**9:
        raise Invalid("a key needs at least one agent, and a rate of 1 to 1,000,000,000 a minute")
    if any(key.name == name for key in keys.in_use(tx)):
        raise Conflict(
            f"there is a key named '{name}'; choose another name, and give --owner to share threads"
        )
    if owner is None and (name == LOCAL or keys.has_had(tx, name)):
        raise Conflict(
            f"the owner '{name}' may already have threads; give --owner {name} to hand them to this"
            " key, or choose another name"
        )
    for address in callbacks or ():
        read_address("--callback", address)
    token, secret = f"lk_{secrets.token_urlsafe(32)}", f"whsec_{secrets.token_urlsafe(32)}"
    id, hashed, now = f"k{secrets.token_hex(4)}", token_hash(token), time.time()
    key = Key(id, owner or name, name, hashed, secret, agents, callbacks or [], per_minute, now)
    key = key._replace(operator=operator)
    keys.insert(tx, key)
    return key, token


def remove(tx: Tx, id_or_name: str) -> Key:
    known = keys.in_use(tx)
    for key in known:
        if id_or_name in (key.id, key.name):
            keys.remove(tx, key)
            outbox.hasten(tx, key)  # So that a server gives them up now, and logs each.
            return key
    raise NotFound(
        f"there is no key '{id_or_name}'; {nearest(id_or_name, [k.name for k in known])}"
    )
