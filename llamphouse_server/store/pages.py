"""One page of an ordered list, found from its neighbours, so that additions shift nothing."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from llamphouse_server.domain.errors import NotFound
from llamphouse_server.store.interface import Row, Tx

T = TypeVar("T")

END = 2**62


class Window(NamedTuple):
    """`after` and `before` are ids. With `before` alone, the page is the one that ends there."""

    limit: int = 20
    descending: bool = True
    after: str | None = None
    before: str | None = None


class Span(NamedTuple):
    """The places above `low` and below `high`, and the end to start from."""

    low: int
    high: int
    from_high: bool


def page(
    window: Window, place: Callable[[str], int | None], walk: Callable[[Span], Iterator[T]]
) -> tuple[list[T], bool]:
    """The items, and whether there are more in the direction of travel. Places start at 1."""

    def bound(id: str | None, otherwise: int) -> int:
        if id and not (found := place(id)):
            raise NotFound(f"there is no '{id[:100]}' in this list to page from")
        return (id and found) or otherwise

    limit, descending, after, before = window
    first, last = (before, after) if descending else (after, before)
    backwards = bool(before and not after)
    span = Span(bound(first, 0), bound(last, END), descending != backwards)
    items = list(islice(walk(span), limit + 1))
    return items[:limit][:: -1 if backwards else 1], len(items) > limit


def of_list(window: Window, items: Sequence[T], id_of: Callable[[T], str]) -> tuple[list[T], bool]:
    def walk(span: Span) -> Iterator[T]:
        between = items[span.low : span.high - 1]
        return reversed(between) if span.from_high else iter(between)

    return page(window, {id_of(item): place for place, item in enumerate(items, 1)}.get, walk)


def rows(
    tx: Tx, select: str, values: Sequence[Any], column: str, span: Span, at_a_time: int
) -> Iterator[Row]:
    """`select` ends in its WHERE clause, and `column`, the place, is the first that it gives."""
    low, high, from_high = span
    order = "DESC" if from_high else "ASC"
    sql = f"{select} AND {column} > ? AND {column} < ? ORDER BY {column} {order} LIMIT ?"
    while found := tx.execute(sql, (*values, low, high, at_a_time)).fetchall():
        yield from found
        low, high = (low, found[-1][0]) if from_high else (found[-1][0], high)
