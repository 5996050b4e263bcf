"""`/metrics` for Prometheus. It is read from the store, so one node speaks for all the workers."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from weakref import WeakKeyDictionary

from llamphouse_server.api.site import Visit
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.engine.engine import Engine
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import Response
from llamphouse_server.store import census
from llamphouse_server.store.interface import EVERYONE, Tx, acting_for

BUCKETS = (0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 300, float("inf"))
# A run's end may be committed this much later than it is dated.
LATE_SECONDS = 10
LONGEST_GAP = 900
# Callers may name agents of their own, without number.
OTHER_AGENT = "(other)"
METRICS = {
    "runs_total": ("counter", "Runs that have ended."),
    "tokens_total": ("counter", "Tokens of the runs that have ended."),
    "run_seconds": ("histogram", "From the acceptance of a run to its end."),
    "unfinished_runs": ("gauge", "Runs that have not ended."),
    "oldest_queued_seconds": ("gauge", "The age of the oldest queued run."),
    "undelivered_callbacks": ("gauge", "Results of jobs that are still to be sent."),
}

# The metric, the suffix of its name, and its labels as they are written.
Series = tuple[str, str, str]


class _Totals:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self._values: Counter[Series] = Counter()
        self._counted: dict[tuple[str, str], float] = {}
        self._read_at = time.time()

    def update(self, tx: Tx, agents: Collection[str]) -> dict[Series, float]:
        now, new, counted = time.time(), Counter[Series](), {}
        for run in census.ended_since(tx, max(self._read_at - LATE_SECONDS, now - LONGEST_GAP)):
            if run.key not in self._counted:
                new.update(dict(_of_run(run, run.agent if run.agent in agents else OTHER_AGENT)))
            if run.ended_at >= now - LATE_SECONDS:
                counted[run.key] = run.ended_at
        self._values.update(new)
        self._counted, self._read_at = counted, now
        return {**self._values, **dict(_gauges(tx, now))}


_totals: WeakKeyDictionary[Engine, _Totals] = WeakKeyDictionary()


async def scrape(visit: Visit) -> App:
    if not visit.caller.operator:
        raise Forbidden("metrics cover every owner; use a key made with `key add NAME --operator`")
    engine = visit.engine
    totals = _totals.setdefault(engine, _Totals())
    async with totals.turn:
        with acting_for(EVERYONE):
            values = await engine.database.read(partial(totals.update, agents=engine.roster.agents))
    lines = []
    for name, (kind, purpose) in METRICS.items():
        lines += [f"# HELP llamphouse_{name} {purpose}", f"# TYPE llamphouse_{name} {kind}"]
        for (metric, suffix, labels), value in values.items():
            if metric == name:
                lines.append(f"llamphouse_{name}{suffix}{labels} {value}")
    text = "\n".join([*lines, ""]).encode(errors="replace")
    return Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")


def _of_run(run: census.Ended, agent: str) -> Iterator[tuple[Series, float]]:
    seconds = max(run.ended_at - run.created_at, 0)
    yield ("runs_total", "", _labels(agent=agent, status=run.status)), 1
    for kind, tokens in run.usage.items():
        yield ("tokens_total", "", _labels(agent=agent, type=kind)), tokens
    for bound in BUCKETS:
        limit = f"{bound:g}".replace("inf", "+Inf")
        yield ("run_seconds", "_bucket", _labels(agent=agent, le=limit)), int(seconds <= bound)
    yield ("run_seconds", "_sum", _labels(agent=agent)), seconds
    yield ("run_seconds", "_count", _labels(agent=agent)), 1


def _gauges(tx: Tx, now: float) -> Iterator[tuple[Series, float]]:
    found = dict.fromkeys(("queued", "running", "waiting"), (0, now)) | census.unfinished(tx)
    for status, (count, _) in found.items():
        yield ("unfinished_runs", "", _labels(status=status)), count
    yield ("oldest_queued_seconds", "", ""), max(now - found["queued"][1], 0)
    yield ("undelivered_callbacks", "", ""), census.undelivered(tx)


def _labels(**labels: str) -> str:
    escapes = {ord("\\"): r"\\", ord('"'): r"\"", ord("\n"): r"\n"}
    return "{" + ",".join(f'{k}="{value.translate(escapes)}"' for k, value in labels.items()) + "}"
