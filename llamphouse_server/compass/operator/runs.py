"""Every owner's runs, and all that one of them did."""

from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.endpoints import feed
from llamphouse_server.compass.operator import asking
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.runs import FINAL, Run, Step
from llamphouse_server.engine import lookups, reports
from llamphouse_server.http.asgi import App
from llamphouse_server.store import steps, survey
from llamphouse_server.store.interface import Tx

LARGEST_FAMILY = 200
PREVIEW = 160


async def listing(visit: Visit, viewer: Viewer) -> Json:
    """With no filter by status, the newest runs that have not ended lead the first page."""
    wanted = asking.read_filter(visit, "owner", "agent", "status", "text")

    def page(tx: Tx, ended: bool) -> Json:
        found = survey.recent_runs(tx, wanted, asking.PAGE + 1, ended=ended)
        return asking.paged(found, partial(summary, visit), _place)

    def read(tx: Tx) -> Json:
        answer = page(tx, not wanted.status or wanted.status in FINAL)
        if not (wanted.status or wanted.before):
            answer["rows"][:0] = page(tx, False)["rows"]
        return answer

    return await visit.engine.database.read(read) | {"said": await asking.said(visit, wanted)}


async def run(visit: Visit, viewer: Viewer) -> Json:
    caller, found = asking.as_owner(visit), await addressed(visit)

    def read(tx: Tx) -> Json:
        family = [found]
        for member in family:
            family += survey.children_of(tx, member, LARGEST_FAMILY - len(family))
        return {
            "asked": list(map(reports.message, survey.asked_in(tx, found))),
            "family": [
                summary(visit, member) | {"steps": list(map(_step, steps.of(tx, member)))}
                for member in family
            ],
            "cut": len(family) == LARGEST_FAMILY,
        }

    receipt = await lookups.receipt(visit.engine.database, caller, found.id)
    return await visit.engine.database.read(read) | {"result": found.result, "receipt": receipt}


async def events(visit: Visit, viewer: Viewer) -> App:
    return feed(visit, await addressed(visit))


async def cancel(visit: Visit, viewer: Viewer) -> Json:
    cancelled = await visit.engine.cancel(asking.as_owner(visit), asking.named(visit, "run"))
    return summary(visit, cancelled)


async def addressed(visit: Visit) -> Run:
    return await lookups.run(
        visit.engine.database, asking.as_owner(visit), asking.named(visit, "run")
    )


def summary(visit: Visit, run: Run) -> Json:
    interrupted = not run.ended_at and visit.engine.scheduler.worker.is_interrupted(run)
    plain = ("id", "owner", "agent", "parent", "local", "created_at", "ended_at")
    said = run.result["error"]["message"] if "error" in run.result else run.result["text"]
    return {name: getattr(run, name) for name in plain} | {
        "status": "interrupted" if interrupted else run.status,
        "session": run.thread,
        "thread": run.result["thread"],
        "usage": run.result["usage"],
        "preview": said[:PREVIEW],
    }


def _step(step: Step) -> Json:
    plain = {name: getattr(step, name) for name in ("kind", "status", "started_at", "ended_at")}
    return plain | {name: step.data.get(name) for name in ("name", "model", "child", "usage")}


def _place(run: Run) -> survey.Place:
    return run.ended_at or run.created_at, run.id
