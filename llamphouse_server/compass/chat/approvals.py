"""A chat's approvals: its user decides them, or shows one to the operators."""

import time

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import Conflict, NotFound
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.requests import Decision
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import shared_approvals, waits


async def decide(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    await visit.engine.decide(visit.caller, Decision(_id(visit), asked.require("approved", bool)))
    return {}


async def share(visit: Visit, viewer: Viewer, asked: Fields) -> Json:
    owner, id, account = visit.caller.owner, _id(visit), viewer.account

    def work(life: Lifecycle) -> None:
        pending = {wait.id: wait.question for wait in waits.approvals(life.tx, owner, time.time())}
        if not (question := pending.get(id)):
            raise NotFound("no such approval is waiting; it may have been decided or expired")
        if viewer.operator or not (account and question.get("needs_operator")):
            raise Conflict("you can decide this approval yourself")
        call = question.get("child") or question["agent"], question["tool"], question["args"]
        shared = shared_approvals.Shared(id, account["name"], *call)
        shared_approvals.add(life.tx, owner, life.run(owner, question["run"]).thread, shared)

    await visit.engine.transact(work)
    return {}


def _id(visit: Visit) -> str:
    return Fields(visit.request.params, "the path").name("id") or ""
