"""Items, as callers send them and as a thread's messages show them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import asking, files, paging, reading
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.engine import imported
from llamphouse_server.store import pages
from llamphouse_server.store.interface import Tx

# In the `extra` of a system or developer message: its role. It is withheld, and reaches the model
# among the instructions.
INSTRUCTS = "instructs"
# An agent keeps its own reasoning, approvals and searches, so these add nothing to a history.
PASSED_OVER = ("reasoning", "mcp_approval_request", "mcp_approval_response", "file_search_call")


class Listed(NamedTuple):
    id: str
    item: Json | None  # None keeps the place of what is hidden or deleted.
    message: Message
    call: Call | None = None


def kind_of(item: Fields) -> str:
    bare = "item_reference" if item.values.keys() <= {"id", "type"} else "message"
    return item.get("type", str) or bare


def read_items(items: Sequence[Fields]) -> list[Message]:
    return [_read_item(item) for item in items if kind_of(item) not in PASSED_OVER]


def _read_item(item: Fields) -> Message:
    kind = kind_of(item)
    if kind == "function_call":
        call = Call(*(item.require(key, str) for key in ("call_id", "name", "arguments")))
        return Message("assistant", calls=(call,))
    if kind == "function_call_output":
        text, images = reading.flattened(reading.read_parts(item, "output"))
        return Message("tool", text or "(no output)", images, call_id=item.require("call_id", str))
    if kind != "message":
        item.refuse("type", f"is '{kind[:50]}', which is not supported; send messages and calls")
    item.require("role", str)
    role = item.choice("role", ("user", "assistant", *asking.INSTRUCTING))
    text, images = reading.flattened(reading.read_parts(item))
    if role == "user":
        return Message("user", text, images)
    if images:
        item.refuse("content", "may hold images only in a user's message")
    if role == "assistant":
        return Message("assistant", text)
    return Message("user", text, withheld=True, extra={INSTRUCTS: role})


def output_text(text: str) -> Json:
    cited = [
        {
            "type": "file_citation",
            "index": found.start(),
            "file_id": found[1],
            "filename": found[2] or "",
        }
        for found in files.citations(text)
    ]
    return {"type": "output_text", "text": text, "annotations": cited, "logprobs": []}


def search_item(result: Json) -> Json:
    """From the `tool_result` event of `file_search`."""
    keys = ("file_id", "filename", "score", "attributes", "text")
    return {
        "id": f"fs_{result['call']['id']}",
        "type": "file_search_call",
        "status": "failed" if result["failed"] else "completed",
        "queries": [str(result["call"]["args"].get("query", ""))],
        "results": [
            {key: each[key] for key in keys} for each in files.results_in(result["output"])
        ],
    }


def message_item(id: str, content: list[Json], status: str, role: str = "assistant") -> Json:
    return {"id": id, "type": "message", "status": status, "role": role, "content": content}


def call_item(call: Call, id: str | None = None) -> Json:
    return {
        "id": id or f"fc_{call.id.removeprefix('call_')}",
        "type": "function_call",
        "status": "completed",
        "call_id": call.id,
        "name": call.name,
        "arguments": call.arguments,
    }


def listed(tx: Tx, owner: str, log: Sequence[Message]) -> list[Listed]:
    """The agent's own calls and their results stay unseen."""
    return [each for message in log for each in _listed(tx, owner, message)]


def page(entries: Sequence[Listed], query: Mapping[str, str]) -> Json:
    def walk(span: pages.Span) -> Iterator[Json]:
        between = entries[span.low : span.high - 1]
        return (each.item for each in between[:: -1 if span.from_high else 1] if each.item)

    places = {each.id: place for place, each in enumerate(entries, 1)}
    return item_list(*pages.page(paging.read_window(query), places.get, walk))


def item_list(items: Sequence[Json], has_more: bool = False) -> Json:
    """In these lists the two ids are strings even when there are no items."""
    ends = {} if items else {"first_id": "", "last_id": ""}
    return paging.list_object(items, has_more) | ends


def _listed(tx: Tx, owner: str, message: Message) -> Iterator[Listed]:
    id, extra = message.id, message.extra or {}
    known = imported.known_ids(tx, owner, message)
    calls = [(call, call._replace(id=known[call.id])) for call in message.calls if call.id in known]
    if message.text or not calls:
        yield Listed(id, None if message.internal else _item(message), message)
    for index, (call, theirs) in enumerate(calls):
        item = call_item(theirs, f"fc_{id[4:]}{index:x}" if "given" in extra else None)
        yield Listed(item["id"], item, message, call)


def _item(message: Message) -> Json | None:
    extra = message.extra or {}
    content = [{"type": "input_text", "text": message.text}] * bool(message.text) + [
        {"type": "input_image", "image_url": reading.data_url(image), "detail": "auto"}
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
        return message_item(message.id, [output_text(message.text)], status)
    return message_item(message.id, content, "completed", extra.get(INSTRUCTS, "user"))
