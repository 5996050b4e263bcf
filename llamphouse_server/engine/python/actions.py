"""What a Python agent can do that is journalled: once for real, and from the journal after that."""

import asyncio
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from llamphouse.tools.results import to_json
from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.engine.python import bridge
from llamphouse_server.engine.python.replay import Action, plain
from llamphouse_server.engine.python.session import Session
from llamphouse_server.engine.python.steps import OutcomeUnknown
from llamphouse_server.engine.workers.attempt import Entry


async def add_message(session: Session, message: Message) -> Message:
    """An assistant's message takes the place of the text that has been streamed."""
    closes, speech = message.role == "assistant", session.speech
    action = session.replay.next("message", f"a message of the {message.role}", message.text)
    async with session.doing(action) as earlier:
        if earlier:
            message.id = earlier.data["id"]
            if closes:
                speech.forget()
        else:
            if closes:
                message = replace(speech.close(message.text), extra=message.extra)
            message.run = session.attempt.run.turn_of
            message.id = message.id or new_id("msg")
            step = session.step(action, "done", id=message.id, closes=closes)
            await session.commit(Entry(messages=[message], steps=[step]))
        session.stopped = "done"
        await session.see_up_to(message.id)
        return next((seen for seen in reversed(session.log) if seen.id == message.id), message)


async def store_streamed(session: Session) -> None:
    """Before another speaks on the thread."""
    if (text := session.speech.text).strip():
        await add_message(session, Message("assistant", text))


async def run_step(
    session: Session,
    action: Action,
    function: Callable[[], Any],
    *,
    idempotent: bool,
    timeout: float | None = None,
    **data: Any,
) -> Any:
    """A stream has no effect outside, and so needs no record that it began."""
    is_stream = action.kind == "stream"
    async with session.doing(action) as earlier:
        if earlier and earlier.status != "started":
            return await _as_before(session, action, earlier.data)
        if is_stream:
            session.check_budget()
        step = earlier or session.step(action, "started", **data)
        if not (earlier or is_stream):
            await session.commit(Entry(steps=[step]))
        calls, cut = list(session.pending_calls), session.cut

        async def close(status: str, **outcome: Any) -> None:
            if said and session.durable:
                outcome["said"] = "".join(said)
            if session.pending_calls != calls:
                outcome["calls"] = to_json(session.pending_calls)
            if session.cut != cut:
                outcome["cut"] = session.cut
            closed = _closed(session, step, status, outcome)
            if is_stream and not session.durable:
                session.unsaved.append(closed)
            else:
                await session.commit(Entry(steps=[closed]))

        with session.speech.recording(action.key) as said:
            try:
                if earlier and not idempotent:
                    _skip_inside(session, action)
                    raise OutcomeUnknown(
                        f"outcome_unknown: {action.name} had begun when its process died, and is"
                        " not repeated; if repeating it is safe, give it idempotent=True"
                    )
                with session.replay.inside(action):
                    result = await _within(timeout, function, action)
                # A durable agent must get the same value whether or not this is a replay.
                result = to_json(result) if session.durable else result
            except Exception as error:
                kind = type(error)
                why = session.engine.catalog.redact(str(error))
                status = "unknown" if kind in (OutcomeUnknown, TimeoutError) else "failed"
                await close(status, error=(kind.__module__, kind.__qualname__, why))
                raise
            await close("done", result=to_json(result if session.durable else plain(result)))
        return result


async def _within(timeout: float | None, function: Callable[[], Any], action: Action) -> Any:
    try:
        async with asyncio.timeout(timeout) as limit:
            return await bridge.call(function)
    except TimeoutError:
        if limit.expired():
            raise TimeoutError(f"{action.name} timed out after {timeout:g} s") from None
        raise
    except SystemExit as error:  # In a task of its own, it would stop the event loop.
        raise RuntimeError(f"{action.name} called sys.exit({error.code!r})") from error


async def _as_before(session: Session, action: Action, data: Json) -> Any:
    """Leave the context as the step left it, and end as the step ended."""
    _skip_inside(session, action)
    session.say(data.get("said", ""))
    if "calls" in data:
        session.pending_calls = to_json(data["calls"])
    session.cut = data.get("cut", session.cut)
    await session.see_up_to(data["tail"])
    if "error" in data:
        raise _raised_again(*data["error"])
    return to_json(data["result"])


def _skip_inside(session: Session, action: Action) -> None:
    if any(skipped.data.get("closes") for skipped in session.replay.skip_inside(action)):
        session.speech.forget()


def _closed(session: Session, step: Step, status: Any, data: Json) -> Step:
    data = step.data | data | {"tail": session.seen}
    return step._replace(status=status, data=data, ended_at=time.time())


def _raised_again(module: str, name: str, text: str) -> Exception:
    """Of the same class if that can be found, so that a replay takes the same `except`."""
    kind: Any = sys.modules.get(module)
    for part in name.split("."):
        kind = getattr(kind, part, None)
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        return RuntimeError(f"{name}: {text}")
    try:
        # A subclass, since the class's own text may need attributes that were not kept.
        twin: Any = type(kind.__name__, (kind,), {"__str__": lambda _: text})
        error: Exception = twin.__new__(twin)
    except TypeError:  # Written in C, and final or with required arguments.
        base = next(base for base in kind.__mro__[1:] if base.__module__ == "builtins")
        error = base.__new__(base)  # type: ignore[call-overload]
    error.args = (text,)
    return error


async def ask_user(session: Session, question: str) -> str:
    if not question.startswith(session.speech.text.rstrip()):
        await store_streamed(session)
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
            await session.commit(Entry(steps=[_closed(session, step, "done", {})]))
        return str(wait.answer["text"])
