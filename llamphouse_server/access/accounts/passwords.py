"""Passwords: hashed with scrypt, away from the event loop, and guessed only slowly."""

import asyncio
import hashlib
import hmac
import math
import secrets
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from llamphouse_server.access.keys import token_hash
from llamphouse_server.domain.errors import Invalid, RateLimited
from llamphouse_server.store import accounts
from llamphouse_server.store.interface import Tx

SHORTEST, LONGEST = 8, 1024
COST = "32768:8:3"  # scrypt's N, r and p, which take 32 MiB.
NOBODYS = f"{COST}:00:"  # Matches no password, and takes as long as any to say so.
WINDOW_SECONDS = 300
TRIES_AN_EMAIL, TRIES_A_CLIENT = 10, 100

# A crowd at the sign-in form takes neither all memory nor the threads that runs need.
_hashers = ThreadPoolExecutor(2, "scrypt")


async def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"a password must have {SHORTEST} to {LONGEST} characters")
    return await _hash(password, f"{COST}:{secrets.token_hex(16)}")


async def matches(password: str, stored: str) -> bool:
    recipe = stored.rpartition(":")[0]
    return hmac.compare_digest(await _hash(password[: LONGEST + 1], recipe), stored)


def count_try(tx: Tx, email: str, client: str) -> None:
    """Counted before it is checked, so that many at once gain nothing."""
    tx.lock("password tries")
    now = time.time()
    allowed = {_subject(email): TRIES_AN_EMAIL, token_hash(f"client {client}"): TRIES_A_CLIENT}
    for subject, most in allowed.items():
        tries = accounts.tries_since(tx, subject, now - WINDOW_SECONDS)
        if len(tries) >= most:
            wait = math.ceil(tries[0] + WINDOW_SECONDS - now)
            raise RateLimited(f"too many tries; try again in {math.ceil(wait / 60)} min", wait)
    for subject in allowed:
        accounts.add_try(tx, subject, now)


def forgive_tries(tx: Tx, email: str) -> None:
    tx.lock("password tries")
    accounts.forget_tries(tx, _subject(email))


def _subject(email: str) -> str:
    return token_hash(f"email {email}")  # People type their password into this field too.


async def _hash(password: str, recipe: str) -> str:
    n, r, p, salt = recipe.split(":")
    # Keyboards differ in how they spell one accented letter.
    secret = unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")

    def work() -> bytes:
        cost = {"n": int(n), "r": int(r), "p": int(p)}
        return hashlib.scrypt(secret, salt=bytes.fromhex(salt), maxmem=2**27, dklen=32, **cost)

    return f"{recipe}:{(await asyncio.get_running_loop().run_in_executor(_hashers, work)).hex()}"
