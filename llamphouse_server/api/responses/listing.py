"""A thread's messages as pages of items. The agent's own calls and their results stay unseen."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import paging
from llamphouse_server.api.responses import items
from llamphouse_server.domain.fields import storable
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.owners import Caller
from llamphouse_server.domain.threads import Thread
from llamphouse_server.engine.threads import conversations, imported
from llamphouse_server.engine.threads.pauses import Part
from llamphouse_server.models.dialect import data_url
from llamphouse_server.store import listings, messages, pages
from llamphouse_server.store.interface import Tx
from llamphouse_server.store.pages import Span, Window

PLACES_A_MESSAGE = 2**20  # Its text has the first, and its calls those that follow.


class Listed(NamedTuple):
    id: str
    place: int
    item: Json | None  # None keeps the place of what is hidden or deleted.
    message: Message
    call: Call | None = None


def of_input(tx: Tx, caller: Caller, part: Part, window: Window) -> Json:
    def is_input(message: Message) -> bool:
        is_given = message.role == "user" or "given" in (message.extra or ())
        return is_given and not part.block

    thread = conversations.find(tx, caller, part.run.thread)
    return page(tx, thread, window, is_input, part.run.id)


def page(
    tx: Tx,
    thread: Thread,
    window: Window,
    wanted: Callable[[Message], bool] = bool,
    run: str | None = None,
) -> Json:
    def place(id: str) -> int | None:
        found = find(tx, thread, id)
        return found.place if found else None

    def walk(span: Span) -> Iterator[Json]:
        low, high, from_high = span
        around = Span(max(low // PLACES_A_MESSAGE - 1, 0), high // PLACES_A_MESSAGE + 1, from_high)
        for message in filter(wanted, listings.within(tx, thread, around, window.limit + 2, run)):
            for each in list(listed(tx, thread, message))[:: -1 if from_high else 1]:
                if each.item and low < each.place < high:
                    yield each.item

    return item_list(*pages.page(window, place, walk))


def find(tx: Tx, thread: Thread, id: str) -> Listed | None:
    """A call's item is named for its message, or else for the run that handed it back."""
    holders = []
    if named := re.match(r"fc_([0-9a-f]{32})", id):
        holders += [messages.get(tx, thread, f"msg_{named[1]}")]
        holders += listings.within(tx, thread, listings.ALL, run=f"run_{named[1]}")
    elif storable(id):
        holders += [messages.get(tx, thread, id)]
    entries = (each for holder in holders if holder for each in listed(tx, thread, holder))
    return next((each for each in entries if each.id == id), None)


def item_list(entries: Sequence[Json], has_more: bool = False) -> Json:
    """In these lists the two ids are strings even when there are no items."""
    ends = {} if entries else {"first_id": "", "last_id": ""}
    return paging.list_object(entries, has_more) | ends


def listed(tx: Tx, thread: Thread, message: Message) -> Iterator[Listed]:
    id, first = message.id, message.position * PLACES_A_MESSAGE
    known, is_given = (
        imported.known_ids(tx, thread.owner, message),
        "given" in (message.extra or ()),
    )
    calls = [(call, call._replace(id=known[call.id])) for call in message.calls if call.id in known]
    if message.text or not calls:
        yield Listed(id, first, None if message.internal else _item(message), message)
    for index, (call, theirs) in enumerate(calls):
        item = items.call_item(theirs, f"fc_{id[4:]}{index:x}" if is_given else None)
        yield Listed(item["id"], first + 1 + index, item, message, call)


def _item(message: Message) -> Json | None:
    extra = message.extra or {}
    content = [{"type": "input_text", "text": message.text}] * bool(message.text) + [
        {"type": "input_image", "image_url": data_url(image), "detail": image.detail}
        for image in message.images
    ]
    if "call_id" in extra:
        output = content if message.images else message.text
        item = {"id": message.id, "type": "function_call_output", "status": "completed"}
        return item | {"call_id": extra["call_id"], "output": output}
    if message.role == "tool" or not content:
        return None
    if message.role == "assistant":
        status = "incomplete" if "unfinished" in extra else "completed"
        part = items.output_text(message.text, extra.get("warning", ""))
        return items.message_item(message.id, [part], status)
    role = extra.get(imported.INSTRUCTS, "user")
    return items.message_item(message.id, content, "completed", role)
