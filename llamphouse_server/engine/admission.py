"""Taking in a caller's message or decision: one transaction each, and then it is safe."""

import time

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.access.allowlist import check_allowed
from llamphouse_server.domain.errors import Conflict, Invalid, NotFound
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, Decision
from llamphouse_server.domain.runs import FINAL, Hold, Run, Wait
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import reports
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.roster import Roster
from llamphouse_server.engine.setup import digest
from llamphouse_server.store import messages, runs, threads, waits
from llamphouse_server.store.interface import Tx, dump


def find_thread(tx: Tx, caller: Caller, to: Address, *, lock: bool = False) -> Thread | None:
    """An id must exist, but a name that has not been used is only an empty thread."""
    if to.session:
        thread = threads.get(tx, caller.owner, to.session, lock=lock)
        if not thread:
            raise NotFound(f"there is no session '{to.session}'")
        caller.check(thread.agent)
        if to.name not in (None, thread.name):
            raise Invalid("'session' and 'thread' name different threads; give one of them")
        return thread
    agent = caller.agent(to.agent)
    return threads.named(tx, caller.owner, agent, to.name, lock=lock) if to.name else None


def accept(life: Lifecycle, caller: Caller, roster: Roster, ask: Ask) -> Run:
    tx = life.tx
    for name in ("tools_url", "callback"):
        if url := getattr(ask, name):
            check_allowed(caller, name, url)
    thread = find_thread(tx, caller, ask.to, lock=True)
    agent = caller.agent(ask.to.agent or (thread.agent if thread else None))
    fingerprint = _fingerprint(ask, agent) if ask.idempotency_key else None
    if earlier := _earlier(tx, caller, ask, fingerprint):
        return life.take_up(life.run(*earlier.key), ask.timeout)

    setup = roster.setup(caller, agent)
    thread = thread or threads.create(tx, caller.owner, agent, ask.to.name)
    life.locked[thread.id] = thread
    parent = _parent(life, caller, ask, thread)
    line = _make_way(life, thread, ask) if thread.turns else []

    id, now = ask.run or new_id("run"), time.time()
    run = Run(
        *(caller.owner, id, thread.id, 0, agent, parent, setup.id, _request(caller, ask)),
        *(ask.idempotency_key, fingerprint, now, reports.first_result(id, agent, thread)),
        local=life.worker.role == "local",
        deadline=now + ask.timeout if ask.timeout else None,
    )
    run.turn = threads.take_turn(tx, thread, run.person)
    for message in ask.said:
        message.run, message.person = run.id, run.person
    runs.keep_setup(tx, run.owner, setup.id, setup.content)
    if line or not life.worker.suits(run):
        runs.insert(tx, run)
        messages.hold(tx, thread, ask.said)
        life.take_up(run, None)
        life.advance(thread)
    else:
        life.begin(run)
        runs.insert(tx, run)
        life.append(thread, ask.said)
    return life.moved.get(run.key, run)


def decide(life: Lifecycle, caller: Caller, decision: Decision) -> Run:
    """Of several decisions on one approval, the first holds, and the others are told of it."""
    wait = _wait(life.tx, caller, decision.approval)
    run = life.run(caller.owner, wait.run)
    caller.check(run.agent)
    wait = _wait(life.tx, caller, decision.approval)  # It may have changed before the lock.
    if wait.status == "pending" and wait.deadline > time.time():
        answer = {"args": decision.args, "reason": decision.reason, "token": decision.token}
        status = "approved" if decision.approved else "denied"
        waits.save(life.tx, wait._replace(status=status, answer=answer))  # type: ignore[arg-type]
        life.wake(run)
    elif not decision.token or decision.token != wait.answer.get("token"):
        ending = "expired" if wait.status == "pending" else wait.status
        raise Conflict(f"the approval '{wait.id}' {_ENDINGS[ending]}", code=f"already_{ending}")
    return life.take_up(run, decision.timeout)


_ENDINGS = {
    "approved": "has already been approved",
    "denied": "has already been denied",
    "expired": "has expired, and the call did not run",
    "withdrawn": "was withdrawn when its run ended, and the call did not run",
}


def expire(life: Lifecycle, overdue: Wait) -> None:
    run = life.run(overdue.owner, overdue.run)
    wait = waits.get(life.tx, overdue.owner, overdue.id)
    if wait and wait.status == "pending":
        waits.save(life.tx, wait._replace(status="expired"))
        life.wake(run)
        life.advance(life.thread(run.owner, run.thread))


def _wait(tx: Tx, caller: Caller, id: str) -> Wait:
    if not (wait := waits.get(tx, caller.owner, id)):
        raise NotFound(f"there is no approval '{id}'")
    return wait


def _fingerprint(ask: Ask, agent: str) -> str:
    said = [(message.role, message.text, message.images) for message in ask.said]
    body = (said, agent, ask.to[1:], ask.ctx["from"], ask.ctx["meta"], ask.output, ask.callback)
    return digest(dump(_in_key_order(body)))


def _in_key_order(value: object) -> object:
    if isinstance(value, dict):
        return {key: _in_key_order(value[key]) for key in sorted(value)}
    return list(map(_in_key_order, value)) if isinstance(value, list | tuple) else value


def _earlier(tx: Tx, caller: Caller, ask: Ask, fingerprint: str | None) -> Run | None:
    run = runs.get(tx, caller.owner, ask.run) if ask.run else None
    if not run and ask.idempotency_key:
        run = runs.by_idempotency_key(tx, caller.owner, ask.idempotency_key)
        if run and run.fingerprint != fingerprint:
            raise Conflict(
                "this idempotency_key was used for a different request; use a new key",
                code="idempotency_conflict",
            )
    if run:
        caller.check(run.agent)
    return run


def _parent(life: Lifecycle, caller: Caller, ask: Ask, thread: Thread) -> str | None:
    """The run whose tool is asking, if it is still waiting for that tool."""
    chain: list[Run] = []
    id = ask.parent
    while id and (run := runs.get(life.tx, caller.owner, id)) and run.status not in FINAL:
        chain.append(run)
        id = run.parent
    # A job is not waited for.
    if not ask.callback and any(run.thread == thread.id for run in chain):
        raise Conflict(
            "a tool cannot ask on the thread whose run is waiting for it; use another thread",
            code="deadlock",
        )
    if len(chain) >= life.limits.call_depth:
        raise Conflict(
            f"agents are calling each other more than {life.limits.call_depth} deep, which is the"
            " limit 'call_depth'",
            code="call_depth",
        )
    return chain[0].id if chain else None


def _make_way(life: Lifecycle, thread: Thread, ask: Ask) -> list[Hold]:
    """Apply `on_busy`, and give the runs that are still ahead."""
    line = runs.line(life.tx, thread)
    if ask.on_busy == "reject" and not all(map(life.worker.is_interrupted, line)):
        raise Conflict(
            f"the thread is busy with the run '{line[0].id}'; wait for it, or change on_busy",
            code="busy",
        )
    if ask.on_busy != "interrupt":
        return line
    for hold in line:
        life.stop(life.run(*hold.key), "cancelled")
    return []


def _request(caller: Caller, ask: Ask) -> Json:
    optional = {
        "steer": ask.on_busy == "steer",
        "strict": ask.strict,
        "tools_url": ask.tools_url,
        "callback": ask.callback,
        "key": caller.key,
    }
    request = {"ctx": ask.ctx} | {name: value for name, value in optional.items() if value}
    return request if ask.output is None else request | {"output": ask.output}
