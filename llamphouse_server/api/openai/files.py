"""Every mention of a file or a vector store in a request, and the citations in an answer."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from llamphouse.wire.strict_json import Json, decode
from llamphouse_server.domain.fields import Fields, storable
from llamphouse_server.domain.tools import ToolSpec

SEARCH = "file_search"
MOST_RESULTS = 50
MOST_IDS = 2000
COMPARISONS = ("eq", "ne", "gt", "gte", "lt", "lte", "in", "nin")

_CITATION = re.compile("【(file-[0-9a-f]{16})(?:†([^【】]*))?】")
_SPEC = ToolSpec(
    SEARCH,
    "Search the user's files. After each claim that rests on a result, copy that result's `cite`.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    timeout=120,
    idempotent=True,
    approval="never",
    source="knowledge",
)


def refuse(fields: Fields, key: str) -> NoReturn:
    fields.refuse(
        key,
        "is not supported here; put a document in a vector store and use file_search in the"
        " Responses or Assistants API, or send an image as a data URL",
    )


def read_ids(fields: Fields, key: str) -> list[str]:
    ids = fields.strings(key) or []
    if len(ids) > MOST_IDS or not all(map(storable, ids)):
        fields.refuse(key, f"must be a list of at most {MOST_IDS:,} ids")
    return ids


def read_attachments(message: Fields) -> list[Json]:
    attachments = []
    for entry in message.children("attachments"):
        entry.only(("file_id", "tools"))
        for tool in entry.children("tools"):
            tool.choice("type", (SEARCH,))
        id = entry.name("file_id") or entry.require("file_id", str)
        attachments.append({"file_id": id, "tools": [{"type": SEARCH}]})
    return attachments


def read_resources(owner: Fields) -> list[str]:
    """The vector stores. Lists that name nothing, as many clients send them, ask for nothing."""
    resources = owner.child("tool_resources")
    resources.only((SEARCH, "code_interpreter"))
    if any(resources.child("code_interpreter").values.values()):
        refuse(resources, "code_interpreter")
    resources.child(SEARCH).only(("vector_store_ids", "vector_stores"))
    return read_ids(resources.child(SEARCH), "vector_store_ids")


def new_resources(thread: Fields) -> Json:
    """The change to a thread's `extra` that the request asks for."""
    if "tool_resources" not in thread.values:
        return {}
    ids = read_resources(thread)
    return {"tool_resources": {SEARCH: {"vector_store_ids": ids}} if ids else {}}


def read_search(request: Fields) -> tuple[ToolSpec, ...]:
    """The `file_search` among its tools, if there is one."""
    tools = [tool for tool in request.children("tools") if tool.values.get("type") == SEARCH]
    if len(tools) > 1:
        request.refuse("tools", "has file_search twice; name all its vector stores in one")
    for tool in tools:
        ids = read_ids(tool, "vector_store_ids") + read_resources(request)
        options = read_options(tool.child(SEARCH) if SEARCH in tool.values else tool)
        return (_SPEC._replace(options=options | {"stores": ids}),)
    return ()


def read_options(fields: Fields) -> Json:
    if (count := fields.count("max_num_results")) and count > MOST_RESULTS:
        fields.refuse("max_num_results", f"must be from 1 to {MOST_RESULTS}")
    ranking = fields.child("ranking_options")
    if not 0 <= (threshold := ranking.get("score_threshold", float) or 0) <= 1:
        ranking.refuse("score_threshold", "must be from 0 to 1")
    filters = fields.get("filters", dict) and _condition(fields.child("filters"))
    return {"count": count, "threshold": threshold, "filters": filters}


def is_search(spec: ToolSpec) -> bool:
    return (spec.name, spec.source) == (SEARCH, _SPEC.source)


def results_in(output: str) -> list[Json]:
    """Of a call to `file_search`. One that failed has none."""
    with suppress(ValueError, LookupError, TypeError):
        return list(decode(output)["results"])
    return []


def citations(text: str, warning: str) -> Iterator[re.Match[str]]:
    """Each has a file's id, and perhaps its name. The text's `warning` names those made up."""
    return (found for found in _CITATION.finditer(text) if found[1] not in warning)


def is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float)


def _condition(fields: Fields) -> Json:
    fields.require("type", str)
    kind = fields.choice("type", ("and", "or", *COMPARISONS))
    if kind in ("and", "or"):
        fields.require("filters", list)
        return {"type": kind, "filters": list(map(_condition, fields.children("filters")))}
    value = fields.values.get("value")
    if not all(map(is_scalar, fields.require("value", list) if kind in ("in", "nin") else [value])):
        fields.refuse(
            "value", "must be a string, a number, true or false, or for 'in' a list of them"
        )
    return {"type": kind, "key": fields.require("key", str), "value": value}
