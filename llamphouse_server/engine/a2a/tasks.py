"""A run as a task, and its events as updates. A task's artifacts are the sum of its updates."""

import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.events import Event, message_id, spoken
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.runs import SESSION_SEQ, Run
from llamphouse_server.engine.a2a.content import as_said
from llamphouse_server.engine.a2a.objects import Artifact, Said, Status, Task, text_of
from llamphouse_server.store import events, runs, tasks
from llamphouse_server.store.interface import Tx, dump

ANSWER = "answer"  # The artifact that holds the agent's latest message.
DIRECT_MESSAGE = "direct_message"


class TaskNotFound(NotFound):
    code = "task_not_found"


class Updates:
    """Feed it a run's events in order, from the first."""

    def __init__(self, run: Run) -> None:
        self.run, self.seq = run, SESSION_SEQ
        self._streamed: list[str] = []
        self._made: set[str] = set()

    def of(self, batch: list[Event]) -> Iterator[Status | Artifact]:
        """Pieces of text that come together make one update."""
        self.seq = batch[-1][0] if batch else self.seq
        for kind, alike in groupby(spoken(self.run.id, batch), itemgetter(2)):
            if kind == "delta":
                text = "".join([data for _, _, _, data in alike])
                yield self._answer(text, append=bool(self._streamed))
                self._streamed.append(text)
            else:
                yield from self._of_others(alike)

    def _of_others(self, alike: Iterable[tuple[str, int, str, Any]]) -> Iterator[Status | Artifact]:
        for speaker, seq, kind, data in alike:
            if kind == "reset":
                self._streamed.clear()
                yield self._answer("", append=False)
            elif kind == "assistant":
                shown = "".join(self._streamed)
                self._streamed.clear()
                goes_on = bool(shown) and data.startswith(shown)
                yield self._answer(data[len(shown) * goes_on :], append=goes_on, last=True)
            elif kind == "artifact":
                id = data["id"] or f"artifact_{speaker.removeprefix('run_')}{seq:x}"
                yield Artifact(id, data["name"], data["parts"], id in self._made, data["last"])
                self._made.add(id)
            elif kind == "custom":
                said = says(self.run, message_id(speaker, seq), _progress(data))
                yield Status("working", time.time(), said)

    def _answer(self, text: str, *, append: bool, last: bool = False) -> Artifact:
        return Artifact(ANSWER, None if append else ANSWER, [{"text": text}], append, last)


class Snapshot(NamedTuple):
    run: Run
    task: Task
    updates: Updates  # Ready for the events that come next.


def find(tx: Tx, caller: Caller, id: str) -> Run:
    if not (run := runs.get(tx, caller.owner, id)):
        raise TaskNotFound(f"there is no task '{id}'")
    caller.check(run.root["agent"])
    return find(tx, caller, run.result["merged_into"]) if run.status == "merged" else run


def snapshot(tx: Tx, run: Run, history: int | None, *, artifacts: bool = True) -> Snapshot:
    """`history` is how many of the last messages to give, or None for all."""
    updates = Updates(run)
    made = _summed(updates.of(events.every(tx, run))) if artifacts else None
    stored = tasks.messages_of(tx, run) if history != 0 else []
    said = [
        as_said(message, context_of(run), run.id)
        for message in stored
        if message.role == "user" or (message.role == "assistant" and message.text)
        if not message.internal
    ]
    task = bare(run, status_of(run))._replace(
        artifacts=made, history=None if history == 0 else said[-(history or 0) :]
    )
    return Snapshot(run, task, updates)


def bare(run: Run, status: Status) -> Task:
    return Task(run.id, context_of(run), status, None, None, {"agent": run.agent})


def context_of(run: Run) -> str:
    return str(run.request.get("extra", {}).get("context_id", run.thread))


def says(run: Run, id: str, parts: list[Json]) -> Said:
    return Said(id, "agent", parts, context_of(run), run.id)


def status_of(run: Run) -> Status:
    at = run.ended_at or run.created_at
    if "stopped" in run.result:
        return at_rest(run, run.seq, run.result, at)
    return Status("working" if run.fence else "submitted", at)


def at_rest(run: Run, seq: int, result: Json, at: float) -> Status:
    stopped, parts = result["stopped"], list(_requests(result))
    if parts:
        state = "input-required"
    elif stopped == "cancelled":
        state = "canceled"
    elif error := result.get("error"):
        state = "rejected" if error["code"] == "rejected" else "failed"
        parts = [{"text": error["message"]}]
    else:
        state = "completed"
        if stopped != "done":
            parts = [{"text": f"The agent stopped early: {stopped}."}]
    return Status(state, at, says(run, message_id(run.id, seq), parts) if parts else None)


def _requests(result: Json) -> Iterator[Json]:
    for question in result.get("questions", ())[:1]:
        yield {"text": question["text"]}
    for asked in result.get("approvals", ()):
        id, tool, args = asked["id"], asked["tool"], asked["args"]
        yield {"text": f"May I call {tool} with {dump(args)}? Say 'approve {id}' or 'deny {id}'."}
        yield {"data": {"approval": id, "tool": tool, "args": args}}
    if calls := result.get("calls") if result["stopped"] == "requires_action" else None:
        yield {"data": {"calls": calls}}


def _progress(event: Json) -> list[Json]:
    data: Any = event["data"]
    text = data.get("message") or data.get("text") if isinstance(data, dict) else data
    return [{"text": text}] if isinstance(text, str) else [{"data": event}]


def _summed(updates: Iterable[Status | Artifact]) -> list[Artifact]:
    made: dict[str, Artifact] = {}
    for update in updates:
        if isinstance(update, Artifact):
            if update.append:
                made[update.id].parts.extend(update.parts)
            else:
                made[update.id] = update._replace(parts=list(update.parts))
    whole = [artifact._replace(parts=joined(artifact.parts)) for artifact in made.values()]
    return [artifact for artifact in whole if artifact.parts not in ([], [{"text": ""}])]


def joined(parts: list[Json]) -> list[Json]:
    """With neighbouring pieces of plain text as one."""
    whole: list[Json] = []
    for is_plain, group in groupby(parts, lambda part: part.keys() == {"text"}):
        pieces = list(group)
        whole += [{"text": text_of(pieces)}] if is_plain else pieces
    return whole
