"""Taking in a caller's message: one transaction, and then it is safe."""

import time
from typing import NamedTuple

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Busy, Conflict, Invalid, NotFound, RateLimited
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask
from llamphouse_server.domain.runs import FINAL, Hold, Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import reports
from llamphouse_server.engine.agents.setup import Setup, digest
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import messages, runs, threads
from llamphouse_server.store.interface import Tx, dump


class Lead(NamedTuple):
    """How a child that the engine starts stands to its parent."""

    parent: Run
    within: bool  # It runs in the parent's turn.
    own_loop: bool  # It is the parent's own model loop, and so no other agent.


def find_thread(tx: Tx, caller: Caller, to: Address, *, lock: bool = False) -> Thread | None:
    """An id must exist, but a name that has not been used is only an empty thread."""
    if to.session:
        thread = threads.get(tx, caller.owner, to.session, lock=lock)
        if not thread:
            raise NotFound(f"there is no thread '{to.session}'")
        if thread.agent:
            caller.check(thread.agent)
        if to.name not in (None, thread.name):
            raise Invalid("'session' and 'thread' name different threads; give one of them")
        return thread
    if to.agent and to.name:
        return threads.named(tx, caller.owner, to.agent, to.name, lock=lock)
    return None


def accept(
    life: Lifecycle, caller: Caller, setup: Setup, ask: Ask, lead: Lead | None = None
) -> Run:
    tx, agent = life.tx, setup.terms.agent
    # The same request may reach two processes at once, and have no thread yet for them to lock.
    for name in filter(None, (ask.run, ask.idempotency_key)):
        tx.lock("request", caller.owner, name)
    thread = find_thread(tx, caller, ask.to, lock=True)
    fingerprint = _fingerprint(ask) if ask.idempotency_key else None
    if earlier := _earlier(tx, caller, ask, fingerprint):
        return life.take_up(life.run(*earlier.key), ask.timeout)

    home = lead.parent.thread if lead else None
    thread = thread or threads.create(tx, caller.owner, agent, ask.to.name, ask.thread_extra, home)
    thread = life.locked.setdefault(thread.id, thread)
    parent = _parent(life, ask, thread, agent, lead)
    within = bool(lead and lead.within)
    line = _make_way(life, thread, ask) if thread.turns and not within else []

    id, now = ask.run or new_id("run"), time.time()
    run = Run(
        *(caller.owner, id, thread.id, 0, agent, parent, setup.id),
        *(_request(caller, ask, thread, lead), ask.idempotency_key, fingerprint, now),
        reports.first_result(id, agent, thread),
        local=life.worker.role == "local",
        led=lead is not None,
        deadline=now + ask.timeout if ask.timeout else None,
    )
    if not within:
        run.turn = threads.take_turn(tx, thread, agent, run.person)
    for message in ask.said:
        message.run, message.person = run.id, run.person
    runs.keep_setup(tx, run.owner, setup.id, setup.content)
    if line or not life.worker.can_admit(run):
        _check_backlog(life, run)
        runs.insert(tx, run)
        messages.hold(tx, thread, ask.said)
        life.moved[run.key] = run
        life.take_up(run, None)
        life.advance(thread)
    else:
        life.begin(run)
        runs.insert(tx, run)
        life.append(thread, ask.said)
    if not (run.local or run.led or agent in life.worker.agents):
        from llamphouse_server.store import backlog

        backlog.allow_anywhere(tx, run)
    return life.moved[run.key]


def _check_backlog(life: Lifecycle, run: Run) -> None:
    """Each owner has a bound of its own, so that one cannot shut the others out."""
    from llamphouse_server.store import backlog

    if not run.led and backlog.size(life.tx, run.owner) >= life.limits.backlog:
        raise RateLimited(
            f"{life.limits.backlog} of your runs are waiting already, which is the limit"
            " 'backlog'; try again in a moment, or add workers",
            retry_after=1,
        )


def _fingerprint(ask: Ask) -> str:
    said = [(m.role, m.text, [(i.media_type, i.data) for i in m.images]) for m in ask.said]
    context = ask.ctx["from"], ask.ctx["meta"]
    return digest(dump(_in_key_order((said, ask.to, context, ask.output, ask.callback))))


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


def _parent(life: Lifecycle, ask: Ask, thread: Thread, agent: str, lead: Lead | None) -> str | None:
    """The run that is asking, if it is still waiting for the answer."""
    chain: list[Run] = []
    id = ask.parent
    while id and (run := runs.get(life.tx, thread.owner, id)) and run.status not in FINAL:
        chain.append(run)
        id = run.parent
    waited_for = not (ask.callback or (lead and lead.within))
    if waited_for and any(run.thread == thread.id for run in chain):
        raise Conflict(
            "a run cannot wait for an answer on its own thread; ask on another thread",
            code="deadlock",
        )
    if lead and not lead.own_loop and agent in lead.parent.chain:
        path = " → ".join([*lead.parent.chain, agent])
        raise Conflict(f"agents may not call each other in a cycle: {path}", code="cycle")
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
        raise Busy(line[0].id)
    if ask.on_busy != "interrupt":
        return line
    for hold in line:
        life.stop(life.run(*hold.key), "cancelled")
    return []


def _request(caller: Caller, ask: Ask, thread: Thread, lead: Lead | None) -> Json:
    names = ("strict", "tools_url", "callback", "config", "checks_output", "hand_back", "extra")
    optional = {
        **{name: getattr(ask, name) for name in names},
        "steer": ask.on_busy == "steer",
        "key": caller.key,
        "last_turn_at": thread.turns and thread.updated_at,
        "root": lead and lead.parent.root,
        "chain": lead and lead.parent.chain,
        "within": lead and lead.within and lead.parent.turn_of,
    }
    request = {"ctx": ask.ctx} | {name: value for name, value in optional.items() if value}
    return request if ask.output is None else request | {"output": ask.output}
