"""Whose messages a run's model may recall."""

from llamphouse_server.domain.owners import MEMBER
from llamphouse_server.domain.runs import Run
from llamphouse_server.store import recall, runs, threads
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.recall import Reach


def reach_of(tx: Tx, run: Run) -> Reach:
    """What this run's model may recall: the person's messages, or else the thread's.

    What it recalls enters the thread, so where others write too it is held to that thread.
    """
    root = runs.get(tx, run.owner, run.root["run"]) or run
    home = root.thread
    while (thread := threads.get(tx, run.owner, home)) and thread.parent:
        home = thread.parent
    key, person = root.request.get("key"), run.person or ""
    is_someone = person or run.owner.startswith(MEMBER)
    if not is_someone or recall.has_others(tx, run.owner, home, person):
        return Reach(run.owner, thread=home, for_model=True)
    agents = recall.agents_of_key(tx, run.owner, key) if key else None
    return Reach(run.owner, person, agents=agents, for_model=True)
