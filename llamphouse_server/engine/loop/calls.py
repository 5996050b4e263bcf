"""The one path of a tool call: check, get approval, commit the intent, run, commit the result."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from llamphouse.wire import strict_json, trace_context
from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.runs import Step
from llamphouse_server.domain.tools import ToolSpec, as_legal_name, legal_name
from llamphouse_server.engine import history, outcomes
from llamphouse_server.engine.children import Children
from llamphouse_server.engine.journal import Journal, traced
from llamphouse_server.engine.loop import team
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.workers.attempt import Entry
from llamphouse_server.store.interface import dump

if TYPE_CHECKING:
    from llamphouse_server.engine.engine import Engine

RETRY_SECONDS = (0.05, 1.0)


class Calls:
    """The calls of a run's latest reply. `open` holds those that have no result yet."""

    def __init__(self, engine: "Engine", journal: Journal, children: Children) -> None:
        self._engine, self._journal, self._children = engine, journal, children
        self._run, self._tools = journal.attempt.run, journal.setup.tools
        earlier = [step for step in journal.steps.values() if step.kind == "tool"]
        self.open = {step.key: step for step in earlier if step.status in ("waiting", "started")}
        self._inherited = set(self.open)
        self._unknown = [step for step in earlier if step.status == "unknown"]
        self.exchanged: list[tuple[str, Json, str]] = []  # Name, arguments and result.
        handed = [_call(step) for step in earlier if step.data.get("by") == "caller"]
        if handed and "hand_back" in self._run.request:  # A wait since has cleared the list.
            self._run.result["calls"] = handed

    async def plan(
        self, asked: Sequence[Call], log: Iterable[Message], entry: Entry, by: str | None = None
    ) -> tuple[Call, ...]:
        """Add each call's intent, wait or refusal to `entry`. Gives the calls fit for a history.

        With `by`, they are left to the "caller", or to "nobody", whatever the run's tools are.
        """
        used = {call.id for message in log for call in message.calls}
        self.exchanged = []
        calls = []
        for call in asked:
            usable = len(call.id) <= 40 and legal_name(call.id) and call.id not in used
            id = call.id if usable else new_id("call")
            used.add(id)
            args, problem = arguments_of(call)
            calls.append(Call(id, as_legal_name(call.name), dump(args)))
            data = {"id": id, "name": calls[-1].name, "args": args}
            entry.events.append(("tool_call", data))
            step = self._journal.step("tool", "started", data)
            refusal = outcomes.not_run(problem) if problem else None
            if by != "caller":
                refusal = self._refusal(call.name, args) or refusal
            if refusal := refusal or await self._open(step, entry, by):
                self._close(step, refusal, entry)
        return tuple(calls)

    async def settle(self) -> None:
        """Bring every open call that waits for nobody outside to its result."""
        if waiting := [step for step in self.open.values() if step.status == "waiting"]:
            await self._apply_answers(waiting)
        started = [step for step in self.open.values() if step.status == "started"]
        if len(started) == 1:
            await self._perform(started[0])
            return
        tasks = [asyncio.create_task(self._perform(step)) for step in started]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def finish_or_park(self) -> bool:
        """False if the run has been parked, to wait for someone."""
        while self.open:
            await self.settle()
            if self.open and await self._journal.park(list(self.open.values())):
                return False
        return True

    async def commit(self, entry: Entry) -> None:
        """With the last result in, the model's next step is where steering messages join."""
        await self._journal.commit(entry, absorb=not self.open and not self._journal.ending())

    async def call(self, spec: ToolSpec, step: Step, **extra: str) -> Outcome:
        first = self._unknown_twin(spec.name, step.data["args"]) or step
        ctx = self._journal.ctx() | {"idempotency_key": f"{self._run.id}.{first.key}"}
        request = {"call_id": new_id("call"), "name": spec.name, "args": step.data["args"]}
        host = self._engine.host(self._run, spec)
        with self._journal.span(step):
            if traced.get():
                ctx["traceparent"] = trace_context.current.get()
            return await host.call(self._run, spec, request | {"ctx": ctx} | extra)

    def _refusal(self, name: str, args: Json) -> Outcome | None:
        offered = [spec.name for spec in self._journal.setup.offered]
        if name not in offered:
            known = f"the tools are: {', '.join(offered)}" if offered else "you have none"
            return Outcome("failed", f"there is no tool named '{name[:100]}'; {known}")
        if self._tools[name].strict and (wrong := _misfits(self._tools[name], args)):
            return outcomes.not_run(f"its arguments do not fit its schema: {'; '.join(wrong)}")
        if self._unknown_twin(name, args) and not self._tools[name].idempotent:
            return outcomes.not_run(
                "an equal call in this run ended as outcome_unknown, and running it again could"
                " repeat its effect. Tell the user that it needs checking"
            )
        return None

    def _unknown_twin(self, name: str, args: Json) -> Step | None:
        for step in self._unknown:
            if step.data["name"] == name and args in (step.data["args"], step.data.get("asked")):
                return step
        return None

    async def _open(self, step: Step, entry: Entry, by: str | None) -> Outcome | None:
        """Open the step, as started or as waiting; or give its outcome at once."""
        spec = self._tools.get(step.data["name"])
        if by == "nobody":
            self._run.result.setdefault("calls", []).append(step.data)
            return outcomes.not_run("the run ended with this call, as the agent is set up to")
        if by or not spec or spec.source == "caller":
            self._leave_to_caller(step, entry)
            return None
        needed = spec.approval == "always"
        if spec.approval == "ask":
            verdict = await self.call(spec, step, purpose="approval")
            if verdict.status == "failed":
                return verdict
            needed = verdict.value is not False
        if spec.source in ("delegate", "handover"):
            step = step._replace(data=step.data | {"child": new_id("run")})
        if needed:
            if self._journal.is_strict:
                return outcomes.not_run("it needs approval, and 'strict' permission denies that")
            step = step._replace(status="waiting")
            asked = {"tool": spec.name, "args": step.data["args"]}
            if spec.source != "app":
                asked["needs_operator"] = True
            entry.waits.append(self._journal.wait(step, "approval", asked))
            entry.events.append(("approval", entry.waits[-1].question))
        self.open[step.key] = step
        entry.steps.append(step)
        return None

    def _leave_to_caller(self, step: Step, entry: Entry) -> None:
        call, step = step.data, step._replace(data=step.data | {"by": "caller"})
        if "hand_back" in self._run.request:
            self._run.result.setdefault("calls", []).append(call)
            entry.steps.append(step._replace(status="done", ended_at=time.time()))
        else:
            step = self.open[step.key] = step._replace(status="waiting")
            entry.steps.append(step)
            entry.waits.append(self._journal.wait(step, "result", call))

    async def _apply_answers(self, waiting: list[Step]) -> None:
        waits, entry = await self._journal.waits(*(step.key for step in waiting)), Entry()
        for step in waiting:
            wait = waits[step.key]
            if wait.status == "approved":
                data, args = step.data, wait.answer["args"]
                if args is not None and dump(args) != dump(data["args"]):
                    data = data | {"args": args, "asked": data["args"]}
                started = step._replace(status="started", data=data, started_at=time.time())
                self.open[step.key] = started
                self._inherited.discard(step.key)
                entry.steps.append(started)
            elif wait.status == "answered":
                self._close(step, Outcome("done", wait.answer["output"]), entry)
            elif wait.status != "pending":
                self._close(step, outcomes.not_approved(wait), entry)
        if entry.steps:
            await self.commit(entry)

    async def _perform(self, step: Step) -> None:
        spec = self._tools[step.data["name"]]
        outcome: Outcome | None
        if spec.source == "delegate":
            with self._journal.span(step):
                outcome = await team.delegate(self._children, (spec.options or {})["agent"], step)
        elif spec.source == "handover":
            step, outcome = team.promise_handover(
                self._journal, (spec.options or {})["agent"], step
            )
        else:
            outcome = await self._run_tool(spec, step)
        if outcome:
            entry = Entry()
            self._close(step, outcome, entry)
            await self.commit(entry)

    async def _run_tool(self, spec: ToolSpec, step: Step) -> Outcome:
        """Only an idempotent tool is tried again after the way to it has failed."""
        if step.key in self._inherited:
            outcome = outcomes.lost("the process stopped while the call was under way")
        else:
            outcome = await self.call(spec, step)
        for pause in RETRY_SECONDS:
            if not (spec.idempotent and outcome.passing):
                break
            await asyncio.sleep(pause)
            again = await self.call(spec, step)
            if not again.ran:  # Which says nothing of the try before it.
                break
            outcome = again
        return outcome

    def _close(self, step: Step, outcome: Outcome, entry: Entry) -> None:
        self.open.pop(step.key, None)
        if outcome.status == "unknown":
            self._unknown.append(step)
        message = outcome.message(self._run, step)
        output = history.cut(message.text, self._journal.limits.tool_result_characters)
        call = _call(step)
        entry.steps.append(outcome.closing(step))
        self._journal.steps[step.key] = entry.steps[-1]
        entry.messages.append(message)
        entry.events.append(
            ("tool_result", {"call": call, "output": output, "failed": message.failed})
        )
        self.exchanged.append((call["name"], call["args"], output))


def _misfits(spec: ToolSpec, args: Json) -> list[str]:
    from llamphouse_server.engine.schemas.schema_check import Uncheckable, misfits

    try:
        return misfits(spec.parameters, args)
    except Uncheckable:  # Then only the provider can hold the model to it.
        return []


def _call(step: Step) -> Json:
    return {key: step.data[key] for key in ("id", "name", "args")}


def arguments_of(call: Call) -> tuple[Json, str | None]:
    """The call's arguments; or none, and what is wrong with them."""
    try:
        args = strict_json.decode(call.arguments.strip() or "{}", strict_json.MAX_DEPTH // 2)
    except ValueError as error:
        sent = history.cut(call.arguments, 500)
        return {}, f"its arguments are not valid JSON ({error}). You sent: {sent}"
    if args is None or isinstance(args, dict):
        return args or {}, None
    return {}, "its arguments must be a JSON object, with a key for each parameter"
