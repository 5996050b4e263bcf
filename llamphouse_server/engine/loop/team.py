"""Other agents as an agent's tools."""

from collections.abc import Iterator, Mapping

from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import Conflict, Invalid, NotFound
from llamphouse_server.domain.runs import Step
from llamphouse_server.domain.tools import ToolSpec, as_legal_name
from llamphouse_server.engine import outcomes, reports
from llamphouse_server.engine.children import Children, Errand, failure_of
from llamphouse_server.engine.journal import Journal
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.workers.attempt import Entry

_TASK = {"type": "string", "description": "The whole task. The agent sees nothing else."}
_DELEGATE = {"type": "object", "properties": {"message": _TASK}, "required": ["message"]}
_HANDOVER = {"type": "object", "properties": {}}
# Each kind's name, purpose and parameters.
_KINDS = {
    "delegate": ("ask_{}", "Ask the agent '{}', and get its answer.", _DELEGATE),
    "handover": ("handover_to_{}", "Let the agent '{}' answer the user.", _HANDOVER),
}


def tools(agent: Declared, others: Mapping[str, Declared]) -> Iterator[ToolSpec]:
    taken: set[str] = set()
    for source, ids in (("delegate", agent.delegates), ("handover", agent.handover)):
        pattern, purpose, parameters = _KINDS[source]
        for id in filter(others.__contains__, dict.fromkeys(ids)):
            name = as_legal_name(pattern.format(id))
            if name in taken:  # Such as for `a.b` beside `a_b`.
                name = f"{name[:58]}_{len(taken)}"
            taken.add(name)
            yield ToolSpec(
                name,
                f"{purpose.format(id)} {others[id].description}".strip(),
                parameters,
                timeout=0,  # A child has budgets of its own.
                idempotent=True,  # Calling again finds the child that was started.
                approval="never",
                source=source,
                options={"agent": id},
            )


async def delegate(children: Children, agent: str, step: Step) -> Outcome | None:
    """None while the child waits for someone."""
    message = step.data["args"].get("message")
    if not (isinstance(message, str) and message.strip()):
        return outcomes.not_run("give the task as the string 'message'")
    try:
        result = await children.result(Errand(step.data["child"], agent, message))
    except (Conflict, Invalid, NotFound) as refusal:
        return outcomes.not_run(str(refusal))
    if reports.is_waiting(result):
        return None
    children.count(result)
    if failure := failure_of(result):
        return Outcome("failed", str(failure))
    if "calls" in result:  # It is set up to end with a call, which is then its answer.
        return Outcome("done", [{"name": c["name"], "args": c["args"]} for c in result["calls"]])
    note = "" if result["stopped"] == "done" else f"\n(It stopped early: {result['stopped']}.)"
    return Outcome("done", result["text"] + note)


def promise_handover(journal: Journal, agent: str, step: Step) -> tuple[Step, Outcome]:
    """The handover itself happens once all the reply's calls have results."""
    chain = journal.attempt.run.chain
    if agent in chain:
        return step, outcomes.not_run(f"'{agent}' has already had this turn; answer it yourself")
    if len(chain) >= journal.limits.call_depth:
        return step, outcomes.not_run("the limit 'call_depth' is reached; answer it yourself")
    if journal.ending():
        return step, outcomes.not_run("another call has already settled who answers")
    promised = step._replace(data=step.data | {"handover": agent})
    return promised, Outcome("done", f"The agent '{agent}' answers from here on.")


async def hand_over(journal: Journal, children: Children, step: Step) -> None:
    """End the run with the other agent's answer, or park it while that one waits."""
    run = journal.attempt.run
    errand = Errand(step.data["child"], step.data["handover"], output=run.request.get("output"))
    while reports.is_waiting(result := await children.result(errand)):
        if await journal.park([step]):
            return
    children.count(result)
    if failure := failure_of(result):
        raise failure
    run.result |= {key: result[key] for key in ("text", "output", "calls") if key in result}
    run.result["answered_by"] = result.get("answered_by", result["agent"])
    await journal.finish(Entry(), result["stopped"])
