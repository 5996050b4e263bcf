"""Ranking chunks by their words, and merging that with their ranking by meaning."""

from collections.abc import Sequence
from typing import TypeVar

from llamphouse_server.knowledge import terms
from llamphouse_server.store import chunks
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.planning import plan_for_each_word
from llamphouse_server.store.spaces import Space

Key = TypeVar("Key")

# A word in this many chunks adds to their scores, but alone does not make one worth scoring.
COMMON = 2000


def by_words(
    tx: Tx, space: Space, query: str, count: int, only: Sequence[int] | None
) -> dict[int, float]:
    plan_for_each_word(tx)
    spell = terms.fts5_query if tx.dialect == "sqlite" else terms.tsquery
    counts = {
        term: found
        for term in terms.query_terms(query)
        if (found := chunks.count_matches(tx, space, spell([term]), COMMON))
    }
    rare = [term for term in counts if counts[term] < COMMON]
    common = [term for term in counts if counts[term] == COMMON]

    def best(expression: str) -> dict[int, float]:
        if tx.dialect == "sqlite":
            return chunks.best_in_sqlite(tx, space, expression, count, only)
        spelled = {spell([term]): found for term, found in counts.items()}
        return chunks.best_in_postgres(tx, space, expression, count, only, spelled)

    scores = best(spell(rare)) if rare else {}
    if rare and common and tx.dialect == "sqlite":  # It scores only what its expression names.
        scores |= best(f"({spell(rare)}) AND ({spell(common)})")
    if len(common) > 1 and len(scores) < count:
        scores = best(spell(common, every=True)) | scores
    if common and len(scores) < count:
        scores = best(spell(common)) | scores
    return scores


def fused(rankings: Sequence[dict[Key, float]], depth: int) -> dict[Key, float]:
    """The mean of each one's scores, from 0 to 1, best first.

    Each is scaled from the last that it was asked for up to its best. Unlike a sum of ranks, this
    keeps the lead of a clear winner.
    """
    total: dict[Key, float] = {}
    rankings = list(filter(None, rankings))
    for scores in rankings:
        ordered = sorted(scores.values(), reverse=True)
        floor = ordered[depth - 1] if len(ordered) >= depth else min(ordered[-1], 0)
        for key, score in scores.items():
            share = max(score - floor, 0) / (ordered[0] - floor) if ordered[0] > floor else 1
            total[key] = total.get(key, 0) + share / len(rankings)
    return dict(sorted(total.items(), key=lambda pair: -pair[1]))
