"""Searching what was said."""

from llamphouse_server.knowledge.recall.indexing import StillIndexing
from llamphouse_server.knowledge.recall.ranking import MOST_HITS, search
from llamphouse_server.store.recall import Reach

__all__ = ["MOST_HITS", "PATIENCE", "Reach", "StillIndexing", "search"]

PATIENCE = 15  # Seconds that a search over HTTP may spend on indexing.
