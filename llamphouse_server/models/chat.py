"""Chat Completions, as OpenAI, Azure and every compatible server take it."""

from collections.abc import Sequence
from urllib.parse import quote

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.models import schemas
from llamphouse_server.models.chat_reader import ChatReader
from llamphouse_server.models.dialect import (
    NOTHING,
    Dialect,
    data_url,
    declared,
    portable_id,
    result_text,
)
from llamphouse_server.models.interface import Prompt
from llamphouse_server.models.model import Model

PATH = "/chat/completions"


class Chat(Dialect):
    reader = ChatReader

    def __init__(self, model: Model) -> None:
        provider = model.provider
        azure = provider.type == "azure"
        super().__init__(
            model,
            {"api-key": provider.key} if azure else {"authorization": f"Bearer {provider.key}"},
            {"model": model.name, "stream": True, "stream_options": {"include_usage": True}},
        )
        self.url = self._azure_address() if azure else self.address(PATH, pasted=[PATH])
        self._by_openai = azure or provider.is_at("api.openai.com") or provider.is_at("azure.com")

    def _azure_address(self) -> str:
        provider = self.model.provider
        base, version = provider.address, provider.api_version
        query = "" if "api-version=" in base.query else f"api-version={quote(version)}"
        if "/deployments/" in base.path:
            return self.address(PATH, pasted=[PATH], query=query if version else "")
        if version and "/openai/v1" not in base.path:
            deployment = quote(self.model.name, safe="", errors="replace")
            path = f"/openai/deployments/{deployment}{PATH}"
            return self.address(path, pasted=["/openai"], query=query)
        return self.address(f"/openai/v1{PATH}", pasted=[PATH, "/v1", "/openai"])

    def options(self, prompt: Prompt, settings: Json, output: Json | None) -> Json:
        # Other servers know only the older name, and some ignore the newer in silence.
        cap = "max_completion_tokens" if self._by_openai else "max_tokens"
        choice = settings.get("tool_choice")
        if isinstance(choice, dict):
            choice = {"type": "function", "function": choice}
        return {
            "tool_choice": choice if prompt.may_call else None,
            "parallel_tool_calls": settings.get("parallel_tool_calls"),
            cap: settings.get("max_tokens"),
            "temperature": settings.get("temperature"),
            "top_p": settings.get("top_p"),
            "reasoning_effort": settings.get("reasoning"),
            "response_format": output
            and {"type": "json_schema", "json_schema": schemas.named_format(output)},
        }

    def conversation(self, prompt: Prompt) -> list[bytes]:
        messages = self.encoded(prompt.messages)
        if prompt.system:
            messages.insert(0, encode({"role": "system", "content": prompt.system}))
        # Not `tool_choice`: some servers ignore it, and others then return a call as text.
        tools = self.tools(prompt.tools) if prompt.may_call else []
        return [b',"messages":[', b",".join(messages), b"]", *tools]

    def describe_tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        functions = (declared(tool) | ({"strict": True} if tool.strict else {}) for tool in tools)
        return [{"type": "function", "function": function} for function in functions]

    def encode_message(self, message: Message) -> bytes:
        if message.role == "assistant":
            return encode(self._assistant(message))
        if message.role == "tool":
            id = self._id(message.call_id)
            return encode({"role": "tool", "tool_call_id": id, "content": result_text(message)})
        if not message.images:
            return encode({"role": "user", "content": message.text})
        parts: list[Json] = [{"type": "text", "text": message.text}] if message.text else []
        for image in message.images:
            detail = {} if image.detail == "auto" else {"detail": image.detail}
            parts.append({"type": "image_url", "image_url": {"url": data_url(image), **detail}})
        return encode({"role": "user", "content": parts})

    def _assistant(self, message: Message) -> Json:
        content = message.text or (None if message.calls else NOTHING)
        fields: Json = {"role": "assistant", "content": content}
        for kind, call, extra in self.parts(message):
            if kind == "thought":
                fields |= extra
            elif kind == "call":
                function = {"name": call.name, "arguments": call.arguments}
                fields.setdefault("tool_calls", []).append(
                    {"id": self._id(call.id), "type": "function", "function": function, **extra}
                )
        return fields

    def _id(self, id: str) -> str:
        # Other servers keep meaning in their own ids, such as a signature.
        return portable_id(id) if self._by_openai else id
