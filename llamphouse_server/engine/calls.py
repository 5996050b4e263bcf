"""The one path of a tool call: check, get approval, commit the intent, run, commit the result."""

import asyncio
import re
import time
from collections.abc import Iterable, Sequence

from llamphouse.wire import strict_json
from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.runs import Step, Wait
from llamphouse_server.domain.tools import ToolSpec, legal_name
from llamphouse_server.engine import history, outcomes
from llamphouse_server.engine.attempt import Entry
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.relay import Host
from llamphouse_server.store.interface import dump

RETRY_SECONDS = (0.2, 1.0)


class Calls:
    """The calls of a run's latest reply. `open` holds those that have no result yet."""

    def __init__(self, journal: Journal, host: Host) -> None:
        self._journal, self._host = journal, host
        self._attempt, self._run = journal.attempt, journal.attempt.run
        self._tools = journal.setup.tools
        self.open = {s.key: s for s in journal.earlier if s.status in ("waiting", "started")}
        self._inherited = set(self.open)
        self._unknown = [step for step in journal.earlier if step.status == "unknown"]
        self.exchanged: list[tuple[str, Json, str]] = []  # Name, arguments and result.

    async def plan(self, asked: Sequence[Call], log: Iterable[Message], entry: Entry) -> list[Call]:
        """Add each call's intent, wait or refusal to `entry`. Gives the calls fit for a history."""
        used = {call.id for message in log for call in message.calls}
        self.exchanged = []
        calls = []
        for call in asked:
            id = call.id if _usable_id(call.id) and call.id not in used else new_id("call")
            used.add(id)
            args, problem = _arguments(call)
            calls.append(Call(id, _legal(call.name), dump(args)))
            data = {"id": id, "name": calls[-1].name, "args": args}
            entry.events.append(("tool_call", data))
            step = self._journal.step("tool", "started", data)
            refusal = self._refusal(call.name, args, problem) or await self._gate(step, entry)
            if refusal:
                self._close(step, refusal, entry)
        return calls

    async def settle(self) -> None:
        """Bring every open call that does not wait for a person to its result."""
        if waiting := [step for step in self.open.values() if step.status == "waiting"]:
            await self._apply_decisions(waiting)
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

    def _refusal(self, name: str, args: Json, problem: str | None) -> Outcome | None:
        if name not in self._tools:
            known = f"the tools are: {', '.join(self._tools)}" if self._tools else "you have none"
            return Outcome("failed", f"there is no tool named '{name[:100]}'; {known}")
        if problem:
            return outcomes.not_run(problem)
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

    async def _gate(self, step: Step, entry: Entry) -> Outcome | None:
        """Open the step, as started or as waiting for approval; or say why not."""
        spec = self._tools[step.data["name"]]
        needed = spec.approval == "always"
        if spec.approval == "ask":
            verdict = await self._call(spec, step, purpose="approval")
            if verdict.status == "failed":
                return verdict
            needed = verdict.value is not False
        if needed:
            if self._journal.setup.terms.strict or "strict" in self._run.request:
                return outcomes.not_run("it needs approval, and 'strict' permission denies that")
            step = step._replace(status="waiting")
            entry.waits.append(self._approval(step))
            entry.events.append(("approval", entry.waits[-1].question))
        self.open[step.key] = step
        entry.steps.append(step)
        return None

    def _approval(self, step: Step) -> Wait:
        run, id = self._run, new_id("approval")
        deadline = time.time() + self._journal.limits.approval_seconds
        question = {
            "id": id,
            "tool": step.data["name"],
            "args": step.data["args"],
            **{key: run.result[key] for key in ("agent", "thread", "run")},
            "person": run.person,
            "expires_at": deadline,
        }
        return Wait(run.owner, id, run.id, step.key, "approval", "pending", question, {}, deadline)

    async def _apply_decisions(self, waiting: list[Step]) -> None:
        waits, entry = await self._journal.waits(), Entry()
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
            elif wait.status != "pending":
                self._close(step, outcomes.not_approved(wait), entry)
        if entry.steps:
            await self.commit(entry)

    async def _perform(self, step: Step) -> None:
        spec = self._tools[step.data["name"]]
        if step.key in self._inherited and not spec.idempotent:
            outcome = outcomes.unknown("the process stopped while the call was under way")
        else:
            outcome = await self._call(spec, step)
        for pause in RETRY_SECONDS if spec.idempotent else ():
            if outcome.passing:
                await asyncio.sleep(pause)
                outcome = await self._call(spec, step)
        entry = Entry()
        self._close(step, outcome, entry)
        await self.commit(entry)

    async def commit(self, entry: Entry) -> None:
        """With the last result in, the model's next step is where steering messages join."""
        await self._journal.commit(entry, absorb=not self.open)

    async def _call(self, spec: ToolSpec, step: Step, **extra: str) -> Outcome:
        first = self._unknown_twin(spec.name, step.data["args"]) or step
        ctx = self._journal.ctx() | {"idempotency_key": f"{self._run.id}.{first.key}"}
        request = {"call_id": new_id("call"), "name": spec.name, "args": step.data["args"]}
        return await self._host.call(self._run, request | {"ctx": ctx} | extra, spec.timeout)

    def _close(self, step: Step, outcome: Outcome, entry: Entry) -> None:
        self.open.pop(step.key, None)
        if outcome.status == "unknown":
            self._unknown.append(step)
        message = outcome.message(self._run, step)
        output = history.cut(message.text, self._journal.limits.tool_result_characters)
        call = {key: step.data[key] for key in ("id", "name", "args")}
        entry.steps.append(outcome.closing(step))
        entry.messages.append(message)
        entry.events.append(
            ("tool_result", {"call": call, "output": output, "failed": message.failed})
        )
        self.exchanged.append((call["name"], call["args"], output))


def _usable_id(id: str) -> bool:
    return len(id) <= 40 and legal_name(id)


def _legal(name: str) -> str:
    return name if legal_name(name) else re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"


def _arguments(call: Call) -> tuple[Json, str | None]:
    """The call's arguments; or none, and what is wrong with them."""
    try:
        args = strict_json.decode(call.arguments.strip() or "{}", strict_json.MAX_DEPTH // 2)
    except ValueError as error:
        sent = history.cut(call.arguments, 500)
        return {}, f"its arguments are not valid JSON ({error}). You sent: {sent}"
    if args is None or isinstance(args, dict):
        return args or {}, None
    return {}, "its arguments must be a JSON object, with a key for each parameter"
