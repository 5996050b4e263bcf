"""What a Python agent can do that is journalled: once for real, and from the journal after that."""

import asyncio
import inspect
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from llamphouse.tools.results import to_json
from llamphouse.wire.ids import new_id
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.attempt import Entry
from llamphouse_server.engine.python.replay import Action
from llamphouse_server.engine.python.session import Session


class OutcomeUnknown(Fault):
    """A step had begun when its process died. It may or may not have had its effect."""

    code = "outcome_unknown"


async def add_message(session: Session, message: Message | None) -> Message | None:
    """Store `message`; or with None, whatever has been streamed and not stored."""
    action, speech = session.replay.next("message", "a message"), session.speech
    async with session.doing(action) as earlier:
        if earlier:
            id = earlier.data["id"]
            if earlier.data["closes"]:
                speech.forget()
        else:
            message = message or Message("assistant", speech.text)
            if closes := message.role == "assistant":
                said = speech.close(message.text)
                message = replace(said, images=message.images, extra=message.extra)
            message.run = session.journal.attempt.run.turn_of
            id = message.id = message.id or new_id("msg")
            step = session.step(action, "done", id=id, closes=closes)
            await session.commit(Entry(messages=[message], steps=[step]))
        await session.see_up_to(id)
        return next((message for message in reversed(session.log) if message.id == id), None)


async def run_step(
    session: Session,
    action: Action,
    function: Callable[[], Any],
    *,
    idempotent: bool,
    timeout: float | None,
) -> Any:
    async with session.doing(action) as earlier:
        if earlier and earlier.status != "started":
            for skipped in session.replay.skip_inside(action):
                if skipped.data.get("closes"):
                    session.speech.forget()
            await session.see_up_to(earlier.data["tail"])
            if "error" in earlier.data:
                raise _raised_again(*earlier.data["error"])
            return earlier.data["result"]
        step = earlier or session.step(action, "started")
        if not earlier:
            await session.commit(Entry(steps=[step]))
        try:
            if earlier and not idempotent:
                session.replay.skip_inside(action)
                raise OutcomeUnknown(
                    f"outcome_unknown: {action.name} had begun when its process died, and is not"
                    " repeated; if repeating it is safe, give it idempotent=True"
                )
            with session.replay.inside(action):
                async with asyncio.timeout(timeout):
                    result = await _awaited(function)
            stored = to_json(result)
        except Exception as error:
            kind = type(error)
            status = "unknown" if kind in (OutcomeUnknown, TimeoutError) else "failed"
            raised = kind.__module__, kind.__qualname__, session.engine.catalog.redact(str(error))
            await _close(session, step, status, error=raised)
            raise
        await _close(session, step, "done", result=stored)
        # A durable agent must get the same value whether or not this is a replay.
        return stored if session.program.agent.durable else result


async def _awaited(function: Callable[[], Any]) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function()
    result = await asyncio.to_thread(function)
    return await result if inspect.isawaitable(result) else result


async def _close(session: Session, step: Step, status: Any, **data: Any) -> None:
    data["tail"] = session.log[-1].position if session.log else 0
    closed = step._replace(status=status, data=step.data | data, ended_at=time.time())
    await session.commit(Entry(steps=[closed]))


def _raised_again(module: str, name: str, text: str) -> Exception:
    """Of the same class if that can be found, so that a replay takes the same `except`."""
    kind: Any = sys.modules.get(module)
    for part in name.split("."):
        kind = getattr(kind, part, None)
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        return RuntimeError(f"{name}: {text}")
    error = kind.__new__(kind)
    error.args = (text,)
    return error


async def ask_user(session: Session, question: str) -> str:
    await add_message(session, Message("assistant", question))
    action = session.replay.next("input", "a question to the user")
    async with session.doing(action) as step:
        if not step:
            step = session.step(action, "started")._replace(status="waiting")
            wait = session.journal.wait(step, "input", {"text": question})
            await session.commit(Entry(steps=[step], waits=[wait]))
        while (wait := (await session.journal.waits())[step.key]).status == "pending":
            await session.block(action, step)
        await session.see_up_to(wait.answer["position"])
        if step.status == "waiting":
            await _close(session, step, "done")
        return str(wait.answer["text"])
