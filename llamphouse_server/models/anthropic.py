"""Anthropic's Messages."""

from collections.abc import Sequence

from llamphouse.wire.strict_json import Json, decode
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.models import finishes, schemas, usages
from llamphouse_server.models.dialect import (
    NOTHING,
    Dialect,
    declared,
    listed,
    portable_id,
    present,
)
from llamphouse_server.models.interface import Prompt, Reply
from llamphouse_server.models.model import Model
from llamphouse_server.models.reading import Kind, Part, Reader, string

# Gateways know this version, and unlike later ones it takes `temperature`.
VERSION = "2023-06-01"
# The API demands a cap, and thinking counts against it.
MAX_TOKENS = 16_384
KINDS: dict[str, Kind] = {
    "text": "text",
    "tool_use": "call",
    "thinking": "thought",
    "redacted_thinking": "thought",
}
DELTA_FIELDS = {
    "text_delta": "text",
    "input_json_delta": "partial_json",
    "thinking_delta": "thinking",
}
USER = b'{"role":"user","content":['
OPENINGS = {"user": USER, "tool": USER, "assistant": b'{"role":"assistant","content":['}


class AnthropicReader(Reader):
    def __init__(self, author: str) -> None:
        super().__init__(author)
        self._blocks: dict[object, Part] = {}
        self._counts: Json = {}

    def read_event(self, event: Json) -> None:
        kind = event["type"]
        if kind == "content_block_delta":
            part, delta = self._blocks[event["index"]], event["delta"]
            if field := DELTA_FIELDS.get(delta["type"]):
                self.write(part, delta[field])
            elif delta["type"] == "signature_delta":
                part.extra["signature"] += delta["signature"]
        elif kind == "content_block_start":
            self._blocks[event["index"]] = self._read_block(event["content_block"])
        elif kind == "message_start":
            self._count(event["message"].get("usage"))
        elif kind == "message_delta":
            self._count(event.get("usage"))
            self._stop(event["delta"].get("stop_reason"))
        elif kind == "message_stop":
            self._stop(None if self.finish else "end_turn")
            self.ended = True

    def read_whole(self, reply: Json) -> None:
        for block in reply["content"]:
            self._read_block(block)
        self._count(reply.get("usage"))
        self._stop(reply.get("stop_reason") or "end_turn")

    def reply(self) -> Reply:
        for part in self.parts:
            if "thinking" in part.extra:
                part.extra["thinking"] = part.written
        return super().reply()

    def _read_block(self, block: Json) -> Part:
        kind = block["type"]
        if kind not in KINDS:
            return Part("thought", {})  # Read, and then let go.
        part = self.open(KINDS[kind])
        if kind == "tool_use":
            part.id, part.name = string(block.get("id")), string(block.get("name"))
            self.write(part, block.get("input") or None)
        elif kind == "redacted_thinking":
            part.extra = {"type": kind, "data": string(block["data"])}
        else:
            self.write(part, block.get(kind))
        if kind == "thinking":
            part.extra = {"type": kind, "thinking": "", "signature": string(block.get("signature"))}
        return part

    def _count(self, usage: Json | None) -> None:
        self._counts |= present(usage or {})
        self.usage = usages.of_anthropic(self._counts)

    def _stop(self, reason: str | None) -> None:
        if reason:
            self.finish = finishes.meaning(string(reason))


class Anthropic(Dialect):
    reader = AnthropicReader
    joins_results = ("user",)
    takes_result_images = True

    def __init__(self, model: Model) -> None:
        provider = model.provider
        constants: Json = {"model": model.name, "stream": True, "max_tokens": MAX_TOKENS}
        if provider.is_at("api.anthropic.com"):
            # Each step repeats the one before, and nothing is cached unless asked.
            constants["cache_control"] = {"type": "ephemeral"}
        super().__init__(model, {"x-api-key": provider.key}, constants)
        self.headers.setdefault("anthropic-version", provider.api_version or VERSION)
        self.url = self.address("/v1/messages", pasted=["/messages", "/v1"])

    def output_of(self, prompt: Prompt) -> Json | None:
        schema = super().output_of(prompt)
        return schema if schema and schemas.is_strict(schema) else None

    def options(self, prompt: Prompt, settings: Json, output: Json | None) -> Json:
        effort, choice = settings.get("reasoning"), _tool_choice(settings)
        if effort and choice and choice["type"] in ("any", "tool"):
            effort = "none"  # The API refuses thinking beside a forced call.
        config = {
            "effort": {"none": None, "minimal": "low"}.get(effort or "none", effort),
            "format": output and {"type": "json_schema", "schema": output},
        }
        return {
            "system": prompt.system if prompt.system.strip() else None,
            "max_tokens": settings.get("max_tokens"),
            "temperature": settings.get("temperature"),
            "top_p": settings.get("top_p"),
            "thinking": effort and {"type": "disabled" if effort == "none" else "adaptive"},
            "tool_choice": choice,
            "output_config": present(config) or None,
        }

    def conversation(self, prompt: Prompt) -> list[bytes]:
        return [b',"messages":', self.turns(prompt.messages, OPENINGS), *self.tools(prompt.tools)]

    def describe_tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        return [
            declared(tool, "input_schema")
            | ({"strict": True} if tool.strict and schemas.is_strict(tool.parameters) else {})
            for tool in tools
        ]

    def encode_message(self, message: Message) -> bytes:
        blocks: list[Json] = [
            {"type": "image", "source": {"type": "base64", **image.content()}}
            for image in message.images
        ]
        if message.role == "tool":
            text = message.text if message.text.strip() else NOTHING
            result = {
                "type": "tool_result",
                "tool_use_id": portable_id(message.call_id),
                "content": [{"type": "text", "text": text}, *blocks] if blocks else text,
                "is_error": message.failed,
            }
            return listed([result])
        for kind, value, extra in self.parts(message):
            if kind == "thought":
                blocks.append(extra)
            elif kind == "call":
                call = {"id": portable_id(value.id), "input": decode(value.arguments)}
                blocks.append({"type": "tool_use", "name": value.name, **call})
            elif value.strip():
                blocks.append({"type": "text", "text": value})
        return listed(blocks or [{"type": "text", "text": NOTHING}])


def _tool_choice(settings: Json) -> Json | None:
    choice = settings.get("tool_choice")
    single = {}
    if settings.get("parallel_tool_calls") is False:
        single["disable_parallel_tool_use"] = True
    if isinstance(choice, dict):
        return {"type": "tool", **choice, **single}
    if choice or single:
        return {"type": "any" if choice == "required" else choice or "auto", **single}
    return None
