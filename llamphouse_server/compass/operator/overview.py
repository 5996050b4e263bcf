"""The overview: what has run lately, and what is at work now."""

import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.operator.asking import query
from llamphouse_server.compass.operator.tally import RECORD, SPANS, Span, Sums, Tally, report
from llamphouse_server.compass.viewer import Viewer
from llamphouse_server.domain.errors import StoreFailure
from llamphouse_server.engine.engine import Engine
from llamphouse_server.store import records, runs, shared_approvals, survey
from llamphouse_server.store.interface import Tx, acting_for


async def overview(visit: Visit, viewer: Viewer) -> Json:
    engine, asked, now = visit.engine, query(visit), time.time()
    span = SPANS[asked.choice("span", SPANS) or "24h"]
    only = asked.name("agent"), asked.name("model")

    def read(tx: Tx) -> tuple[Json, Json | None]:
        tally = Tally(tx, now)
        return _charts(tally, span, now, *only) | _at_work(tx, engine, now), tally.to_store

    answer, record = await engine.database.read(read)
    if record:
        with suppress(StoreFailure), acting_for(RECORD[0]):  # A full disk is when one most looks.
            await engine.database.write(partial(_store, record=record))
    answer["agents"] = {id: report(()) for id in engine.roster.agents} | answer["agents"]
    return answer


def _store(tx: Tx, record: Json) -> None:
    records.put(tx, *RECORD, record)


def _charts(tally: Tally, span: Span, now: float, agent: str | None, model: str | None) -> Json:
    by_time: defaultdict[int, list[Sums]] = defaultdict(list)
    by_agent: defaultdict[str, list[Sums]] = defaultdict(list)
    by_model: defaultdict[str, list[Sums]] = defaultdict(list)
    for start, its_agent, its_model, sums in tally.within(span):
        # Each table is narrowed only by the other's choice, and so still offers all of its own.
        fits_agent, fits_model = agent in (None, its_agent), model in (None, its_model)
        by_agent[its_agent] += [sums] * fits_model
        by_model[its_model] += [sums] * fits_agent
        by_time[start] += [sums] * (fits_agent and fits_model)
    return {
        "step": span.step,
        "counted_to": tally.counted_to,
        "total": report(sums for parts in by_time.values() for sums in parts),
        "series": [{"start": start} | report(by_time[start]) for start in span.starts(now)],
        "agents": {name: report(parts) for name, parts in by_agent.items()},
        "models": {name: report(parts) for name, parts in by_model.items() if name},
    }


def _at_work(tx: Tx, engine: Engine, now: float) -> Json:
    own = engine.scheduler.worker
    queue = Counter(running=0, queued=0, interrupted=0, waiting=survey.count_waiting(tx))
    workers = Counter({own.id: 0} if own.role == "server" else {})
    local = set()
    for hold in runs.needing_a_worker(tx):
        state = "interrupted" if own.is_interrupted(hold) else hold.status
        queue[state] += 1
        if state == "running" and hold.worker:
            workers[hold.worker] += 1
            local.update([hold.worker] * bool(hold.local))
    return {
        "queue": queue,
        "approvals": survey.count_approvals(tx, now)[0] + shared_approvals.count(tx, now),
        "workers": [
            {"id": id, "running": running, "own": id == own.id, "local": id in local}
            for id, running in workers.items()
        ],
    }
