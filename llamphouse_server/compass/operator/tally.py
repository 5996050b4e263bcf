"""Sums of ended runs over time, by agent and model.

They are brought up to date when someone looks, so a run pays nothing for them. The stored record
names the last run that it counts, and so is right whichever process wrote it last.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.owners import LOCAL
from llamphouse_server.store import records, survey
from llamphouse_server.store.interface import Tx, load
from llamphouse_server.store.survey import Ended

RECORD = LOCAL, "compass", "tally"
RUNS_A_LOOK = 4000
# A run that ended this lately may still be overtaken by another worker's earlier commit.
SETTLING_SECONDS = 10
BANDS_A_DOUBLING = 8  # Of durations, which puts a percentile within 5% of the truth.
COUNTS = ("runs", "errors", "input", "output")


class Span(NamedTuple):
    step: int  # Seconds.
    steps: int

    def starts(self, now: float) -> range:
        last = int(now) // self.step * self.step
        return range(last - (self.steps - 1) * self.step, last + 1, self.step)


SPANS = {"1h": Span(60, 60), "24h": Span(3600, 24), "7d": Span(21600, 28), "30d": Span(86400, 30)}

# Has COUNTS, and under each band's number how many runs took that long.
Sums = Counter[str]
Cell = tuple[int, int, str, str]  # Step, start, agent and model.


class Tally:
    def __init__(self, tx: Tx, now: float) -> None:
        """Reads the stored sums, and counts some of the runs that have ended since."""
        tx.widen()
        stored = records.get(tx, *RECORD) or {"place": (0.0, ""), "cells": []}
        self._first = {span.step: span.starts(now)[0] for span in SPANS.values()}
        self.cells: defaultdict[Cell, Sums] = defaultdict(Counter)
        for step, start, agent, model, sums in stored["cells"]:
            if start >= self._first[step]:
                self.cells[step, start, agent, model] = Counter(sums)
        place = max(tuple(stored["place"]), (float(min(self._first.values())), ""))
        ended = survey.ended_after(tx, place, RUNS_A_LOOK)
        settled = [run for run in ended if run.at < now - SETTLING_SECONDS]
        self.counted_to = ended[-1].at if len(ended) == RUNS_A_LOOK else None
        self._count(tx, settled)
        self.to_store = self._record(settled[-1]) if settled else None
        self._count(tx, ended[len(settled) :])

    def within(self, span: Span) -> Iterator[tuple[int, str, str, Sums]]:
        for (step, start, agent, model), sums in self.cells.items():
            if step == span.step:
                yield start, agent, model, sums

    def _record(self, last: Ended) -> Json:
        cells = [(*cell, dict(sums)) for cell, sums in self.cells.items()]
        return {"place": (last.at, last.id), "cells": cells}

    def _count(self, tx: Tx, ended: list[Ended]) -> None:
        if not ended:
            return
        # A run's usage includes that of the children that it led, and each counts for itself.
        passed_on: defaultdict[tuple[str, str], Sums] = defaultdict(Counter)
        for owner, parent, result in survey.led_results(tx, ended[0].at, ended[-1].at):
            passed_on[owner, parent].update(load(result)["usage"])
        first_model = cache(partial(survey.first_model, tx))
        for run in ended:
            if run.status != "merged":
                answer = run.last_answer and load(run.last_answer)
                model = answer["model"] if answer else first_model(run.owner, run.setup)
                self._add(run, model, _sums(run, passed_on.get((run.owner, run.id))))

    def _add(self, run: Ended, model: str, sums: dict[str, int]) -> None:
        for step, first in self._first.items():
            if run.at >= first:
                cell = self.cells[step, int(run.at) // step * step, run.agent, model]
                for name, number in sums.items():
                    cell[name] += number


def _sums(run: Ended, passed_on: Sums | None) -> dict[str, int]:
    usage = load(run.result)["usage"]
    sums = {k: max(usage[k] - (passed_on[k] if passed_on else 0), 0) for k in ("input", "output")}
    if run.leader == run.agent:  # A Python agent's model loop is no further run of that agent.
        return sums
    band = round(BANDS_A_DOUBLING * math.log2(max(run.at - run.created_at, 0.001)))
    return sums | {"runs": 1, "errors": run.status == "failed", str(band): 1}


def report(parts: Iterable[Sums]) -> Json:
    total: Sums = Counter()
    for sums in parts:
        total.update(sums)
    bands = sorted((int(name), runs) for name, runs in total.items() if name not in COUNTS)
    latency = {f"p{rank}": _percentile(bands, total["runs"] * rank / 100) for rank in (50, 95)}
    return {name: total[name] for name in COUNTS} | latency


def _percentile(bands: list[tuple[int, int]], rank: float) -> float | None:
    for band, runs in bands:
        if (rank := rank - runs) <= 0:
            return float(2 ** (band / BANDS_A_DOUBLING))
    return None
