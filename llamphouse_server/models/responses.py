"""OpenAI's Responses, used without its storage: every request carries the whole history."""

from collections.abc import Sequence

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.domain.messages import Image, Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.models import faults, finishes, schemas, usages
from llamphouse_server.models.dialect import (
    NOTHING,
    Dialect,
    data_url,
    declared,
    listed,
    portable_id,
    present,
    result_text,
)
from llamphouse_server.models.interface import ModelFault, Prompt
from llamphouse_server.models.model import Model
from llamphouse_server.models.reading import Kind, Part, Reader, string

KINDS: dict[str, Kind] = {"message": "text", "function_call": "call", "reasoning": "thought"}
REASONING_FIELDS = ("type", "id", "summary", "content", "encrypted_content")
UNFINISHED = ("queued", "in_progress")


class ResponsesReader(Reader):
    def __init__(self, author: str) -> None:
        super().__init__(author)
        self._part_of: dict[object, Part] = {}
        self._done: set[Part] = set()

    def read_event(self, event: Json) -> None:
        kind, index = event["type"], event.get("output_index")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.refused |= kind == "response.refusal.delta"
            self.write(self._part("text", index, event.get("item_id")), event["delta"])
        elif kind == "response.function_call_arguments.delta":
            self.write(self._part("call", index, event.get("item_id")), event["delta"])
        elif kind in ("response.output_item.added", "response.output_item.done"):
            self._read_item(event["item"], index, done=kind.endswith("done"))
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            response = {"output": None} | event["response"]
            if response.get("status") in (None, *UNFINISHED):  # Gateways copy the first event's.
                response["status"] = kind.removeprefix("response.")
            self.read_whole(response)

    def read_whole(self, reply: Json) -> None:
        status = reply.get("status")
        if reply.get("error") or status in ("failed", "cancelled"):
            raise faults.from_stream(reply.get("error") or "it gave no reason")
        if status in UNFINISHED:
            raise ModelFault(f"left its reply {status}; do not ask for `background`", "fatal")
        # Items that were streamed to their end are not read again: a gateway may renumber them.
        for index, item in enumerate(() if self._done else reply["output"] or ()):
            self._read_item(item, index, done=True)
        self.usage = usages.of_responses(reply.get("usage"))
        reason = string((reply.get("incomplete_details") or {}).get("reason"))
        self.finish = finishes.meaning(
            reason, otherwise="length" if status == "incomplete" else "stop"
        )
        self.ended = True

    def _part(self, kind: Kind, index: object, id: object) -> Part:
        """Some servers give no index, and others a new id in each event."""
        part = self._part_of.get(index) or self._part_of.get(id)
        if part is None or part.kind != kind or (kind == "call" and part in self._done):
            part = self.open(kind)
            self._part_of |= {key: part for key in (index, id) if key is not None}
        return part

    def _read_item(self, item: Json, index: object, *, done: bool) -> None:
        if not (kind := KINDS.get(item["type"])):
            return
        part = self._part(kind, index, item.get("call_id") or item.get("id"))
        if kind == "call":
            self._part_of[item.get("id") or ""] = part  # Its deltas give this id, not `call_id`.
            part.id, part.name = string(item.get("call_id")), string(item.get("name"))
        if not done:
            return
        self._done.add(part)
        if kind == "call":
            part.extra = present({"id": item.get("id")})
            if item.get("arguments"):
                part.pieces.clear()
                self.write(part, item["arguments"])
        elif kind == "text":
            part.extra = present({"id": item.get("id"), "phase": item.get("phase")})
            for content in () if part.pieces else item.get("content") or ():
                self.refused |= content["type"] == "refusal"
                self.write(part, content.get("text") or content.get("refusal"))
        elif item.get("encrypted_content") or item.get("content"):
            # With neither, its id could only point at something that was not stored.
            part.extra = present({field: item.get(field) for field in REASONING_FIELDS})


class Responses(Dialect):
    reader = ResponsesReader
    takes_result_images = True

    def __init__(self, model: Model) -> None:
        super().__init__(
            model,
            {"authorization": f"Bearer {model.provider.key}"},
            {"model": model.name, "stream": True, "store": False},
        )
        self.url = self.address("/responses", pasted=["/responses"])

    def options(self, prompt: Prompt, settings: Json, output: Json | None) -> Json:
        effort, choice = settings.get("reasoning"), settings.get("tool_choice")
        return {
            "instructions": prompt.system or None,
            "max_output_tokens": settings.get("max_tokens"),
            "temperature": settings.get("temperature"),
            "top_p": settings.get("top_p"),
            "reasoning": effort and {"effort": effort},
            "tool_choice": {"type": "function", **choice} if isinstance(choice, dict) else choice,
            "parallel_tool_calls": settings.get("parallel_tool_calls"),
            "text": output and {"format": {"type": "json_schema", **schemas.named_format(output)}},
        }

    def conversation(self, prompt: Prompt) -> list[bytes]:
        items = b",".join(self.encoded(prompt.messages))
        return [b',"input":[', items, b"]", *self.tools(prompt.tools)]

    def describe_tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        # Left unsaid, `strict` is on, and makes every optional parameter a required one.
        return [{"type": "function", **declared(tool), "strict": tool.strict} for tool in tools]

    def encode_message(self, message: Message) -> bytes:
        if message.role == "assistant":
            return listed(self._output_items(message) or [_said(NOTHING, {})])
        if message.role == "tool":
            id, output = portable_id(message.call_id), _input(result_text(message), message.images)
            return encode({"type": "function_call_output", "call_id": id, "output": output})
        return encode({"role": "user", "content": _input(message.text, message.images)})

    def _output_items(self, message: Message) -> list[Json]:
        parts = list(self.parts(message))
        # An item's id ties it to the reasoning before it, and is refused without that.
        reasoned = any(kind == "thought" for kind, _, _ in parts)
        items = []
        for kind, value, extra in parts:
            own = {key: field for key, field in extra.items() if reasoned or key != "id"}
            if kind == "call":
                call = {"call_id": portable_id(value.id), "arguments": value.arguments}
                items.append({"type": "function_call", "name": value.name, **call, **own})
            elif kind == "thought":
                items.append(extra)
            elif value or reasoned:
                items.append(_said(value, own))
        return items


def _input(text: str, images: Sequence[Image]) -> str | list[Json]:
    if not images:
        return text
    parts: list[Json] = [{"type": "input_text", "text": text}] if text else []
    parts += ({"type": "input_image", "image_url": data_url(i), "detail": i.detail} for i in images)
    return parts


def _said(text: str, extra: Json) -> Json:
    item: Json = {"type": "message", "role": "assistant", "content": text, **extra}
    if "id" in extra:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item |= {"status": "completed", "content": content}
    return item
