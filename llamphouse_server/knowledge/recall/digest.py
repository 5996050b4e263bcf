"""The digest: a person's recent conversations, for the system prompt of a run that opted in.

Which conversations it lists is fixed at a thread's first such run, so that providers can cache the
prompt. Their words are read anew for each run, so that what is deleted drops out.
"""

import time

from llamphouse_server.domain.runs import Run
from llamphouse_server.knowledge.recall.reach import reach_of
from llamphouse_server.store import recall, records, runs
from llamphouse_server.store.interface import Database, Tx, acting_for, dump
from llamphouse_server.store.recall import Reach

MOST_THREADS = 10
OPENING = 200

Listed = list[tuple[str, float, int]]


async def preview(database: Database, owner: str, person: str | None = None) -> str:
    """What a new thread of this person's would share with the model. It may be empty."""
    reach = Reach(owner, person or "")
    with acting_for(owner):
        return await database.read(
            lambda tx: _text(tx, reach, recall.recent_threads(tx, reach, MOST_THREADS))
        )


def for_run(tx: Tx, run: Run) -> str:
    """The run's thread must be locked."""
    reach, root = reach_of(tx, run), runs.get(tx, run.owner, run.root["run"]) or run
    # A chat's user has the last word, whatever the agent asks for.
    if reach.thread or root.request.get("extra", {}).get("digest") is False:
        return ""
    frozen = records.get(tx, run.owner, "digest", run.thread)
    if frozen is None or frozen["agents"] != _agents(reach):
        recent = recall.recent_threads(tx, reach, MOST_THREADS + 1)
        listed = [each for each in recent if each[0] != run.thread][:MOST_THREADS]
        frozen = {"threads": listed, "agents": _agents(reach)}
        records.put(tx, run.owner, "digest", run.thread, frozen, run.thread)
    return _text(tx, reach, frozen["threads"])


def day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def _agents(reach: Reach) -> list[str] | None:
    return None if reach.agents is None else sorted(reach.agents)


def _text(tx: Tx, reach: Reach, listed: Listed) -> str:
    lines = [
        dump({"session": id, "last_used": day(used), "turns": turns, "began": said[:OPENING]})
        for id, used, turns in listed
        if (said := recall.opening(tx, reach, id))
    ]
    # As an escape, a bracket in someone's words cannot close the frame.
    data = "\n".join(lines).replace("<", "\\u003c")
    return data and f"<recent_conversations>\n{data}\n</recent_conversations>"
