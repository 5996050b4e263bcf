"""Threads, messages and tools as this API shows them."""

from collections.abc import Iterable, Iterator

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import files
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.loop.output import unfenced
from llamphouse_server.models.dialect import data_url

_STOPS = {
    "done": "completed",
    "cancelled": "cancelled",
    **dict.fromkeys(("length", "refusal", "max_steps", "budget"), "incomplete"),
    **dict.fromkeys(("requires_action", "approval", "question"), "requires_action"),
}
_CUT_BY_MODEL = {"length": "max_tokens", "refusal": "content_filter"}
_CUT_BY_RUN = {"failed": "run_failed", "expired": "run_expired"}


def status_at_rest(result: Json) -> str:
    if result["stopped"] in _STOPS:
        return _STOPS[result["stopped"]]
    return "expired" if result["error"]["code"] == "expired" else "failed"


def why_cut(result: Json, text: str, *, unfinished: bool) -> str | None:
    """Why a message of the run with this result is incomplete, if it is."""
    if unfinished:
        return _CUT_BY_RUN.get(status_at_rest(result), "run_cancelled")
    return _CUT_BY_MODEL.get(result.get("stopped", "")) if text == result["text"] else None


def opens_as_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def bare_text(result: Json, text: str) -> str:
    """An answer in a `response_format` is parsed as it stands, so it loses its code fence."""
    is_answer = "output" in result and text == result["text"]
    return unfenced(text) if is_answer and not opens_as_json(text) else text


def deleted(id: str, kind: str) -> Json:
    return {"id": id, "object": f"{kind}.deleted", "deleted": True}


def thread(id: str, created_at: float, extra: Json | None) -> Json:
    return {
        "id": id,
        "object": "thread",
        "created_at": int(created_at),
        "metadata": labels(extra),
        "tool_resources": (extra or {}).get("tool_resources", {}),
    }


def labels(extra: Json | None) -> dict[str, str]:
    """A Python agent may keep any JSON as metadata, but this API has only strings."""
    metadata = extra and extra.get("metadata")
    return {key: str(value) for key, value in metadata.items()} if metadata else {}


def message(said: Message, thread: str, cut: str | None = None) -> Json:
    at = int(said.created_at)
    return {
        "id": said.id,
        "object": "thread.message",
        "created_at": at,
        "thread_id": thread,
        "role": said.role,
        "content": list(_content(said)),
        "assistant_id": said.agent or None,
        "run_id": said.run if said.agent else None,
        "attachments": _attachments(said.extra),
        "metadata": labels(said.extra),
        "status": "incomplete" if cut else "completed",
        "completed_at": None if cut else at,
        "incomplete_at": at if cut else None,
        "incomplete_details": {"reason": cut} if cut else None,
    }


def functions(specs: Iterable[ToolSpec]) -> list[Json]:
    keys = ("name", "description", "parameters", "strict")
    return [
        {"type": files.SEARCH}
        if files.is_search(spec)
        else {"type": "function", "function": {key: getattr(spec, key) for key in keys}}
        for spec in specs
    ]


def search_call(id: str, output: str = "") -> Json:
    results = [
        {"file_id": found["file_id"], "file_name": found["filename"], "score": found["score"]}
        | {"content": [{"type": "text", "text": found["text"]}]}
        for found in files.results_in(output)
    ]
    return {"id": id, "type": files.SEARCH, files.SEARCH: {"results": results} if output else {}}


def _attachments(extra: Json | None) -> list[Json]:
    """A Python agent may attach anything, but this API shows only files."""
    attached = extra.get("attachments", ()) if extra else ()
    return [each for each in attached if isinstance(each, dict) and "file_id" in each]


def _citations(text: str, warning: str) -> list[Json]:
    return [
        {"type": "file_citation", "text": found[0], "file_citation": {"file_id": found[1]}}
        | {"start_index": found.start(), "end_index": found.end()}
        for found in files.citations(text, warning)
    ]


def _content(said: Message) -> Iterator[Json]:
    layout = said.extra and said.extra.get("layout")
    start, images = 0, iter(said.images)
    for size in layout or [len(said.text)] * bool(said.text) + [None] * len(said.images):
        if size is None:
            image = next(images)
            detail = "high" if image.detail == "original" else image.detail  # Not in this API.
            yield {"type": "image_url", "image_url": {"url": data_url(image), "detail": detail}}
        else:
            text = said.text[start : start + size]
            cited = _citations(text, (said.extra or {}).get("warning", "")) if said.agent else []
            yield {"type": "text", "text": {"value": text, "annotations": cited}}
            start += size + 1
