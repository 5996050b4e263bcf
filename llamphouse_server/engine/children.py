"""A run's child runs: starting each once, and showing its events in the parent's feed."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.events import Event
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message, Usage
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Address, Ask, Overrides
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine import admission
from llamphouse_server.engine.admission import Lead
from llamphouse_server.engine.feed import SHOWN_AT_ONCE
from llamphouse_server.engine.journal import Journal
from llamphouse_server.store import events, runs

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine


class Errand(NamedTuple):
    """What a child is for. With no `message`, it answers on its parent's thread, in its turn."""

    run: str  # Chosen and journalled beforehand, so that starting it again finds it.
    agent: str
    message: str | None = None
    thread: str | None = None  # Else a new one.
    overrides: Overrides | None = None
    output: Json | None = None
    extra: Json | None = None

    @property
    def is_own_loop(self) -> bool:
        return bool(self.overrides and self.overrides.as_model)


class ChildFailed(Fault):
    status, code = 502, "child_failed"


class Children:
    def __init__(self, engine: "Engine", journal: Journal) -> None:
        self._engine, self._journal = engine, journal
        self._run = journal.attempt.run
        self._relayed: dict[str, int] | None = None if self._run.fence > 1 else {}
        # What was shown and not stored would be relayed again after a crash. So an event waits for
        # its commit, unless no crash is survived.
        declared = engine.roster.agents.get(self._run.agent)
        code = journal.setup.terms.kind == "python" and declared and declared.code
        self._shows_at_once = bool(code and not code.agent.durable)

    async def start(self, errand: Errand) -> Run:
        """Start the child, or go on with it."""
        parent, roster = self._run, self._engine.roster
        # One that exists goes on with its own setup, whatever has become of its agent since.
        if parent.fence > 1:
            find = partial(runs.get, owner=parent.owner, id=errand.run)
            if await self._engine.database.read(find):
                return await self._journal.attempt.fenced(
                    lambda life: life.take_up(life.run(parent.owner, errand.run), None)
                )
        caller = Caller(parent.owner, parent.request.get("key"))
        if app := self._journal.setup.terms.app:
            roster = roster.with_app(Fields(app, "the app"))
        within = errand.message is None
        ask = Ask(
            Address(errand.agent, session=parent.thread if within else errand.thread),
            [] if within else [Message("user", errand.message or "")],
            parent.request["ctx"],
            output=errand.output,
            strict=self._journal.is_strict,
            run=errand.run,
            parent=parent.id,
            tools_url=parent.request.get("tools_url"),
            overrides=errand.overrides,
            checks_output="checks_output" in parent.request or errand.run in self._engine.checkers,
            hand_back=within and "hand_back" in parent.request,
            extra=errand.extra,
            config=parent.request.get("config") if errand.is_own_loop else None,
        )
        setup, ask = await self._engine.prepare(caller, roster, ask)
        lead = Lead(parent, within, errand.is_own_loop)
        accept = partial(admission.accept, caller=caller, setup=setup, ask=ask, lead=lead)
        return await self._journal.attempt.fenced(accept)

    async def follow(self, errand: Errand, child: Run) -> AsyncGenerator[list[Event], None]:
        """All of the child's events. Those that the parent's feed lacks are added to it."""
        relayed, attempt = await self._cursors(), self._journal.attempt
        async with aclosing(self._engine.follow(child)) as batches:
            async for _, batch in batches:
                # A commit also tells the parent how far a child has taken their thread.
                must_store = batch[-1][1] == "done" and errand.message is None
                for event, last in _joined(batch, relayed.get(child.id, 0)):
                    relayed[child.id] = last
                    shown = _as_childs(errand, child, event, last)
                    can_wait = shown["kind"] in SHOWN_AT_ONCE
                    attempt.show("child", shown, at_once=can_wait and self._shows_at_once)
                    must_store |= not can_wait
                if must_store:
                    await attempt.flush()
                yield batch

    async def result(self, errand: Errand) -> Json:
        """Run the child until it ends or has to wait."""
        child = await self.start(errand)
        async with aclosing(self.follow(errand, child)) as batches:
            async for batch in batches:
                _, _, last = batch[-1]
        return dict(last)

    def count(self, result: Json) -> None:
        """Add an ended child's usage to the parent's. Commit this with the step that it ends."""
        self._journal.spend(Usage(**result["usage"]))

    async def _cursors(self) -> dict[str, int]:
        if self._relayed is None:
            stored = await self._engine.database.read(partial(events.every, run=self._run))
            if self._relayed is None:  # Else another child's follower was quicker.
                self._relayed = dict(data["via"] for _, kind, data in stored if kind == "child")
        return self._relayed


def failure_of(result: Json) -> ChildFailed | None:
    if "error" in result:
        return ChildFailed(f"the agent '{result['agent']}' failed: {result['error']['message']}")
    if result["stopped"] == "cancelled":
        return ChildFailed(f"the agent '{result['agent']}' was cancelled")
    return None


def _joined(batch: list[Event], after: int) -> Iterator[tuple[Event, int]]:
    """The events to relay, each with the last number that it stands for.

    Pieces of text that come together make one, since a relayed event is many times their size.
    """
    fresh = (event for event in batch if event[0] > after and event[1] not in ("session", "done"))
    for kind, alike in groupby(fresh, itemgetter(1)):
        if kind == "delta":
            numbers, _, pieces = zip(*alike, strict=True)
            yield (numbers[0], kind, "".join(pieces)), numbers[-1]
        else:
            yield from ((event, event[0]) for event in alike)


def _as_childs(errand: Errand, child: Run, event: Event, last: int) -> Json:
    seq, kind, data = event
    origin = {"kind": kind, "data": data, "agent": child.agent, "run": child.id, "seq": seq}
    shown: Json = data if kind == "child" else origin | {"speaks": True, "own": True}
    within = errand.message is None
    return shown | {
        "speaks": within and shown["speaks"],
        "own": within and errand.is_own_loop and shown["own"],
        "via": (child.id, last),
    }
