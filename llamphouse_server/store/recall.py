"""What was said, as far as one reader may see it."""

from collections.abc import Collection
from typing import NamedTuple

from llamphouse_server.domain.owners import MEMBER
from llamphouse_server.store.interface import Row, Tx, load

_SAID = (
    "SELECT e.owner, e.thread, t.name, t.agent, e.position, m.id, m.role, m.run, e.person,"
    " m.created_at, m.content FROM {} e"
    " CROSS JOIN messages m CROSS JOIN threads t WHERE t.owner = e.owner AND t.id = e.thread"
    " AND m.owner = e.owner AND m.thread = e.thread AND m.position = e.position"
)


class Reach(NamedTuple):
    """Whose messages. Each field that is set narrows it."""

    owner: str | None  # None is every owner but the people with accounts.
    person: str | None = None
    thread: str | None = None
    agents: frozenset[str] | None = None
    for_model: bool = False  # Leaves out what is withheld from models.


class Said(NamedTuple):
    owner: str
    session: str
    thread: str | None  # The name.
    agent: str
    position: int
    id: str
    role: str
    run: str | None
    person: str | None
    created_at: float
    text: str


def by_entry(tx: Tx, reach: Reach, ids: Collection[int]) -> list[Said]:
    if not ids:
        return []
    if tx.dialect == "postgres":
        return _said(tx, reach, "AND e.id = ANY(?::bigint[])", str(set(ids)))
    sql = _SAID.format("json_each(?) ids CROSS JOIN recall_sqlite")
    where, values = _within(reach)
    rows = tx.execute(f"{sql} AND e.id = ids.value{where}", (str(list(ids)), *values))
    return list(map(_one, rows))


def at(tx: Tx, reach: Reach, thread: str, position: int, way: str = "=") -> Said | None:
    """The message at that position, or with `<` or `>` the nearest on that side."""
    order = f"ORDER BY e.position {'DESC' if way == '<' else 'ASC'} LIMIT 1"
    found = _said(
        tx, reach, f"AND e.thread = ? AND e.position {way} ?", thread, position, end=order
    )
    return found[0] if found else None


def has_others(tx: Tx, owner: str, thread: str, person: str) -> bool:
    sql = "SELECT 1 FROM messages WHERE owner = ? AND thread = ? AND person <> ? LIMIT 1"
    return bool(tx.execute(sql, (owner, thread, person)).fetchone())


def recent_threads(tx: Tx, reach: Reach, most: int) -> list[tuple[str, float, int]]:
    """Those that the person began: each with when it was last used, and its number of turns."""
    where, values = _agents(reach)
    whose, person = ("= ?", [reach.person]) if reach.person else ("IS NULL", [])
    sql = (
        f"SELECT id, updated_at, turns FROM threads t WHERE owner = ? AND person {whose}"
        f" AND parent IS NULL AND turns > 0{where} ORDER BY updated_at DESC LIMIT {most}"
    )
    return tx.execute(sql, (reach.owner, *person, *values)).fetchall()


def opening(tx: Tx, reach: Reach, thread: str) -> str | None:
    """The first thing that the person said there. It needs no index."""
    sql = (
        "SELECT content FROM messages WHERE owner = ? AND thread = ? AND position > 0"
        " AND role = 'user' AND withheld = 0 AND COALESCE(person, '') = ? ORDER BY position LIMIT 1"
    )
    row = tx.execute(sql, (reach.owner, thread, reach.person)).fetchone()
    content = load(row[0]) if row else {}
    return None if content.get("internal") else content.get("text")


def last_question(tx: Tx, owner: str, thread: str) -> str:
    sql = (
        "SELECT content FROM messages WHERE owner = ? AND thread = ? AND position > 0"
        " AND role = 'user' AND withheld = 0 ORDER BY position DESC LIMIT 1"
    )
    row = tx.execute(sql, (owner, thread)).fetchone()
    return str(load(row[0]).get("text", "")) if row else ""


def agents_of_key(tx: Tx, owner: str, id: str) -> frozenset[str] | None:
    row = tx.execute(
        "SELECT agents FROM api_keys WHERE owner = ? AND id = ?", (owner, id)
    ).fetchone()
    agents = load(row[0]) if row else None
    return None if agents is None else frozenset(agents)


def _said(tx: Tx, reach: Reach, which: str, *given: object, end: str = "") -> list[Said]:
    where, values = _within(reach)
    sql = f"{_SAID.format(f'recall_{tx.dialect}')} {which}{where} {end}"
    return list(map(_one, tx.execute(sql, (*given, *values))))


def _within(reach: Reach) -> tuple[str, list[str]]:
    where, values = _agents(reach)
    for column in ("owner", "person", "thread"):
        if (value := getattr(reach, column)) is not None:
            where, values = f"{where} AND e.{column} = ?", [*values, value]
    if reach.owner is None:
        where += f" AND substr(e.owner, 1, {len(MEMBER)}) <> '{MEMBER}'"
    return where + " AND m.withheld = 0" * reach.for_model, values


def _agents(reach: Reach) -> tuple[str, list[str]]:
    if reach.agents is None:
        return "", []
    return f" AND t.agent IN (NULL{', ?' * len(reach.agents)})", list(reach.agents)


def _one(row: Row) -> Said:
    said = Said(*row)
    return said._replace(person=said.person or None, text=load(said.text)["text"])
