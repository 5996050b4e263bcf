"""A person's chats and projects. A chat is a thread whose `extra` says how it is filed.

The person of a chat is its owner, which keeps it apart from that owner's other threads.
"""

import time

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Conflict, NotFound
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.lifecycle import Lifecycle
from llamphouse_server.store import records, threads
from llamphouse_server.store.interface import Tx

LONGEST_TITLE = 200
FILING = ("title", "pinned", "archived")
PROJECT, PREFERENCES = "project", "chat preferences"


def find(tx: Tx, owner: str, id: str, *, lock: bool = False) -> Thread:
    thread = storable(id) and threads.get(tx, owner, id, lock=lock)
    if not (thread and thread.person == owner and not thread.parent):
        raise NotFound("there is no such chat")
    return thread


def report(thread: Thread) -> Json:
    extra = thread.extra or {}
    filing = {key: extra.get(key) for key in (*FILING, "project", "excerpted")}
    return filing | {"id": thread.id, "updated_at": thread.updated_at}


def shelf(tx: Tx, owner: str) -> Json:
    return {
        "chats": list(map(report, threads.newest_first(tx, owner, owner))),
        "projects": records.every(tx, owner, PROJECT),
    }


def check_open(filing: Json | None, what: str = "chat") -> None:
    if filing and filing.get("archived"):
        raise Conflict(f"this {what} is archived; restore it first", code="archived")


def change(tx: Tx, owner: str, id: str, asked: Fields) -> Json:
    asked.only((*FILING, "project"))
    thread = find(tx, owner, id, lock=True)
    thread.extra = _refiled(thread.extra or {}, asked, "chat")
    if "title" in asked.values:
        thread.extra["excerpted"] = False
    if "project" in asked.values:
        thread.extra["project"] = destination(tx, owner, asked.get("project", str))
    threads.save_extra(tx, thread)
    return report(thread)


def settle_title(tx: Tx, owner: str, id: str, title: str) -> Json:
    """Replace the excerpt, unless the user has named the chat meanwhile."""
    thread = find(tx, owner, id, lock=True)
    if thread.extra and thread.extra.get("excerpted"):
        thread.extra |= {"title": title or thread.extra["title"], "excerpted": False}
        threads.save_extra(tx, thread)
    return report(thread)


def delete(life: Lifecycle, owner: str, id: str) -> None:
    life.delete(life.thread(owner, find(life.tx, owner, id).id))


def destination(tx: Tx, owner: str, id: str | None) -> str | None:
    """The id of a project that takes chats, or None for no project."""
    if id:
        check_open(_project(tx, owner, id), PROJECT)
    return id or None


def add_project(tx: Tx, owner: str, asked: Fields) -> Json:
    asked.only(("title",))
    tx.lock("projects", owner)
    project = {"id": new_id(PROJECT), "title": _title(asked)}
    records.put(tx, owner, PROJECT, project["id"], project)
    return project


def change_project(tx: Tx, owner: str, id: str, asked: Fields) -> Json:
    asked.only(FILING)
    tx.lock("projects", owner)
    project = _refiled(_project(tx, owner, id), asked, PROJECT)
    records.put(tx, owner, PROJECT, id, project)
    return project


def delete_project(tx: Tx, owner: str, id: str) -> None:
    """Its chats stay. One that names a project that has gone is in none."""
    tx.lock("projects", owner)
    records.delete(tx, owner, PROJECT, _project(tx, owner, id)["id"])


def shares_digest(tx: Tx, owner: str) -> bool:
    return bool((records.get(tx, owner, PREFERENCES, "digest") or {}).get("on"))


def share_digest(tx: Tx, owner: str, on: bool) -> None:
    records.put(tx, owner, PREFERENCES, "digest", {"on": on})


def _project(tx: Tx, owner: str, id: str) -> Json:
    if not (project := storable(id) and records.get(tx, owner, PROJECT, id)):
        raise NotFound("there is no such project")
    return project


def _refiled(filing: Json, asked: Fields, what: str) -> Json:
    changes: Json = {}
    if (archived := asked.get("archived", bool)) is not None:
        changes["archived"] = archived
    if asked.values.keys() - {"archived"} and archived is not False:
        check_open(filing, what)
    if "title" in asked.values:
        changes["title"] = _title(asked)
    if (pinned := asked.get("pinned", bool)) is not None:
        changes["pinned"] = (filing.get("pinned") or time.time()) if pinned else None
    return filing | changes


def _title(asked: Fields) -> str:
    title = asked.require("title", str).strip()
    if not 0 < len(title) <= LONGEST_TITLE:
        asked.refuse("title", f"must have 1 to {LONGEST_TITLE} characters")
    return title
