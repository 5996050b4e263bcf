"""Bringing the index up to date, in batches so small that other runs go on between them."""

import asyncio
import math
import time
import zlib
from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

from llamphouse_server.domain.errors import Unavailable
from llamphouse_server.domain.owners import MEMBER
from llamphouse_server.engine.agents.setup import digest
from llamphouse_server.knowledge.terms import terms
from llamphouse_server.store import recall_index
from llamphouse_server.store.interface import Database, dump, load
from llamphouse_server.store.recall import Reach
from llamphouse_server.store.recall_index import Due, Entry

MOST_WORDS = 50_000  # Different ones in a message. A tsvector holds a megabyte.
PIECE = 20_000

_turns: WeakKeyDictionary[Database, asyncio.Lock] = WeakKeyDictionary()


def hashed(term: str) -> str:
    """Both databases keep a deleted row's words for a while, so they are never given the words."""
    return f"{zlib.crc32(term.encode()):x}"


def label(reach: Reach) -> str:
    """A word that exactly the messages in this reach have, so that others cannot crowd them out."""
    return "r" + digest(dump(reach[:3]))[:14]


def agent_label(agent: str) -> str:
    """A word of the messages in this agent's threads. Asking each match's thread takes seconds."""
    return "t" + digest(dump(agent))[:14]


def terms_in(text: str) -> Iterator[list[str]]:
    """Piece by piece, since one long match would hold up every other thread."""
    start = 0
    while start < len(text):
        end = start + PIECE
        if end < len(text):
            end = max(text.rfind(" ", start, end), text.rfind("\n", start, end)) + 1 or end
        yield terms(text[start : end + (not text[end - 1 : end].isspace())])
        start = end


class StillIndexing(Unavailable):
    code = "indexing"


async def catch_up(database: Database, patience: float = math.inf) -> None:
    """Until all that was stored before this call can be found. What is done in time stays done."""
    deadline = time.monotonic() + patience
    while await index_some(database):
        if time.monotonic() >= deadline:
            raise StillIndexing("the messages are still being indexed; search again to go on")


async def index_some(database: Database) -> bool:
    """False once there is no more to do."""
    async with _turns.setdefault(database, asyncio.Lock()):
        return await _index_a_batch(database)


async def _index_a_batch(database: Database) -> bool:
    batch, more = await database.read(recall_index.due)
    if not batch:
        return False
    entries = await asyncio.to_thread(lambda: {message: _entry(message) for message in batch})
    done = await database.write(partial(recall_index.add, entries=entries))
    if not done:  # Another process has these in hand.
        await asyncio.sleep(0.01)
    return more or done < len(batch)


def _entry(message: Due) -> Entry | None:
    content = load(message.content or "{}")
    if content.get("internal") or not content.get("text"):
        return None
    owner, person = message.owner, message.person or ""
    if not person and message.request:
        person = load(message.request)["ctx"]["from"]["id"]
    reaches = [Reach(owner), Reach(owner, person), Reach(owner, thread=message.thread)]
    if not owner.startswith(MEMBER):
        reaches.append(Reach(None))
    words: dict[str, None] = {}
    for piece in terms_in(content["text"]):
        words |= dict.fromkeys(piece)
        if len(words) >= MOST_WORDS:
            break
    labels = [*map(label, reaches), agent_label(message.agent or "")]
    return Entry(person, " ".join([*labels, *map(hashed, words)]))
