"""A Python agent's run: calling `run()`, again when results come, and again after a crash."""

import inspect
import logging
import time
from collections.abc import Awaitable, Generator
from functools import partial
from typing import TYPE_CHECKING, Any

from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.messages import Call
from llamphouse_server.engine.children import Children
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.loop import output
from llamphouse_server.engine.loop.calls import Calls
from llamphouse_server.engine.python import bridge, tool_results
from llamphouse_server.engine.python.agent import Program
from llamphouse_server.engine.python.context import Context
from llamphouse_server.engine.python.session import Session
from llamphouse_server.engine.python.steps import current
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.store import events

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

BLOCKING_SECONDS = 0.5

log = logging.getLogger("llamphouse")


async def execute(engine: "Engine", journal: Journal) -> None:
    run = journal.attempt.run
    calls = Calls(engine, journal, Children(engine, journal))
    session = engine.scheduler.suspended.pop(run.key, None)
    if isinstance(session, Session):
        session.attach(journal)
    while True:
        if not isinstance(session, Session):
            if not await calls.finish_or_park():
                return None
            if _passes_done(journal) >= journal.setup.terms.steps:
                return await journal.finish(Entry(), "max_steps")
            session = await _begin(engine, journal)
        if not await session.drive():
            return None
        if not session.pending_calls:
            return await _finish(engine, session)
        await _ask_caller(session, calls)
        if not calls.open and "calls" in run.result:
            return await journal.finish(Entry(), "done")
        session = None


def _passes_done(journal: Journal) -> int:
    return sum(step.kind == "pass" and step.status == "done" for step in journal.steps.values())


async def _begin(engine: "Engine", journal: Journal) -> Session:
    attempt, run = journal.attempt, journal.attempt.run
    declared = engine.roster.agents.get(run.agent)
    program: Program | None = declared and declared.code
    if not program:
        raise Fault(f"the Python agent '{run.agent}' is not part of this application any more")
    passes = [step for step in journal.steps.values() if step.kind == "pass"]
    unfinished = passes[-1] if passes and passes[-1].status == "started" else None
    if not program.durable and (unfinished or (run.fence > 1 and not passes)):
        raise Fault("interrupted", code="interrupted")
    stored = []
    if begun := unfinished:
        every = await engine.database.read(partial(events.every, run=run))
        stored = [event for event in every if event[0] > begun.data["seq"]]
    else:
        where = {"tail": attempt.thread.tail, "seq": attempt.feed.last}
        begun = journal.step("pass", "started", where)._replace(key=f"p{len(passes) + 1}")
        # A first pass that cannot be replayed needs no record: its fence says that it began.
        if program.durable or passes:
            await journal.commit(Entry(steps=[begun]))
    session = Session(engine, program, journal, begun, stored)
    await session.see_up_to(begun.data["tail"])
    context = Context(session, await tool_results.since_user_spoke(session))
    session.start(_call_run(session, context))
    return session


async def _call_run(session: Session, context: Context) -> None:
    agent = session.program.agent
    session.replay.begin()
    current.set(context)
    try:
        if inspect.iscoroutinefunction(agent.run):
            await _Timed(agent.run(context), agent.id)
        else:
            await bridge.call(partial(agent.run, context))
        await session.replay.earlier(session.replay.next("pass", "nothing more"))
    except Fault:
        if not session.is_over:
            raise
    except BaseException as error:
        if isinstance(error, GeneratorExit):
            raise
        if session.is_over:  # The run has ended already, and nobody would hear of it.
            return
        log.error("the agent '%s' failed in run %s", agent.id, context.run_id, exc_info=error)
        why = session.engine.catalog.redact(f"{type(error).__name__}: {error}")
        raise Fault(why[:2000], code="agent_error") from None


class _Timed:
    """Awaits a coroutine, and names its agent in the log when it holds up the event loop."""

    def __init__(self, work: Awaitable[Any], agent: str) -> None:
        self._work, self._agent = work, agent

    def __await__(self) -> Generator[Any, None, None]:
        steps = self._work.__await__()
        advance: Any = steps.__next__
        while True:
            began = time.monotonic()
            try:
                awaited = advance()
            except StopIteration:
                return
            finally:
                if (held := time.monotonic() - began) > BLOCKING_SECONDS:
                    log.warning(
                        "the agent '%s' blocked the event loop for %.1f s, and every other run with"
                        " it; await an async call, use asyncio.to_thread, or drop run()'s async",
                        *(self._agent, held),
                    )
            try:
                yield awaited
                advance = steps.__next__
            except BaseException as error:
                advance = partial(steps.throw, error)


async def _finish(engine: "Engine", session: Session) -> None:
    journal, text = session.journal, session.speech.text
    run, entry = journal.attempt.run, _ending(session)
    answer = text if text.strip() else run.result["text"]
    stopped = _cut_short(session, answer) or ("done" if text.strip() else session.stopped)
    if stopped == "done" and not run.result.keys() & {"output", "calls"}:
        await output.require(engine, run, output.value_in(answer))
    if text.strip():
        entry.messages.append(session.speech.close(text))
    elif journal.attempt.text_began:
        journal.attempt.reset()
    await journal.finish(entry, stopped)


def _cut_short(session: Session, answer: str) -> str | None:
    """Why, if the answer ends with text that a model did not finish."""
    if not session.cut:
        return None
    said, answer = session.cut["text"].strip(), answer.strip()
    return session.cut["why"] if (answer.endswith(said) if said else not answer) else None


async def _ask_caller(session: Session, calls: Calls) -> None:
    entry, text = _ending(session), session.speech.text
    asked = [Call(call["id"], call["name"], call["arguments"]) for call in session.pending_calls]
    log = (await session.journal.transcript()).messages
    planned = await calls.plan(asked, log, entry, by="caller")
    entry.messages.insert(0, session.speech.close(text if text.strip() else ""))
    entry.messages[0].calls = planned
    await session.journal.commit(entry)


def _ending(session: Session) -> Entry:
    ended = session.begun._replace(status="done", ended_at=time.time())
    return Entry(steps=[*session.unsaved, ended])
