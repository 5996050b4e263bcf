"""A chat as its page shows it: the newest messages, and where to follow an unfinished answer."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import FINAL, Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import reports
from llamphouse_server.engine.chats import filing
from llamphouse_server.engine.threads import conversations
from llamphouse_server.store import held, messages, runs
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.pages import Window

MESSAGES_A_PAGE = 80


def page(tx: Tx, owner: str, id: str, before: str | None) -> Json:
    """Read in one snapshot, so that the messages and the feed neither overlap nor leave a gap."""
    thread = filing.find(tx, owner, id)
    line = [] if before else runs.line(tx, thread)
    active = runs.get(tx, *line[0].key) if line else None
    retold = active if active and active.status != "waiting" else None
    found, more = _newest(tx, thread, before, retold)
    in_order = found[::-1] + (held.of(tx, active) if active else [])
    return {
        "chat": filing.report(thread),
        "messages": _with_endings(tx, owner, in_order),
        "more": more,
        "choice": None if before else last_choice(tx, thread),
        "run": active and _place(tx, active) | {"followed": len(line) > 1},
    }


def last_choice(tx: Tx, thread: Thread) -> Json | None:
    """The agent and the model that the last message was sent to."""
    found, _ = conversations.page(tx, thread, Window(1), lambda message: message.role == "user")
    return (found[0].extra or {}).get("choice") if found else None


def export(tx: Tx, owner: str, id: str) -> Json:
    thread = filing.find(tx, owner, id)
    said = [_report(each) for each in messages.after(tx, thread, 0) if not each.internal]
    return {"title": filing.report(thread)["title"], "messages": said}


def _newest(
    tx: Tx, thread: Thread, before: str | None, retold: Run | None
) -> tuple[list[Message], bool]:
    """Without what a running run has said since the user's last words: its feed has that."""
    since = 0
    if retold:
        asked, _ = conversations.page(tx, thread, Window(1), lambda each: each.role == "user")
        since = asked[0].position if asked else 0

    def wanted(message: Message) -> bool:
        in_feed = retold and message.run == retold.id and message.position > since
        return message.role != "summary" and not in_feed

    return conversations.page(tx, thread, Window(MESSAGES_A_PAGE, after=before), wanted)


def _place(tx: Tx, run: Run) -> Json:
    if run.status == "waiting":
        return {"id": run.id, "after": run.seq, "waiting": run.result}
    answered = [other.result["after"] for other in runs.merged_into(tx, run)]
    return {"id": run.id, "after": max(answered, default=0), "waiting": None}


def _with_endings(tx: Tx, owner: str, found: list[Message]) -> list[Json]:
    """A run that did not simply finish says how it ended, on its last message."""
    shown = list(map(_report, found))
    for id, last in {each["run"]: each for each in shown if each["run"]}.items():
        run = runs.get(tx, owner, id)
        if run and run.status in FINAL and run.result.get("stopped") != "done":
            last["ending"] = {key: run.result.get(key) for key in ("stopped", "error")}
    return shown


def _report(message: Message) -> Json:
    extra = message.extra or {}
    return reports.message(message) | {k: extra[k] for k in ("choice", "warning") if k in extra}
