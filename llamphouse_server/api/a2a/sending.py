"""A message from a client: it starts a task, or answers what a task waits for."""

import re
from functools import partial
from typing import NamedTuple

from llamphouse.wire.ids import new_id
from llamphouse_server.api.a2a import cards, streams
from llamphouse_server.api.a2a.call import Call, Stream, history_length
from llamphouse_server.api.a2a.errors import Unsupported
from llamphouse_server.domain.errors import Invalid
from llamphouse_server.domain.events import message_id
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Address, Ask, Decision, read_ctx
from llamphouse_server.domain.runs import FINAL, Run
from llamphouse_server.engine.a2a import content, push, reading, tasks, waiting
from llamphouse_server.engine.a2a.objects import Hook, Said, Status
from llamphouse_server.engine.a2a.spelling import REST_03, present
from llamphouse_server.engine.a2a.tasks import Snapshot, Updates
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.store import threads, waits
from llamphouse_server.store.interface import dump

# How long a stream's first event is held back, in case a Python agent answers with no task.
DIRECT_SECONDS = 0.1
_DECISION = re.compile(r"(approve|deny) +(approval_\w+)", re.ASCII)


class Sent(NamedTuple):
    run: Run
    said: Said
    history: int | None
    waits: bool  # The client wants no answer before the task comes to rest.


async def send(call: Call) -> object:
    sent = await _take(call)
    if sent.waits:
        if direct := await _direct(call, sent, None):
            return call.spelling.reply(direct)
        await call.visit.engine.result(sent.run)
    return call.spelling.reply((await call.snapshot(sent.run.id, sent.history)).task)


async def stream(call: Call) -> Stream:
    run, said, history, _ = sent = await _take(call)
    if direct := await _direct(call, sent, DIRECT_SECONDS):
        return streams.only(call.spelling.reply(direct))
    if said.task:
        start = await call.snapshot(run.id, history)
    else:
        task = tasks.bare(run, Status("submitted", run.created_at))
        if history != 0:
            task = task._replace(history=[said._replace(context=task.context, task=task.id)])
        start = Snapshot(run, task, Updates(run))
    return streams.of(call.visit.engine, call.spelling, start, outwait=False)


async def _take(call: Call) -> Sent:
    params, spelling, caller = call.params, call.spelling, call.visit.caller
    given = params.nested(params.require("message", dict), "message")
    said, options = reading.message(given, spelling), reading.camel(params.child("configuration"))
    if said.role != "user":
        given.refuse("role", f"must be {spelling.role('user')}")
    if not said.parts:
        given.refuse(spelling.parts_key, "must have at least one part")
    history, hook = history_length(options), _hook(call, options)
    blocking = options.get("blocking", bool)
    if spelling is REST_03 and "configuration" in params.values:
        blocking = bool(blocking)  # Protocol Buffers leave out what is false.
    waits = not options.get("returnImmediately", bool) and blocking is not False
    run, told = await (_answer(call, said, said.task) if said.task else _start(call, said))
    if hook:
        hook = hook._replace(id=hook.id or run.id)
        add = partial(push.add, caller=caller, id=run.id, hook=hook, spelling=spelling, told=told)
        await call.visit.engine.transact(add)
    return Sent(run, said, history, waits)


def _hook(call: Call, options: Fields) -> Hook | None:
    if not options.get(call.spelling.hook_key, dict):
        return None
    hook = reading.hook(options.child(call.spelling.hook_key), "")
    push.check(call.visit.caller, hook)
    return hook


async def _start(call: Call, said: Said) -> tuple[Run, int]:
    """A repeated message gets its first task, unless the client has shown that it knows of that."""
    engine, caller = call.visit.engine, call.visit.caller
    to = await engine.address(caller, engine.roster, await _address(call, said.context))
    metadata = call.params.get("metadata", dict)
    ask = Ask(
        to,
        [_as_message(call, said, to.agent or "")],
        read_ctx(Fields({"kind": "agent"}, "the request"), metadata, "a2a"),
        extra=present(context_id=said.context, metadata=metadata),
        run=new_id("run"),
    )
    key = dump((to, said, metadata))
    while True:
        key = f"a2a:{digest(key)}"
        run = await engine.accept(caller, engine.roster, ask._replace(idempotency_key=key))
        if run.id == ask.run:
            return run, 0
        asked = await engine.database.peek(partial(waits.of, run=run))
        if run.status != "cancelled" and not any(wait.answer for wait in asked.values()):
            return run, 0


async def _address(call: Call, context: str | None) -> Address:
    """A context is a thread's id, or else a name of the client's choosing."""
    find = partial(threads.get, owner=call.visit.caller.owner, id=context or "")
    thread = await call.visit.engine.database.peek(find) if context else None
    if thread:
        return Address(call.agent, session=context)
    return Address(call.agent, name=context)


async def _answer(call: Call, said: Said, id: str) -> tuple[Run, int]:
    """Gives the run, and the number of the last event that the client knows of."""
    engine, caller = call.visit.engine, call.visit.caller
    run, task, _ = await call.snapshot(id)
    if said.context not in (None, task.context):
        raise Invalid(f"the task '{id}' is in another context; leave 'contextId' out")
    if run.status in FINAL:
        raise Unsupported(f"the task '{id}' is {task.status.state}; send no 'taskId' for a new one")
    answered = [each for each in task.history or () if each.role == "user"][1:]
    if any((each.id, each.parts) == (said.id, said.parts) for each in answered):
        return run, 0
    if decisions := _decisions(said):
        asked = await engine.database.peek(
            lambda tx: [waits.get(tx, run.owner, d[0]) for d in decisions]
        )
        if not all(wait and wait.question["run"] == run.id for wait in asked):
            raise Invalid(f"the task '{id}' has asked for no such approval")
        for decision in decisions:
            going = await engine.decide(caller, decision)
    elif "questions" in run.result:
        going = await engine.reply(caller, run.id, _as_message(call, said, run.agent))
    elif "approvals" in run.result:
        wanted = run.result["approvals"][0]["id"]
        raise Invalid(
            f"the task '{id}' waits for a decision; send the text 'approve {wanted}' or"
            f""" 'deny {wanted}', or the data {{"approval": "{wanted}", "approved": true}}"""
        )
    else:
        raise Unsupported(
            f"the task '{id}' is not waiting for a message; send no 'taskId', and the message will"
            " be the next task of its context"
        )
    return going, run.seq


def _decisions(said: Said) -> list[Decision]:
    """Each names its approval, so that a late or repeated one can never approve something else."""
    found = []
    for part in said.parts:
        if words := _DECISION.fullmatch(part.get("text", "").strip()):
            found.append(Decision(words[2], words[1] == "approve", token=said.id))
        elif isinstance(part.get("data"), dict) and "approval" in part["data"]:
            data = Fields(part["data"], "the decision")
            id, approved = reading.required_id(data, "approval"), data.require("approved", bool)
            found.append(Decision(id, approved, reason=data.get("reason", str), token=said.id))
    return found


def _as_message(call: Call, said: Said, agent: str) -> Message:
    declared = call.visit.engine.roster.agent(call.visit.caller, agent)
    return content.as_message(said, cards.also_takes(declared))


async def _direct(call: Call, sent: Sent, patience: float | None) -> Said | None:
    engine, run = call.visit.engine, sent.run
    if sent.said.task or not engine.roster.agents[run.agent].code:
        return None
    if not await waiting.is_direct(engine, run, patience):
        return None
    if (await engine.result(run))["stopped"] != "done":
        return None
    run, task, _ = await call.snapshot(run.id, 0)
    parts = [part for artifact in task.artifacts or () for part in artifact.parts]
    return Said(message_id(run.id, run.seq), "agent", parts or [{"text": ""}], task.context)
