"""What a chat can draw on: earlier chats, their digest, and the user's knowledge spaces."""

import base64
from typing import TYPE_CHECKING

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.endpoints import SEARCH_PATIENCE
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.fields import Fields
from llamphouse_server.engine.chats import filing
from llamphouse_server.knowledge import recall
from llamphouse_server.knowledge.recall.digest import preview

if TYPE_CHECKING:
    from llamphouse_server.knowledge.owned import OwnedSpaces


async def search(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    """The best excerpt of each chat that matches, best first."""
    reach, query = recall.Reach(visit.caller.owner, visit.caller.owner), asked.require("q", str)
    excerpts: dict[str, str] = {}
    database = visit.engine.database
    for hit in await recall.search(
        database, reach, query, recall.MOST_HITS, patience=SEARCH_PATIENCE
    ):
        excerpts.setdefault(hit.said.session, hit.excerpt)
    return {"hits": [{"chat": id, "excerpt": excerpt} for id, excerpt in excerpts.items()]}


async def digest(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    database, owner = visit.engine.database, visit.caller.owner
    on = await database.peek(lambda tx: filing.shares_digest(tx, owner))
    return {"on": on, "preview": await preview(database, owner, owner)}


async def share_digest(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    owner, on = visit.caller.owner, asked.require("on", bool)
    await visit.engine.database.write(lambda tx: filing.share_digest(tx, owner, on))
    return {}


async def spaces(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    from llamphouse_server.knowledge.folders import read_folders

    found = await _spaces(visit).listing(visit.caller.owner)
    readers = [
        agent.id
        for agent in visit.engine.roster.usable(visit.caller)
        if "knowledge" in visit.engine.toolsets.wanted_by(agent) and read_folders(agent)[1]
    ]
    return {"spaces": found, "agents": readers}


async def add_space(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    return await _spaces(visit).create(visit.caller.owner, asked.require("name", str))


async def delete_space(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await _spaces(visit).delete(visit.caller.owner, visit.request.params["id"])
    return {}


async def add_file(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    try:
        content = base64.b64decode(asked.require("data", str), validate=True)
    except ValueError:
        asked.refuse("data", "must be the file in base64")
    where = visit.caller.owner, visit.request.params["id"], asked.require("path", str)
    await _spaces(visit).add_file(*where, content)
    return {}


async def remove_file(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    where = visit.caller.owner, visit.request.params["id"], asked.require("path", str)
    await _spaces(visit).remove_file(*where)
    return {}


def _spaces(visit: Visit) -> "OwnedSpaces":
    from llamphouse_server.knowledge.toolset import knowledge_of

    return knowledge_of(visit.engine).spaces
