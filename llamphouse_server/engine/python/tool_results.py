"""The results of tool calls that the engine did not run: the agent's own, and its caller's."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from llamphouse.wire.ids import new_id
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.tools import as_legal_name, legal_name
from llamphouse_server.engine import history
from llamphouse_server.engine.loop.calls import arguments_of
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.python.session import Session
from llamphouse_server.engine.python.views import ToolOutput
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.store import messages
from llamphouse_server.store.interface import dump


async def record_results(session: Session, calls: Sequence[Call], values: Sequence[Any]) -> None:
    """Store calls with their results, as the built-in loop would have."""
    action = session.replay.next("results", "tool results")
    async with session.doing(action) as step:
        if not step:
            run, limit = session.attempt.run, session.journal.limits.tool_result_characters
            used = {call.id for message in session.log for call in message.calls}
            asking = Message("assistant", run=run.turn_of, agent=run.agent)
            entry = Entry(messages=[asking])
            for call, value in zip(calls, values, strict=True):
                usable = len(call.id) <= 40 and legal_name(call.id) and call.id not in used
                id, name = call.id if usable else new_id("call"), as_legal_name(call.name)
                data = {"id": id, "name": name, "args": arguments_of(call)[0]}
                asking.calls += (Call(id, name, dump(data["args"])),)
                entry.steps.append(session.journal.step("tool", "done", data))
                entry.messages.append(Outcome("done", value).message(run, entry.steps[-1]))
                output = history.cut(entry.messages[-1].text, limit)
                result = {"call": data, "output": output, "failed": False}
                entry.events += ("tool_call", data), ("tool_result", result)
            last = entry.messages[-1].id = new_id("msg")
            entry.steps.append(step := session.step(action, "done", id=last))
            await session.commit(entry)
        await session.see_up_to(step.data["id"])


async def since_user_spoke(session: Session) -> list[ToolOutput]:
    latest = list(takewhile(lambda message: message.role != "user", reversed(session.log)))
    calls = {call.id: call for message in latest for call in message.calls}
    if not calls:
        return []
    # From the store, as the log may have long results cut for a model.
    thread, start = session.attempt.thread, latest[-1].position - 1
    whole = await session.engine.database.read(lambda tx: messages.after(tx, thread, start))
    return [
        ToolOutput(tool_call_id=call.id, output=each.text, name=call.name, arguments=call.arguments)
        for each in whole
        if each.position <= session.seen and (call := calls.get(each.call_id))
    ]
