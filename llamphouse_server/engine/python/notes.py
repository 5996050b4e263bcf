"""What an agent records by hand: the results of tools that it ran, steps, and metadata."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from llamphouse.tools.results import to_json
from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Call
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.python.bridge import anywhere
from llamphouse_server.engine.python.situation import Situation
from llamphouse_server.engine.python.tool_results import record_results
from llamphouse_server.engine.python.views import (
    MessageView,
    RunView,
    StepView,
    ThreadView,
    ToolOutput,
)
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.store import messages, runs, threads


class Notes(Situation):
    @anywhere
    async def submit_tool_outputs(self, outputs: Iterable[ToolOutput | Json]) -> None:
        """Answer pending calls. They and their results are stored, and are pending no more."""
        given = [each if isinstance(each, ToolOutput) else ToolOutput(**each) for each in outputs]
        results = {each.tool_call_id: to_json(each.output) for each in given}
        pending = {call["id"]: call for call in self.pending_tool_calls}
        if unknown := results.keys() - pending.keys():
            raise ValueError(f"{sorted(unknown)} are not among the pending calls {list(pending)}")
        calls = [Call(id, pending[id]["name"], pending[id]["arguments"]) for id in results]
        if calls:
            await record_results(self._session, calls, list(results.values()))
        self.pending_tool_calls = [c for c in self.pending_tool_calls if c["id"] not in results]

    @anywhere
    async def insert_tool_calls_step(self, step_details: Any, output: Any = None) -> None:
        """Add calls, in the Assistants API's form, to the pending ones. `output` answers one."""
        details = to_json(step_details)
        outputs = [output] if output else []
        known = {call["id"] for call in self.pending_tool_calls}
        for call in details["tool_calls"]:
            id, function = call["id"], call["function"]
            if id not in known:
                arguments = function.get("arguments") or "{}"
                self.pending_tool_calls.append(
                    {"id": id, "name": function["name"], "arguments": arguments}
                )
            if function.get("output") is not None:
                outputs.append(ToolOutput(tool_call_id=id, output=function["output"]))
        await self.submit_tool_outputs(outputs)

    @anywhere
    async def start_step(
        self, name: str, input: Any = None, metadata: Json | None = None
    ) -> StepView:
        """A step for the run's trace alone. Unlike `step`, it keeps nothing from running again."""
        session = self._session
        action = session.replay.next("note", f"the start of the step '{name}'")
        async with session.doing(action) as step:
            if not step:
                data = to_json({"input": input, "metadata": metadata or {}})
                step = session.step(action, "started", id=new_id("step"), name=name, **data)
                await session.commit(Entry(steps=[step]))
            return StepView(step.data["id"], name, "in_progress")

    @anywhere
    async def complete_step(
        self, step_id: str, output: Any = None, error: Any = None, status: str | None = None
    ) -> StepView:
        session = self._session
        notes = (step for step in session.journal.steps.values() if step.kind == "note")
        if not (step := next((note for note in notes if note.data["id"] == step_id), None)):
            raise ValueError(f"there is no step '{step_id}'; give the id that start_step gave")
        status = status or ("completed" if error is None else "failed")
        if step.status == "started":
            why = None if error is None else session.engine.catalog.redact(str(error))
            step = step._replace(
                status="done" if status == "completed" else "failed",
                data=step.data | {"output": to_json(output), "failure": why},
                ended_at=time.time(),
            )
            await session.commit(Entry(steps=[step]))
        return StepView(step_id, step.data["name"], status)

    @anywhere
    async def update_thread_details(self, modifications: Json) -> ThreadView:
        """Like the other updates it takes `{"metadata": …}`, and adds to what is there."""
        changes = _metadata_in(modifications)

        def update(life: Lifecycle) -> None:
            thread = self._session.attempt.thread
            thread.extra = _with_metadata(thread.extra, changes)
            threads.save_extra(life.tx, thread)

        await self._update("the thread", update)
        return self.thread

    @anywhere
    async def update_run_details(self, modifications: Json) -> RunView:
        changes = _metadata_in(modifications)

        def update(life: Lifecycle) -> None:
            run = self._session.attempt.run
            stored = life.run(*run.key).request  # The caller may have changed it meanwhile.
            run.request = stored | {"extra": _with_metadata(stored.get("extra"), changes)}
            runs.save_request(life.tx, run)

        await self._update("the run", update)
        return self.run

    @anywhere
    async def update_message_details(self, message_id: str, modifications: Json) -> MessageView:
        changes, log = _metadata_in(modifications), self._session.log
        index = next((index for index, seen in enumerate(log) if seen.id == message_id), None)
        if index is None:
            raise ValueError(f"there is no message '{message_id}' on this thread")

        def update(life: Lifecycle) -> None:
            thread = self._session.attempt.thread
            if stored := messages.get(life.tx, thread, message_id):
                changed = replace(stored, extra=_with_metadata(stored.extra, changes))
                messages.change(life.tx, thread, changed)

        await self._update("a message", update)
        log[index] = replace(log[index], extra=_with_metadata(log[index].extra, changes))
        return MessageView(log[index], self.thread_id)

    async def _update(self, what: str, update: Callable[[Lifecycle], None]) -> None:
        session = self._session
        action = session.replay.next("update", f"an update of {what}")
        async with session.doing(action) as earlier:
            if not earlier:
                entry = Entry(steps=[session.step(action, "done")])
                await session.attempt.commit(entry, lambda life, _: update(life))


def _metadata_in(modifications: Json) -> Json:
    if modifications.keys() != {"metadata"} or not isinstance(modifications["metadata"], dict):
        raise ValueError(
            f"only metadata can be updated, as {{'metadata': {{…}}}}; got {list(modifications)}"
        )
    return dict(to_json(modifications["metadata"]))


def _with_metadata(extra: Json | None, changes: Json) -> Json:
    extra = extra or {}
    return extra | {"metadata": (extra.get("metadata") or {}) | changes}
