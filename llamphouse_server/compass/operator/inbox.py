"""What waits for the operator's word: calls of tools, and tool files."""

import asyncio
import time
from importlib.util import decode_source
from typing import cast

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.operator import asking
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Decision
from llamphouse_server.store import shared_approvals, survey
from llamphouse_server.store.interface import Tx, scope
from llamphouse_server.tools.tool_files import approvals as files
from llamphouse_server.tools.tool_files.toolset import ToolFiles


async def approvals(visit: Visit, viewer: Viewer) -> Json:
    def read(tx: Tx) -> Json:
        now = time.time()
        found = survey.approvals(tx, now, asking.PAGE)
        listed, members = survey.count_approvals(tx, now)
        shared = shared_approvals.count(tx, now)
        shown = [question | {"owner": owner} for owner, question in found]
        shown += [each._asdict() for each in shared_approvals.waiting(tx, now, asking.PAGE)]
        more = listed + shared - len(shown)
        return {"approvals": shown, "more": more, "members": members - shared}

    return await visit.engine.database.read(read)


async def decide(visit: Visit, viewer: Viewer) -> Json:
    decision = await _decision(visit, "approval")
    run = await visit.engine.decide(asking.as_owner(visit), decision)
    return {"local": run.local}


async def decide_shared(visit: Visit, viewer: Viewer) -> Json:
    """The one thing that an operator does in a member's chat. The reply tells nothing of it."""
    decision = await _decision(visit, "shared")
    owner = await visit.engine.database.read(
        lambda tx: shared_approvals.owner_of(tx, decision.approval, time.time())
    )
    if not owner:
        raise NotFound("no member is asking for this approval; it may have been decided or expired")
    scope.set(owner)
    await visit.engine.decide(Caller(owner, operator=True), decision)
    return {}


async def tool_files(visit: Visit, viewer: Viewer) -> Json:
    found = await asyncio.to_thread(files.list_tool_files, *_folders(visit))
    return {"files": list(map(_report, found))}


async def approve_tool_file(visit: Visit, viewer: Viewer) -> Json:
    sha256 = Fields(await visit.json(), "the request").require("sha256", str)
    name = asking.named(visit, "name")
    await asyncio.to_thread(files.approve_tool_file, *_folders(visit), name, sha256)
    return {}


async def _decision(visit: Visit, key: str) -> Decision:
    given = Fields(await visit.json(), "the request")
    given.only(("approved",))
    return Decision(asking.named(visit, key), given.require("approved", bool))


def _folders(visit: Visit) -> tuple[str, str]:
    premises = cast(ToolFiles, visit.engine.toolsets["tool_files"]).premises
    return premises.folder, premises.state


def _report(file: files.ToolFile) -> Json:
    return {key: getattr(file, key) for key in ("name", "status", "sha256", "problem")} | {
        # As Python will decode it: a coding line can make code look like a comment.
        "source": decode_source(file.source),
        "requires": file.declaration and file.declaration.requires._asdict(),
    }
