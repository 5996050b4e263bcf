"""Agents that callers define and store. Each belongs to its owner, and is confined."""

import time

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.access import confinement
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.agents.roster import Roster
from llamphouse_server.store import records
from llamphouse_server.store.interface import Tx

KIND = "assistant"


def create(tx: Tx, caller: Caller, definition: Json) -> Json:
    return _put(tx, caller, {"id": new_id("asst"), "created_at": int(time.time())} | definition)


def get(tx: Tx, caller: Caller, id: str, *, lock: bool = False) -> Json:
    caller.check(id)
    if not (found := records.get(tx, caller.owner, KIND, id, lock=lock)):
        raise NotFound(f"No assistant found with id '{id}'.")
    return found


def every(tx: Tx, caller: Caller) -> list[Json]:
    return [found for found in records.every(tx, caller.owner, KIND) if caller.may_use(found["id"])]


def change(tx: Tx, caller: Caller, id: str, changes: Json) -> Json:
    return _put(tx, caller, get(tx, caller, id, lock=True) | changes)


def delete(tx: Tx, caller: Caller, id: str) -> None:
    """Its threads stay, and its unfinished runs go on: each has stored what it needs."""
    confinement.check_entry(Fields({}, "the assistant"), caller)
    get(tx, caller, id, lock=True)
    records.delete(tx, caller.owner, KIND, id)


def roster_with(roster: Roster, caller: Caller, assistant: Json) -> Roster:
    """A key that is limited to a stored assistant may use it, though it may define none."""
    app = Fields({"agents": [_entry(assistant)]}, "the assistant")
    return roster.with_app(app, remote=caller._replace(agents=None))


def _entry(assistant: Json) -> Json:
    return {"id": assistant["id"], "instructions": assistant.get("instructions")}


def _put(tx: Tx, caller: Caller, assistant: Json) -> Json:
    confinement.check_entry(Fields(_entry(assistant), "the assistant"), caller)
    records.put(tx, caller.owner, KIND, assistant["id"], assistant)
    return assistant
