"""The chunks of the providers' own SDKs, as one vocabulary of events. No SDK is imported."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from llamphouse_server.domain.fields import nearest
from llamphouse_server.domain.messages import Usage
from llamphouse_server.models import usages


@dataclass(slots=True)
class StreamStarted:
    provider: str


@dataclass(slots=True)
class TextDelta:
    text: str


@dataclass(slots=True)
class TextSnapshot:
    """All the text so far."""

    full_text: str


@dataclass(slots=True)
class ToolCallDelta:
    index: int | None  # None for a call that comes whole.
    tool_call_id: str | None = None
    name: str | None = None
    arguments_delta: str = ""


@dataclass(slots=True)
class StreamFinished:
    """An adapter gives one whenever it learns either part. `on_event` gets one, at the end."""

    reason: str | None = None
    usage: Usage | None = None


@dataclass(slots=True)
class StreamError:
    message: str
    code: str | None = None


StreamEvent = (
    StreamStarted | TextDelta | TextSnapshot | ToolCallDelta | StreamFinished | StreamError
)


class BaseStreamAdapter(ABC):
    """It keeps no state, so one serves any number of streams."""

    provider = "custom"

    @abstractmethod
    def events(self, chunk: Any) -> Iterator[StreamEvent]: ...


class OpenAIAdapter(BaseStreamAdapter):
    """Chat Completions and Responses, from `create(stream=True)` or `stream()`."""

    provider = "openai"

    def events(self, chunk: Any) -> Iterator[StreamEvent]:
        if hasattr(chunk, "choices"):
            return self._chat(chunk)
        return self._chat(chunk.chunk) if chunk.type == "chunk" else self._responses(chunk)

    def _chat(self, chunk: Any) -> Iterator[StreamEvent]:
        for choice in chunk.choices or ():
            if choice.index:  # With `n`, the first choice is the answer.
                continue
            if (delta := choice.delta) is not None:
                if text := delta.content or delta.refusal:
                    yield TextDelta(text)
                for call in delta.tool_calls or ():
                    name = getattr(call.function, "name", None)
                    arguments = getattr(call.function, "arguments", None)
                    yield ToolCallDelta(call.index, call.id, name, arguments or "")
            if choice.finish_reason:
                yield StreamFinished(choice.finish_reason)
        if usage := chunk.usage:
            yield StreamFinished(usage=usages.of_chat(usage))

    def _responses(self, event: Any) -> Iterator[StreamEvent]:
        match event.type:
            case "response.output_text.delta" | "response.refusal.delta":
                yield TextDelta(event.delta)
            case "response.output_item.done" if event.item.type == "function_call":
                yield ToolCallDelta(None, event.item.call_id, event.item.name, event.item.arguments)
            case "response.completed" | "response.incomplete":
                usual = "stop" if event.type == "response.completed" else "length"
                reason = getattr(event.response.incomplete_details, "reason", None) or usual
                yield StreamFinished(reason, usages.of_responses(event.response.usage))
            case "response.failed" | "error":
                error = event if event.type == "error" else event.response.error
                message = getattr(error, "message", None) or "the response failed"
                yield StreamError(message, getattr(error, "code", None))


class AnthropicAdapter(BaseStreamAdapter):
    provider = "anthropic"

    def events(self, chunk: Any) -> Iterator[StreamEvent]:
        match chunk.type:
            case "content_block_delta" if chunk.delta.type == "text_delta":
                yield TextDelta(chunk.delta.text)
            case "content_block_delta" if chunk.delta.type == "input_json_delta":
                yield ToolCallDelta(chunk.index, arguments_delta=chunk.delta.partial_json)
            case "content_block_start" if chunk.content_block.type == "tool_use":
                yield ToolCallDelta(chunk.index, chunk.content_block.id, chunk.content_block.name)
            case "message_start":
                yield StreamFinished(usage=usages.of_anthropic(chunk.message.usage))
            case "message_delta":
                yield StreamFinished(chunk.delta.stop_reason, usages.of_anthropic(chunk.usage))


class GeminiAdapter(BaseStreamAdapter):
    provider = "gemini"

    def events(self, chunk: Any) -> Iterator[StreamEvent]:
        for candidate in (chunk.candidates or ())[:1]:
            for part in getattr(candidate.content, "parts", None) or ():
                if part.text and not part.thought:
                    yield TextDelta(part.text)
                if call := part.function_call:
                    yield ToolCallDelta(None, call.id, call.name, json.dumps(call.args or {}))
            if reason := candidate.finish_reason:
                yield StreamFinished(reason.value.lower())
        if usage := chunk.usage_metadata:
            yield StreamFinished(usage=usages.of_gemini(usage))
        if reason := getattr(chunk.prompt_feedback, "block_reason", None):
            yield StreamError(f"the prompt was blocked: {reason.value}", "blocked")


_ADAPTERS = {each.provider: each for each in (OpenAIAdapter(), AnthropicAdapter(), GeminiAdapter())}


def get_adapter(name: str = "openai") -> BaseStreamAdapter:
    if adapter := _ADAPTERS.get(name.lower()):
        return adapter
    raise ValueError(f"there is no stream adapter '{name}'; {nearest(name, _ADAPTERS)}")
