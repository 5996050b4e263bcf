"""Cursor pagination: the query that asks for a page, and the list object that holds it."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.store import pages
from llamphouse_server.store.pages import Window

LONGEST_PAGE = 100


def read_window(query: Mapping[str, str], order: str = "desc") -> Window:
    fields = Fields({name: value for name, value in query.items() if value}, "the query")
    limit = fields.get("limit", str) or "20"
    if not (limit.isdecimal() and len(limit) < 4 and 0 < int(limit) <= LONGEST_PAGE):
        fields.refuse("limit", f"must be from 1 to {LONGEST_PAGE}")
    descending = (fields.choice("order", ("asc", "desc")) or order) == "desc"
    return Window(int(limit), descending, fields.name("after"), fields.name("before"))


def list_object(data: Sequence[Json], has_more: bool = False) -> Json:
    return {
        "object": "list",
        "data": data,
        "first_id": data[0]["id"] if data else None,
        "last_id": data[-1]["id"] if data else None,
        "has_more": has_more,
    }


def page_of(objects: Sequence[Json], window: Window) -> Json:
    """For a list that is in memory, oldest first."""
    return list_object(*pages.of_list(window, objects, itemgetter("id")))
