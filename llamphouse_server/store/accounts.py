"""Users, their organizations, invitations and sign-ins. None of them belongs to an owner."""

from typing import NamedTuple, TypeVar

from llamphouse_server.store.interface import Tx


class Organization(NamedTuple):
    id: str
    name: str
    home: int


class User(NamedTuple):
    id: str
    email: str
    name: str
    organization: str
    role: str
    suspended: int
    password_hash: str


class Invitation(NamedTuple):
    id: str
    email: str
    organization: str
    role: str
    inviter: str
    expires_at: float
    token_hash: str


class SignIn(NamedTuple):
    id: str
    user_id: str
    browser: str
    created_at: float
    seen_at: float
    token_hash: str


Record = TypeVar("Record", Organization, User, Invitation, SignIn)
_TABLES = {
    Organization: "organizations",
    User: "users",
    Invitation: "invitations",
    SignIn: "sign_ins",
}


def every(tx: Tx, kind: type[Record], **equal: object) -> list[Record]:
    sql = f"SELECT {', '.join(kind._fields)} FROM {_TABLES[kind]}{_where(equal)}"
    return [kind(*row) for row in tx.execute(sql, tuple(equal.values()))]


def one(tx: Tx, kind: type[Record], **equal: object) -> Record | None:
    return next(iter(every(tx, kind, **equal)), None)


def insert(tx: Tx, record: Record) -> None:
    marks = ", ".join("?" * len(record))
    tx.execute(f"INSERT INTO {_TABLES[type(record)]} VALUES ({marks})", tuple(record))


def update(tx: Tx, record: Record, **changes: object) -> None:
    sql = f"UPDATE {_TABLES[type(record)]} SET {' = ?, '.join(changes)} = ? WHERE id = ?"
    tx.execute(sql, (*changes.values(), record.id))


def delete(tx: Tx, kind: type[Record], **equal: object) -> int:
    return tx.execute(f"DELETE FROM {_TABLES[kind]}{_where(equal)}", tuple(equal.values())).rowcount


def tries_since(tx: Tx, subject: str, since: float) -> list[float]:
    """Oldest first. Everyone's earlier ones are forgotten."""
    tx.execute("DELETE FROM password_tries WHERE tried_at < ?", (since,))
    sql = "SELECT tried_at FROM password_tries WHERE subject = ? ORDER BY tried_at"
    return [tried_at for (tried_at,) in tx.execute(sql, (subject,))]


def add_try(tx: Tx, subject: str, now: float) -> None:
    tx.execute("INSERT INTO password_tries VALUES (?, ?)", (subject, now))


def forget_tries(tx: Tx, subject: str) -> None:
    tx.execute("DELETE FROM password_tries WHERE subject = ?", (subject,))


def _where(equal: dict[str, object]) -> str:
    return f" WHERE {' = ? AND '.join(equal)} = ?" if equal else ""
