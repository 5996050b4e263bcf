"""Items, as callers send them and as responses show them."""

from collections.abc import Sequence

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import asking, files, reading
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.engine.threads import imported

# An agent keeps its own reasoning, approvals and searches, so these add nothing to a history.
PASSED_OVER = ("reasoning", "mcp_approval_request", "mcp_approval_response", "file_search_call")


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
    return Message("user", text, withheld=True, extra={imported.INSTRUCTS: role})


def output_text(text: str, warning: str = "") -> Json:
    cited = [
        {
            "type": "file_citation",
            "index": found.start(),
            "file_id": found[1],
            "filename": found[2] or "",
        }
        for found in files.citations(text, warning)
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


def compaction_item(thread: str) -> Json:
    id = f"cmp_{thread.removeprefix('thread_')}"
    return {"id": id, "type": "compaction", "encrypted_content": id}


def call_item(call: Call, id: str | None = None) -> Json:
    return {
        "id": id or f"fc_{call.id.removeprefix('call_')}",
        "type": "function_call",
        "status": "completed",
        "call_id": call.id,
        "name": call.name,
        "arguments": call.arguments,
    }
