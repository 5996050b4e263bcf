"""Ranked search over what was said.

Scoring every match of a common word would take seconds. So the index gives only the newest matches
of each word and of all the words together, and the most promising of these are scored by BM25.
"""

import asyncio
import math
from collections import Counter
from functools import partial
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.knowledge import terms
from llamphouse_server.knowledge.recall import indexing
from llamphouse_server.knowledge.recall.indexing import agent_label, hashed, label, terms_in
from llamphouse_server.store import recall, recall_index
from llamphouse_server.store.interface import Database, Tx, acting_for
from llamphouse_server.store.recall import Reach, Said

NEWEST = 200
MOST_HITS = 100
EXCERPT = 300


class Hit(NamedTuple):
    said: Said
    line: int  # Of the excerpt, from 1.
    excerpt: str

    def report(self) -> Json:
        """For the owner. `said.owner` says who that is."""
        known = {k: v for k, v in self.said._asdict().items() if k not in ("owner", "position")}
        return known | {"excerpt": self.excerpt}


async def search(
    database: Database,
    reach: Reach,
    query: str,
    limit: int = 20,
    but_run: str | None = None,
    patience: float = math.inf,
) -> list[Hit]:
    """The best first. `Reach(owner)` is one owner's messages, and `Reach(None)` the operator's.

    Raises StillIndexing after `patience` seconds, rather than answer from a part of them.
    """
    if not (wanted := terms.query_terms(query[: indexing.PIECE])) or reach.agents == frozenset():
        return []
    await indexing.catch_up(database, patience)
    with acting_for(reach.owner):
        found, weights = await database.read(partial(_candidates, reach=reach, wanted=wanted))
    found = [said for said in found if not but_run or said.run != but_run]
    return await asyncio.to_thread(_best, found, weights, limit)


def _candidates(tx: Tx, reach: Reach, wanted: list[str]) -> tuple[list[Said], dict[str, float]]:
    expression, both = (
        (terms.tsquery, "&") if tx.dialect == "postgres" else (terms.fts5_query, "AND")
    )
    groups = [[term] for term in wanted] + [wanted] * (len(wanted) > 1)
    queries = [expression([label(reach), *map(hashed, group)], every=True) for group in groups]
    if reach.agents:
        agents = expression(map(agent_label, reach.agents))
        queries = [f"{query} {both} ({agents})" for query in queries]
    matches = recall_index.newest(tx, queries, NEWEST)
    last = recall_index.last_id(tx)
    weights = {term: _rarity(ids, last) for term, ids in zip(wanted, matches, strict=False)}
    promise: dict[int, float] = {}
    for group, ids in zip(groups, matches, strict=True):
        weight = sum(map(weights.__getitem__, group))
        for id in ids:
            promise[id] = weight + (promise.get(id, 0) if len(group) == 1 else 0)
    chosen = sorted(promise, key=lambda id: (promise[id], id), reverse=True)[:MOST_HITS]
    return recall.by_entry(tx, reach, chosen), weights


def _rarity(newest: list[int], last: int) -> float:
    """A word with more matches than were listed is taken to be as dense among the older ones."""
    among = last if len(newest) < NEWEST else last - newest[-1] + 1
    return math.log(1 + (among - len(newest) + 0.5) / (len(newest) + 0.5))


def _best(found: list[Said], weights: dict[str, float], limit: int) -> list[Hit]:
    counts = [_counted(said.text) for said in found]
    usual = sum(each.total() for each in counts) / (len(counts) or 1) or 1
    ranked = []
    for said, count in zip(found, counts, strict=True):
        damping = 1.2 * (0.25 + 0.75 * count.total() / usual)
        parts = [w * count[t] / (count[t] + damping) for t, w in weights.items() if t in count]
        if parts:  # Two words may share a hash.
            ranked.append(((len(parts) == len(weights), sum(parts), said.created_at), said))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [_hit(said, weights) for _, said in ranked[:limit]]


def _counted(text: str) -> Counter[str]:
    count = Counter[str]()
    for piece in terms_in(text):
        count.update(piece)
    return count


def _hit(said: Said, weights: dict[str, float]) -> Hit:
    """With the stretch of one line that has most of the query."""
    best, most = Hit(said, 1, ""), -1.0
    for number, line in enumerate(said.text.split("\n"), 1):
        for start in range(0, max(len(line) - EXCERPT // 2, 1), EXCERPT // 2):
            piece = line[start : start + EXCERPT]
            weight = sum(map(weights.__getitem__, sorted(weights.keys() & terms.terms(piece))))
            if weight > most:
                excerpt = "…" * bool(start) + piece.strip() + "…" * (start + EXCERPT < len(line))
                best, most = Hit(said, number, excerpt), weight
    return best
