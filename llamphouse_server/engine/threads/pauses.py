"""A run as a series of parts, each ending where it waited for a person.

A run that goes on is a new attempt, with a block of event numbers of its own. So a part is named
by the block that it begins with, and is the same whoever gave the answer.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from llamphouse_server.domain.errors import Invalid, NotFound
from llamphouse_server.domain.events import Event, spoken
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Decision
from llamphouse_server.domain.runs import AT_REST, SEQ_BLOCK, SESSION_SEQ, Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import answers, reports
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import events, runs, waits
from llamphouse_server.store.interface import Tx

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Part(NamedTuple):
    run: Run
    block: int = 0
    previous: int | None = None  # The block of the part before.

    @property
    def after(self) -> int:
        """Its events are those above this number."""
        return self.block * SEQ_BLOCK + SESSION_SEQ


def replied(run: Run) -> list[int]:
    """The blocks that ended with a question which has been answered."""
    return list(run.request.get("replied", ()))


def parts(tx: Tx, run: Run) -> list[Part]:
    """Those that have begun."""
    ends = {*replied(run), *_approvals(tx, run).values()}
    begun = [end + 1 for end in sorted(ends) if run.fence > end + 1 or run.status == "queued"]
    return [Part(run, *pair) for pair in zip([0, *begun], [None, *[0, *begun][:-1]], strict=True)]


def asking(tx: Tx, thread: Thread) -> tuple[str, int] | None:
    """The run that waits for the answer to a question, and the block of its part that asked."""
    for hold in runs.line(tx, thread)[:1]:
        run = runs.get(tx, *hold.key)
        if run and run.result.get("stopped") == "question":
            return run.id, parts(tx, run)[-1].block
    return None


def stored(tx: Tx, part: Part) -> list[Event]:
    """The events from the part's beginning, as far as the run has come."""
    closing = reports.closing(part.run) if part.run.status in AT_REST else []
    return [event for event in events.every(tx, part.run) if event[0] > part.after] + closing


def decide(life: Lifecycle, caller: Caller, decisions: Sequence[Decision]) -> Part:
    """Settle all that one run waits for. A decision that has already been made may be repeated."""
    asked = [waits.get(life.tx, caller.owner, each.approval) for each in decisions]
    found = [wait for wait in asked if wait and wait.kind == "approval"]
    if len(found) < len(asked):
        raise NotFound("there is no approval request with that 'approval_request_id'")
    run = life.run(caller.owner, found[0].question["run"])
    caller.check(run.agent)
    if any(wait.question["run"] != run.id for wait in found):
        raise Invalid("these approvals belong to different responses; answer each one's separately")
    blocks, given = _approvals(life.tx, run), {wait.id for wait in found}
    block = max(blocks.get(id, run.fence - 1) for id in given)
    for wait in life.pending(run):
        if blocks.get(wait.id) == block and wait.id not in given:
            raise Invalid(f"the approval '{wait.id}' needs an answer too; send all of them at once")
    for decision, wait in zip(decisions, found, strict=True):
        if wait.status != ("approved" if decision.approved else "denied"):
            answers.decide(life, caller, decision)
    return _part_after(life, run, block)


def reply(life: Lifecycle, caller: Caller, id: str, message: Message) -> Part:
    run = life.run(caller.owner, id)
    block = run.fence - 1
    run.request["replied"] = [*replied(run), block]
    runs.save_request(life.tx, run)
    answers.reply(life, caller, id, message)
    return _part_after(life, run, block)


async def until_stored(engine: "Engine") -> None:
    """Wait until all the text that has been shown is on disk, so that no crash can unsay it."""
    engine.scheduler.store_shown()
    await engine.database.write(lambda _: None)


def _part_after(life: Lifecycle, run: Run, block: int) -> Part:
    now = life.moved.get(run.key) or life.run(*run.key)
    earlier = [part.block for part in parts(life.tx, now) if part.block <= block]
    return Part(now, block + 1, earlier[-1])


def _approvals(tx: Tx, run: Run) -> dict[str, int]:
    """The block in which each was asked for."""
    return {
        data["id"]: event[0] // SEQ_BLOCK
        for event in events.every(tx, run)
        for _, _, kind, data in spoken(run.id, [event])
        if kind == "approval"
    }
