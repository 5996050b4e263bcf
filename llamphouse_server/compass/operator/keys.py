"""API keys."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.access import keys
from llamphouse_server.access.accounts import people
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.operator.asking import named
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import Key
from llamphouse_server.store.interface import EVERYONE, Tx, scope
from llamphouse_server.store.keys import in_use

SHOWN = ("id", "name", "owner", "agents", "callbacks", "per_minute", "created_at", "operator")


async def listing(visit: Visit, viewer: Viewer) -> Json:
    scope.set(EVERYONE)
    return {
        "keys": list(map(_report, await visit.engine.database.read(in_use))),
        "own": viewer.caller.key,
        "keyless": not await visit.site.workspaces[visit.workspace].gate.needs_key(),
    }


async def add(visit: Visit, viewer: Viewer) -> Json:
    given = Fields(await visit.json(), "the key")
    given.only(("name", "owner", "agents", "callbacks", "per_minute", "operator"))
    name, owner = given.require("name", str), given.get("owner", str)
    reach = given.strings("agents"), given.strings("callbacks")
    terms = given.count("per_minute") or keys.PER_MINUTE, bool(given.get("operator", bool))

    def make(tx: Tx) -> tuple[Key, str]:
        key, token = keys.add(tx, name, owner, *reach, *terms)
        if key.operator and viewer.id:
            people.note_operator_key(tx, viewer.id, key.id)
        return key, token

    scope.set(EVERYONE)
    key, token = await visit.engine.database.write(make)
    return _report(key) | {"key": token, "secret": key.secret}


async def remove(visit: Visit, viewer: Viewer) -> Json:
    id = named(visit, "key")
    scope.set(EVERYONE)
    return _report(await visit.engine.database.write(lambda tx: keys.remove(tx, id)))


def _report(key: Key) -> Json:
    return {name: getattr(key, name) for name in SHOWN}
