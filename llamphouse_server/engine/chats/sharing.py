"""Showing the operators one call of a private chat, which only they may approve."""

import time

from llamphouse_server.domain.errors import Conflict, NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import shared_approvals, waits


def share(life: Lifecycle, caller: Caller, name: str, id: str) -> None:
    owner = caller.owner
    pending = {wait.id: wait.question for wait in waits.approvals(life.tx, owner, time.time())}
    if not (question := pending.get(id)):
        raise NotFound("no such approval is waiting; it may have been decided or expired")
    if caller.operator or not question.get("needs_operator"):
        raise Conflict("you can decide this approval yourself")
    call = question.get("child") or question["agent"], question["tool"], question["args"]
    shared = shared_approvals.Shared(id, name, *call)
    shared_approvals.add(life.tx, owner, life.run(owner, question["run"]).thread, shared)
