"""Every owner's threads, and the messages of one."""

from dataclasses import replace
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.operator import asking
from llamphouse_server.compass.operator.runs import summary
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine import reports
from llamphouse_server.engine.threads import conversations
from llamphouse_server.store import messages, runs, survey
from llamphouse_server.store.interface import Tx

MESSAGES_A_PAGE = 200
RUNS_SHOWN = 12


async def listing(visit: Visit, viewer: Viewer) -> Json:
    wanted = asking.read_filter(visit, "owner", "agent", "text")
    look = partial(survey.recent_threads, wanted=wanted, most=asking.PAGE + 1)
    found = await visit.engine.database.read(look)
    page = asking.paged(found, _report, lambda thread: (thread.updated_at, thread.id))
    return page | {"said": await asking.said(visit, wanted)}


async def thread(visit: Visit, viewer: Viewer) -> Json:
    """A page of messages: those above the position `after`, those up to `upto`, or the last."""
    caller, id = asking.as_owner(visit), asking.named(visit, "thread")
    after, upto = asking.whole_number(visit, "after"), asking.whole_number(visit, "upto")

    def read(tx: Tx) -> Json:
        found = conversations.find(tx, caller, id)
        end = min(found.tail, found.tail if upto is None else upto)
        start = max(end - MESSAGES_A_PAGE, 0) if after is None else after
        end = min(end, start + MESSAGES_A_PAGE)
        page = messages.after(tx, replace(found, tail=end), start)
        line = runs.line(tx, found)
        return _report(found) | {
            "after": start,
            "upto": end,
            "messages": [reports.message(each) for each in page if not each.internal],
            "active": line[0].id if line and end == found.tail else None,
            "runs": [summary(visit, run) for run in survey.runs_of(tx, found, RUNS_SHOWN)],
        }

    return await visit.engine.database.read(read)


def _report(thread: Thread) -> Json:
    return reports.thread(thread) | {"owner": thread.owner, "turns": thread.turns}
