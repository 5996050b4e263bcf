"""Google's Gemini API."""

from collections.abc import Sequence
from urllib.parse import quote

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
from llamphouse_server.models.interface import Prompt
from llamphouse_server.models.model import Model
from llamphouse_server.models.reading import Reader, string

# "skip_thought_signature_validator" in Base64: it vouches for a call that Gemini did not sign.
UNSIGNED = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
LEVELS = {"minimal": "MINIMAL", "low": "LOW", "medium": "MEDIUM"}
MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
KEYWORDS = schemas.CORE | {
    "$defs",
    "$ref",
    "format",
    "oneOf",
    "prefixItems",
    "minItems",
    "maxItems",
    "minimum",
    "maximum",
}
USER = b'{"role":"user","parts":['
OPENINGS = {"user": USER, "tool": USER, "assistant": b'{"role":"model","parts":['}


class GeminiReader(Reader):
    def read_event(self, event: Json) -> None:
        if usage := event.get("usageMetadata"):
            self.usage = usages.of_gemini(usage)
        if (event.get("promptFeedback") or {}).get("blockReason"):
            self.finish = "refusal"
        candidate = (event.get("candidates") or [{}])[0]
        if candidate.get("index"):  # With `candidateCount`, the first is the answer.
            return
        for part in (candidate.get("content") or {}).get("parts") or ():
            self._read_part(part)
        reason = string(candidate.get("finishReason"))
        if reason and reason != "FINISH_REASON_UNSPECIFIED":
            detail = string(candidate.get("finishMessage"))
            self.finish = finishes.meaning(reason, detail, otherwise=None)

    def read_whole(self, reply: Json) -> None:
        self.read_event(reply)

    def _read_part(self, part: Json) -> None:
        signed = present({"thoughtSignature": string(part.get("thoughtSignature")) or None})
        if call := part.get("functionCall"):
            made = self.open("call", signed)
            made.id, made.name = string(call.get("id")), string(call.get("name"))
            self.write(made, call.get("args"))
        elif part.get("thought"):
            if signed:
                self.open("thought", {"text": string(part.get("text")), "thought": True} | signed)
        elif signed or "text" in part:
            # A signed part goes back as it came, joined to no other.
            last = self.parts[-1] if self.parts else None
            if signed or last is None or last.kind != "text" or last.extra:
                last = self.open("text", signed)
            self.write(last, part.get("text"))


class Gemini(Dialect):
    reader = GeminiReader

    def __init__(self, model: Model) -> None:
        provider = model.provider
        super().__init__(model, {"x-goog-api-key": provider.key}, {})
        name = quote(model.name.removeprefix("models/"), safe="", errors="replace")
        written = provider.address.path.rstrip("/").rpartition("/")[2]
        version = provider.api_version or (written if written.startswith("v1") else "v1beta")
        self.url = self.address(
            f"/{version}/models/{name}:streamGenerateContent",
            pasted=[f"/{written}"] if written.startswith("v1") else [],
            query="alt=sse",
        )

    def output_of(self, prompt: Prompt) -> Json | None:
        # Older models refuse a schema beside tools, even tools that may not be called.
        schema = None if prompt.tools else super().output_of(prompt)
        return schema if schema and all(map(_is_known, schemas.subschemas(schema))) else None

    def options(self, prompt: Prompt, settings: Json, output: Json | None) -> Json:
        effort = settings.get("reasoning")
        level = {"thinkingLevel": LEVELS.get(effort or "", "HIGH")}
        config = {
            "maxOutputTokens": settings.get("max_tokens"),
            "temperature": settings.get("temperature"),
            "topP": settings.get("top_p"),
            "thinkingConfig": effort and ({"thinkingBudget": 0} if effort == "none" else level),
            "responseMimeType": output and "application/json",
            "responseJsonSchema": output,
        }
        choice = settings.get("tool_choice")
        if isinstance(choice, dict):
            calling: Json | None = {"mode": "ANY", "allowedFunctionNames": [choice["name"]]}
        else:
            calling = {"mode": MODES[choice]} if choice else None
        return {
            "systemInstruction": {"parts": [{"text": prompt.system}]} if prompt.system else None,
            "toolConfig": calling and {"functionCallingConfig": calling},
            "generationConfig": present(config) or None,
        }

    def conversation(self, prompt: Prompt) -> list[bytes]:
        return [b',"contents":', self.turns(prompt.messages, OPENINGS), *self.tools(prompt.tools)]

    def describe_tools(self, tools: Sequence[ToolSpec]) -> list[Json]:
        return [{"functionDeclarations": [declared(t, "parametersJsonSchema") for t in tools]}]

    def encode_message(self, message: Message) -> bytes:
        if message.role == "tool":
            result = {
                "id": portable_id(message.call_id),
                "name": message.tool,
                "response": {"error" if message.failed else "output": message.text},
            }
            return listed([{"functionResponse": result}])
        parts: list[Json] = [
            {"inlineData": {"mimeType": image.media_type, "data": image.data}}
            for image in message.images
        ]
        # Only a turn's first call must be signed.
        vouched = {"thoughtSignature": UNSIGNED}
        for kind, value, extra in self.parts(message):
            if kind == "call":
                id, arguments = portable_id(value.id), decode(value.arguments)
                call = {"id": id, "name": value.name, "args": arguments}
                parts.append({"functionCall": call, **vouched, **extra})
                vouched = {}
            else:
                parts.append(extra if kind == "thought" else {"text": value, **extra})
        return listed(parts or [{"text": NOTHING}])


def _is_known(schema: Json) -> bool:
    return schema.keys() <= KEYWORDS and ("$ref" not in schema or len(schema) == 1)
