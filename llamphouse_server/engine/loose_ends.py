"""Closing what a stopped run left open: its calls, its waits and its unfinished text."""

from llamphouse_server.domain.events import unfinished_text
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine import outcomes, reports
from llamphouse_server.store import events, steps, waits
from llamphouse_server.store.interface import Tx


def close(tx: Tx, run: Run) -> list[Message]:
    """Gives the messages that the thread still needs."""
    closing = []
    for step in steps.of(tx, run):
        if outcome := outcomes.when_stopped(step):
            steps.save(tx, run, outcome.closing(step))
            if step.kind == "tool":
                closing.append(outcome.message(run, step))
    for wait in waits.pending(tx, run):
        waits.save(tx, wait._replace(status="withdrawn"))
    began, text = unfinished_text(events.every(tx, run))
    if text.strip():
        run.result["text"] = text
        closing.append(reports.said(run, began, text))
        closing[-1].extra = {"unfinished": True}
    return closing
