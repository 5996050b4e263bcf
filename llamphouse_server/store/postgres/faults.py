"""Postgres's errors as ours, each with its remedy."""

import psycopg

from llamphouse_server.domain.errors import StoreFailure, TooLarge
from llamphouse_server.store.interface import Disconnected

# By the start of the SQLSTATE.
REMEDIES = {
    "25006": "point the URL at the primary server",
    "42501": "let this user create a schema in the database, or own the schema 'llamphouse'",
    "53": "give it more disk, memory or connections",
    "55P03": "another session holds a lock; end that session",
    "58": "check its disk",
    "XX": "see its log",
}
LIMIT_EXCEEDED, DEADLOCK, IDLE_TOO_LONG = "54000", "40P01", "25P03"


def translated(error: Exception, place: str) -> Exception:
    """Any other error is a mistake of ours, and stays as it is."""
    if not isinstance(error, psycopg.Error):
        return error
    state, cause = error.sqlstate or "", str(error).partition("\n")[0]
    problem = f"cannot use Postgres at {place} ({cause})"
    if state == LIMIT_EXCEEDED:
        return TooLarge("the names in this request are too long for an index; shorten them")
    for start, remedy in REMEDIES.items():
        if state.startswith(start):
            return StoreFailure(f"{problem}; {remedy}")
    if state == DEADLOCK:
        return Disconnected(f"{problem}; send the request again")
    if isinstance(error, psycopg.OperationalError) or state == IDLE_TOO_LONG:
        return Disconnected(f"{problem}; check that it is running and the URL is right")
    return error
