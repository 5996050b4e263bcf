"""For callers that send their whole history each time: it is stored, and summarised, only once.

A request goes on with an earlier one's thread only if that holds exactly what the request repeats.
So a model is never shown anything that its caller did not send, but for its own hidden reasoning.
That may quote the instructions, so it is shown only under the same ones.
"""

from collections.abc import Sequence
from functools import partial

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Ask
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.threads import branches, imported
from llamphouse_server.store import messages, records, runs, threads
from llamphouse_server.store.interface import Tx, dump

KIND = "resent"  # Of the record that leads from a history to its thread.
SHORTEST = 8  # Fewer messages cost less to store again than to look for.


async def accept(engine: Engine, caller: Caller, ask: Ask) -> Run:
    setup, ask = await branches.prepare(engine, caller, ask)
    said, agent = ask.said, setup.terms.agent
    # Other kinds of agent keep more with a thread than its messages.
    is_long = len(said) >= SHORTEST and setup.terms.kind == "model"
    name, terms, earlier, count = "", "", None, 0
    if is_long:
        name, terms = _name(ask, said), digest(dump([setup.id, ask.output]))
        count = max((n for n, each in enumerate(said, 1) if each.role == "assistant"), default=0)
    if count > SHORTEST:
        find = partial(_holding, owner=caller.owner, ask=ask, past=said[:count], terms=terms)
        earlier = await engine.database.read(find)

    def work(life: Lifecycle) -> Run:
        now = earlier and threads.get(life.tx, caller.owner, earlier.id, lock=True)
        if earlier and now and _state(now) == _state(earlier):
            run = branches.admit(life, caller, setup, ask._replace(said=said[count:]), now)
        else:
            run = branches.admit(life, caller, setup, ask, branches.unmade(caller, agent))
        if is_long:
            record = {"thread": run.thread, "terms": terms}
            records.put(life.tx, run.owner, KIND, name, record, run.thread)
        return run

    return await engine.transact(work)


def _name(ask: Ask, history: Sequence[Message]) -> str:
    """Histories that share a name only miss each other, since each is then compared whole."""
    ends = [(each.text, each.call_id) for each in (*history[:2], *history[-2:])]
    return digest(dump([ask.to.agent, ask.ctx["from"]["id"], len(history), ends]))


def _holding(tx: Tx, owner: str, ask: Ask, past: Sequence[Message], terms: str) -> Thread | None:
    """`past` ends with the answer to the request before."""
    record = records.get(tx, owner, KIND, _name(ask, past[:-1]))
    thread = threads.get(tx, owner, record["thread"]) if record else None
    if not (record and thread) or runs.line(tx, thread):
        return None
    log = [message for message in messages.after(tx, thread, 0) if message.role != "summary"]
    if record["terms"] != terms and any(message.echo for message in log):
        return None
    is_same = len(log) == len(past) and all(map(partial(imported.is_copy, tx, owner), log, past))
    return thread if is_same else None


def _state(thread: Thread) -> tuple[int, int, int]:
    return thread.turns, thread.tail, thread.version
