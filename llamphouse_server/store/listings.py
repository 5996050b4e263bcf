"""A thread's messages and runs, a page at a time."""

from collections.abc import Callable, Iterator

from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.threads import Thread
from llamphouse_server.store import messages, pages, runs
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.messages import SELECT, from_row
from llamphouse_server.store.pages import Span, Window

ALL = Span(0, pages.END, from_high=True)


def of_messages(
    tx: Tx, thread: Thread, window: Window, wanted: Callable[[Message], bool], run: str | None
) -> tuple[list[Message], bool]:
    def place(id: str) -> int | None:
        message = messages.get(tx, thread, id)
        return message.position if message else None

    def walk(span: Span) -> Iterator[Message]:
        return filter(wanted, within(tx, thread, span, window.limit + 1, run))

    return pages.page(window, place, walk)


def within(
    tx: Tx, thread: Thread, span: Span, at_a_time: int = 20, run: str | None = None
) -> Iterator[Message]:
    """They are read only as far as they are wanted, and not beyond `thread.tail`."""
    select, values = SELECT + " AND run = ?" * bool(run), (thread.owner, thread.id, run)
    span = span._replace(high=min(span.high, thread.tail + 1))
    rows = pages.rows(tx, select, values[: 2 + bool(run)], "position", span, at_a_time)
    return map(from_row, rows)


def of_runs(
    tx: Tx, thread: Thread, window: Window, wanted: Callable[[Run], bool]
) -> tuple[list[Run], bool]:
    """Those that have a turn of their own."""
    select = "SELECT turn, id FROM runs WHERE owner = ? AND thread = ?"

    def place(id: str) -> int | None:
        run = runs.get(tx, thread.owner, id)
        return run.turn if run and run.thread == thread.id else None

    def walk(span: Span) -> Iterator[Run]:
        found = pages.rows(tx, select, (thread.owner, thread.id), "turn", span, window.limit + 1)
        return (run for _, id in found if (run := runs.get(tx, thread.owner, id)) and wanted(run))

    return pages.page(window, place, walk)


def summaries(tx: Tx, thread: Thread) -> list[Message]:
    sql = f"{SELECT} AND role = 'summary'"
    return list(map(from_row, tx.execute(sql, (thread.owner, thread.id))))


def remove(tx: Tx, thread: Thread, message: Message) -> None:
    sql = "DELETE FROM messages WHERE owner = ? AND thread = ? AND position = ?"
    tx.execute(sql, (thread.owner, thread.id, message.position))
