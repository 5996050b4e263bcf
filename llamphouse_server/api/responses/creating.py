"""What a new response is: a new run, or the next part of one that waited for a person."""

from functools import partial
from typing import NamedTuple

from llamphouse_server.api.responses import finding, items, request
from llamphouse_server.api.site import Visit
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import Caller
from llamphouse_server.engine.threads import branches, conversations, imported, pauses
from llamphouse_server.engine.threads.branches import Origin
from llamphouse_server.engine.threads.pauses import Part
from llamphouse_server.store import turns
from llamphouse_server.store.interface import Tx


class Past(NamedTuple):
    origin: Origin = Origin()
    instructions: tuple[str, ...] = ()
    asking: str | None = None  # The run, if it waits for the answer to a question.


async def begin(visit: Visit, fields: Fields) -> Part:
    engine, caller = visit.engine, visit.caller
    keep, given = fields.get("store", bool) is not False, request.read_input(fields)
    if fields.get("background", bool) and not keep:
        fields.refuse("background", "needs a stored response; leave 'store' out")
    previous, conversation = fields.name("previous_response_id"), request.read_conversation(fields)
    if previous and conversation:
        fields.refuse("conversation", "cannot go with 'previous_response_id'; give one of them")
    past = Past()
    if previous or conversation:
        past = await engine.database.read(lambda tx: _past(tx, caller, previous, conversation))

    decisions = request.read_decisions(given)
    answering = any(items.kind_of(item) == "mcp_approval_response" for item in given)
    if answering and (previous or conversation) and len(decisions) < len(given):
        fields.refuse("input", "must hold nothing else when it answers approval requests")
    if decisions:
        if not keep:
            fields.refuse("store", "cannot be false when the input continues a stored response")
        return await engine.transact(partial(pauses.decide, caller=caller, decisions=decisions))

    if finding.names_stored(given):
        said = await engine.database.read(lambda tx: finding.said(tx, caller, given))
    else:
        said = items.read_items(given)
    ask = request.read_ask(fields, said, past.instructions)
    heard = [m for m in said if not m.withheld and (m.text.strip() or m.images or m.calls)]
    if not (heard or previous or conversation):
        fields.refuse("input", "must have a user's message with some text or an image")
    if (run := past.asking) and keep and heard == said and [m.role for m in said] == ["user"]:
        return await engine.transact(lambda life: pauses.reply(life, caller, run, said[0]))
    return Part(await branches.accept(engine, caller, ask, past.origin, keep=keep))


def _past(tx: Tx, caller: Caller, previous: str | None, conversation: str | None) -> Past:
    if previous:
        part = finding.part(tx, caller, previous)
        thread = conversations.find(tx, caller, part.run.thread)
        origin, end = Origin(run=part.run.id), turns.end(tx, part.run)
        asking = pauses.asking(tx, thread)
        if asking != (part.run.id, part.block):
            asking = None
    else:
        thread = finding.conversation(tx, caller, conversation or "")
        origin, end, asking = Origin(thread=thread.id), thread.tail, pauses.asking(tx, thread)
    return Past(origin, imported.standing(tx, thread, end), asking[0] if asking else None)
