"""Reading what an operator's page asks for."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Visit
from llamphouse_server.compass.endpoints import SEARCH_PATIENCE
from llamphouse_server.domain.errors import Forbidden
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.owners import LOCAL, MEMBER, Caller
from llamphouse_server.knowledge import recall
from llamphouse_server.store.interface import scope
from llamphouse_server.store.survey import Filter, Place

PAGE = 50

T = TypeVar("T")


def query(visit: Visit) -> Fields:
    """With the path's parameters."""
    return Fields(visit.request.query | visit.request.params, "the address")


def named(visit: Visit, key: str) -> str:
    return query(visit).name(key) or ""


def whole_number(visit: Visit, key: str) -> int | None:
    given = visit.request.query.get(key)
    if given is not None and not re.fullmatch(r"[0-9]{1,15}", given):
        query(visit).refuse(key, "must be a whole number")
    return None if given is None else int(given)


def as_owner(visit: Visit) -> Caller:
    """From here on the request acts for the owner that it names, who cannot be a member."""
    owner = query(visit).name("owner") or LOCAL
    if owner.startswith(MEMBER):
        raise Forbidden("members' chats are private, from the operator too")
    scope.set(owner)
    return Caller(owner, operator=True)


def read_filter(visit: Visit, *keys: str) -> Filter:
    asked, before = query(visit), None
    if place := asked.name("before"):
        if not (found := re.fullmatch(r"([0-9]{1,12}\.[0-9]+)-(.+)", place)):
            asked.refuse("before", "must be the 'next' of an earlier page")
        before = float(found[1]), found[2]
    return Filter(before=before, **{key: asked.name(key) for key in keys})


def paged(found: Sequence[T], report: Callable[[T], Json], place: Callable[[T], Place]) -> Json:
    """`found` has one more than a page, if there is another page."""
    following = "{!r}-{}".format(*place(found[PAGE - 1])) if len(found) > PAGE else None
    return {"rows": list(map(report, found[:PAGE])), "next": following}


async def said(visit: Visit, wanted: Filter) -> list[Json] | None:
    """For a first page: the messages that best match its text. None while they are indexed."""
    if not wanted.text or wanted.before or (wanted.owner or "").startswith(MEMBER):
        return []
    reach = recall.Reach(wanted.owner, agents=frozenset([wanted.agent]) if wanted.agent else None)
    try:
        hits = await recall.search(
            visit.engine.database, reach, wanted.text, patience=SEARCH_PATIENCE
        )
    except recall.StillIndexing:
        return None
    return [hit.report() | {"owner": hit.said.owner} for hit in hits]
