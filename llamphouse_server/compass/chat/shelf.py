"""Chats, their projects and their runs."""

import time
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.endpoints import feed
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.requests import Decision
from llamphouse_server.engine import lookups
from llamphouse_server.engine.chats import filing, pages, sharing, titles
from llamphouse_server.http.asgi import App
from llamphouse_server.store import shared_approvals
from llamphouse_server.store.interface import Tx


def _which(visit: Visit) -> tuple[str, str]:
    """The owner, and the id in the path."""
    return visit.caller.owner, visit.named("id")


async def listing(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await visit.engine.database.read(partial(filing.shelf, owner=visit.caller.owner))


async def page(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    (owner, id), before = _which(visit), asked.name("before")

    def read(tx: Tx) -> Json:
        shared = shared_approvals.ids_of(tx, owner, time.time())
        return pages.page(tx, owner, id, before) | {"shared": shared}

    return await visit.engine.database.read(read)


async def change(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await visit.engine.database.write(lambda tx: filing.change(tx, *_which(visit), asked))


async def delete(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.transact(lambda life: filing.delete(life, *_which(visit)))
    return {}


async def title(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await titles.settle(visit.engine, *_which(visit))


async def export(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await visit.engine.database.read(lambda tx: pages.export(tx, *_which(visit)))


async def add_project(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    owner = visit.caller.owner
    return await visit.engine.database.write(lambda tx: filing.add_project(tx, owner, asked))


async def change_project(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    terms = *_which(visit), asked
    return await visit.engine.database.write(lambda tx: filing.change_project(tx, *terms))


async def delete_project(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.database.write(lambda tx: filing.delete_project(tx, *_which(visit)))
    return {}


async def events(visit: Visit, viewer: Viewer, asked: Fields) -> App:
    return feed(visit, await lookups.run(visit.engine.database, visit.caller, _which(visit)[1]))


async def receipt(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    _, id = _which(visit)
    receipt = await lookups.receipt(visit.engine.database, visit.caller, id)
    usage = (await lookups.run(visit.engine.database, visit.caller, id)).result["usage"]
    return {key: receipt[key] for key in ("agent", "model", "prompt", "tools")} | {"usage": usage}


async def decide(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    decision = Decision(_which(visit)[1], asked.require("approved", bool))
    await visit.engine.decide(visit.caller, decision)
    return {}


async def share(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    terms = visit.caller, (viewer.account or {}).get("name", ""), _which(visit)[1]
    await visit.engine.transact(lambda life: sharing.share(life, *terms))
    return {}


async def stop(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.cancel(visit.caller, _which(visit)[1])
    return {}
