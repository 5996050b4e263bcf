"""A message that joins the run ahead of it: to steer that run, or to answer its question."""

import time
from typing import TYPE_CHECKING

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run, Wait
from llamphouse_server.store import messages, runs

if TYPE_CHECKING:
    from llamphouse_server.engine.lifecycle import Lifecycle

# The `extra` of a message that may answer a question, for a protocol with no other way to.
MAY_ANSWER: Json = {"may_answer": True}


def steer(life: "Lifecycle", run: Run, seq: int) -> None:
    """Let the messages that steer `run` join it. Those behind another kind keep their place."""
    thread = life.thread(run.owner, run.thread)
    if run.turn in (0, thread.turns):
        return
    for hold in runs.line(life.tx, thread)[1:]:
        other = life.run(*hold.key)
        # Else its sender would be served with another person's ctx, tools or output type.
        alike = other.setup == run.setup and _terms(other) == _terms(run)
        if not (other.request.get("steer") and alike):
            return
        said = _merge(life, other, run, seq)
        for message in said:
            message.run = run.id
        life.append(thread, said)


def answer_question(life: "Lifecycle", new: Run) -> Run | None:
    """If the run just ahead of `new` waits for its sender's words, give them. Gives that run."""
    if not (new.status == "queued" and "may_answer" in new.request.get("extra", ())):
        return None
    line = runs.line(life.tx, life.thread(new.owner, new.thread))
    if len(line) != 2 or line[0].status != "waiting":
        return None
    ahead = life.run(*line[0].key)
    if ahead.result["stopped"] != "question" or not _may_answer(new, ahead):
        return None
    wait = next((wait for wait in life.pending(ahead) if wait.kind == "input"), None)
    if not wait or wait.deadline <= time.time() or _is_lost(life, life.run(wait.owner, wait.run)):
        return None
    [message] = _merge(life, new, ahead, ahead.seq)
    give_words(life, wait, message)
    return life.run(*ahead.key)


def give_words(life: "Lifecycle", wait: Wait, message: Message) -> None:
    asking = life.run(wait.owner, wait.run)
    message.run, message.person = asking.turn_of, asking.person
    life.append(life.thread(asking.owner, asking.thread), [message])
    answer = {"text": message.text, "position": message.position}
    life.answer(wait._replace(status="answered", answer=answer))


def _may_answer(new: Run, ahead: Run) -> bool:
    person, output, strict = _terms(ahead)
    alike = _terms(new) in ((person, output, strict), (person, None, strict))
    return alike and new.agent == ahead.agent and new.local == ahead.local


def _is_lost(life: "Lifecycle", run: Run) -> bool:
    """Whether its code, or a parent's, waited in the memory of a process that has gone."""
    if run.request.get("suspended") and not life.worker.is_held(run):
        return True
    return bool(run.led and run.parent and _is_lost(life, life.run(run.owner, run.parent)))


def _merge(life: "Lifecycle", other: Run, run: Run, seq: int) -> list[Message]:
    """From the event after `seq`, `run` answers for both. Gives the other's messages."""
    other.status, other.worker, other.ended_at = "merged", None, time.time()
    other.result |= {"merged_into": run.id, "after": seq}
    life.save(other)
    return messages.take_held(life.tx, life.thread(other.owner, other.thread), other.id)


def _terms(run: Run) -> tuple[str | None, Json | None, bool]:
    return run.person, run.request.get("output"), "strict" in run.request
