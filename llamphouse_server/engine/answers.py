"""Answering what runs wait for. Each gives the run that its caller knows, going on again."""

import time
from collections.abc import Mapping

from llamphouse_server.domain.errors import Conflict, Forbidden, Invalid, NotFound
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Decision
from llamphouse_server.domain.runs import Run, Wait
from llamphouse_server.engine import joining
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import waits
from llamphouse_server.store.interface import Tx

_ENDINGS = {
    "approved": "has already been approved",
    "denied": "has already been denied",
    "expired": "has expired, and the call did not run",
    "withdrawn": "was withdrawn when its run ended, and the call did not run",
}


def decide(life: Lifecycle, caller: Caller, decision: Decision) -> Run:
    """Of several decisions on one approval, the first holds, and the others are told of it."""
    question = _approval(life.tx, caller, decision.approval).question
    caller.check(question["agent"])
    if decision.approved and question.get("needs_operator") and not caller.operator:
        raise Forbidden(
            f"'{question['tool']}' runs on the host, so only the operator may approve it;"
            " use a key made with `llamphouse key add NAME --operator`"
        )
    life.run(caller.owner, question["run"])
    wait = _approval(life.tx, caller, decision.approval)  # It may have changed before the lock.
    if wait.status == "pending" and wait.deadline > time.time():
        answer = {"args": decision.args, "reason": decision.reason, "token": decision.token}
        wait = wait._replace(status="approved" if decision.approved else "denied", answer=answer)
        life.answer(wait)
    elif not decision.token or decision.token != wait.answer.get("token"):
        ending = "expired" if wait.status == "pending" else wait.status
        raise Conflict(f"the approval '{wait.id}' {_ENDINGS[ending]}", code=f"already_{ending}")
    return life.take_up(life.run(caller.owner, question["run"]), decision.timeout)


def submit_results(life: Lifecycle, caller: Caller, id: str, results: Mapping[str, str]) -> Run:
    """The results of the caller's own tools, by call id: all of those that the run waits for."""
    pending = _waiting_for(life, caller, id, "result", "tool results")
    wanted = [wait.question["id"] for wait in pending]
    if results.keys() != set(wanted):
        raise Invalid(f"expected results for the calls {wanted}, but got {list(results)[:20]}")
    for wait in pending:
        answer = {"output": results[wait.question["id"]]}
        life.answer(wait._replace(status="answered", answer=answer))
    return life.take_up(life.run(caller.owner, id), None)


def reply(life: Lifecycle, caller: Caller, id: str, message: Message) -> Run:
    """The user's answer to an agent's question."""
    joining.give_words(life, _waiting_for(life, caller, id, "input", "an answer")[0], message)
    return life.take_up(life.run(caller.owner, id), None)


def expire(life: Lifecycle, overdue: Wait) -> None:
    root = life.run(overdue.owner, overdue.question["run"])
    life.expire(root)
    life.advance(life.thread(root.owner, root.thread))


def _waiting_for(life: Lifecycle, caller: Caller, id: str, kind: str, what: str) -> list[Wait]:
    run = life.run(caller.owner, id)
    caller.check(run.agent)
    found = [wait for wait in life.pending(run) if wait.kind == kind] * (run.status == "waiting")
    if not found:
        raise Conflict(f"the run '{id}' is not waiting for {what}", code="not_waiting")
    return found


def _approval(tx: Tx, caller: Caller, id: str) -> Wait:
    wait = waits.get(tx, caller.owner, id)
    if not wait or wait.kind != "approval":
        raise NotFound(f"there is no approval '{id}'")
    return wait
