"""Runs as their thread's caller reaches them: listed, labelled, and answered in plain text."""

from collections.abc import Mapping

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Invalid, NotFound
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.requests import Decision
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine import answers, reports
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.engine.threads import conversations
from llamphouse_server.store import listings, runs
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.pages import Window

APPROVE = "approve"


def find(tx: Tx, caller: Caller, thread: str, id: str) -> Run:
    run = runs.get(tx, caller.owner, id)
    if not run or run.thread != thread:
        raise NotFound(f"there is no run '{id}' in the thread '{thread}'")
    caller.check(run.root["agent"])
    return run


def page(tx: Tx, caller: Caller, thread: str, window: Window) -> tuple[list[Run], bool]:
    found = conversations.find(tx, caller, thread)
    return listings.of_runs(tx, found, window, lambda run: caller.may_use(run.root["agent"]))


def set_extra(life: Lifecycle, caller: Caller, thread: str, id: str, changes: Json) -> Run:
    run = life.run(*find(life.tx, caller, thread, id).key)
    run.request["extra"] = run.request.get("extra", {}) | changes
    runs.save_request(life.tx, run)
    return run


def asked(result: Json) -> list[Json]:
    """What a waiting run needs next: its approvals, else its calls, else its first question."""
    listed: list[Json] = result[dict(reports.WAITS.values())[result["stopped"]]]
    return listed[:1] if result["stopped"] == "question" else listed


def answer(life: Lifecycle, caller: Caller, id: str, outputs: Mapping[str, str]) -> tuple[Run, int]:
    """Answer all that is `asked`, by id. Gives the run, and the number that it had come to."""
    run = life.run(caller.owner, id)
    if run.status != "waiting":
        raise Invalid(f"the run '{id}' is not waiting for tool outputs", code="not_waiting")
    wanted, stopped, seq = (
        [each["id"] for each in asked(run.result)],
        run.result["stopped"],
        run.seq,
    )
    if outputs.keys() != set(wanted):
        raise Invalid(f"Expected tool outputs for call_ids {wanted}, got {list(outputs)[:20]}")
    if stopped == "requires_action":
        return answers.submit_results(life, caller, id, outputs), seq
    for wait, text in outputs.items():
        if stopped == "question":
            run = answers.reply(life, caller, id, Message("user", text))
        else:
            approved = text == APPROVE
            decision = Decision(wait, approved, reason=None if approved else text)
            run = answers.decide(life, caller, decision)
    return run, seq
