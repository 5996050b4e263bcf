"""Runs and steps in the words of OpenTelemetry's GenAI conventions, which may still change."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run, Step
from llamphouse_server.models.catalog import Catalog
from llamphouse_server.store.interface import dump
from llamphouse_server.tracing.otlp import CLIENT, INTERNAL

PROVIDERS = {"anthropic": "anthropic", "gemini": "gcp.gemini", "azure": "azure.ai.openai"}
FINISHES = {"length": "length", "refusal": "content_filter"}
LONGEST_TEXT = 16_000


class Description(NamedTuple):
    name: str
    attributes: Json
    kind: int = INTERNAL


def of_run(run: Run, *, remote: bool = False) -> Description:
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.id": run.agent,
        "gen_ai.agent.name": run.agent,
        "llamphouse.run.status": run.status,
        "llamphouse.run.stopped": run.result.get("stopped", "").partition(":")[0] or None,
        "llamphouse.run.parent": run.parent,
        "error.type": run.result.get("error", {}).get("code"),
        **_usage(run.result["usage"]),
    }
    return Description(f"invoke_agent {run.agent}", attributes, CLIENT if remote else INTERNAL)


def of_step(step: Step, catalog: Catalog) -> Description | None:
    """None for the engine's own bookkeeping, and for a child, whose run is a span."""
    data = step.data
    failure = {"failed": f"{step.kind}_failed", "unknown": "outcome_unknown"}.get(step.status)
    if step.kind in ("model", "summary"):
        model, provider = _model(data["model"], catalog)
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": model,
            "gen_ai.response.finish_reasons": [data["finish"]] if "finish" in data else None,
            "llamphouse.step.kind": step.kind,
            "error.type": failure,
            **(_usage(data["usage"]) if "usage" in data else {}),
        }
        return Description(f"chat {model}", attributes, CLIENT)
    if step.kind == "tool" and "name" in data:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": data["name"],
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": data.get("id"),
            "error.type": failure,
        }
        return Description(f"execute_tool {data['name']}", attributes)
    if step.kind in ("step", "stream", "note"):
        name = f"step {data['name']}" if "name" in data else step.kind
        return Description(name, {"llamphouse.step.kind": step.kind, "error.type": failure})
    return None


def of_every_span(run: Run) -> Json:
    return {"llamphouse.run.id": run.id, "gen_ai.conversation.id": run.thread}


class Content:
    """What was said in a run. Texts are redacted before they are cut, or half a secret is left."""

    def __init__(self, said: Sequence[Message], redact: Callable[[str], str]) -> None:
        self._asked = [each for each in said if each.role == "user" and not each.internal]
        self._results = {each.call_id: each.text for each in said if each.role == "tool"}
        self._redact = redact

    def of_run(self, run: Run, instructions: str) -> Json:
        asked = [{"role": "user", "parts": self._parts(each.text)} for each in self._asked]
        answer = {"role": "assistant", "parts": self._parts(run.result["text"])}
        finish = FINISHES.get(run.result.get("stopped", ""), "stop")
        answer["finish_reason"] = "error" if "error" in run.result else finish
        return {
            "gen_ai.system_instructions": dump(self._parts(instructions)),
            "gen_ai.input.messages": dump(asked),
            "gen_ai.output.messages": dump([answer]),
        }

    def of_step(self, step: Step) -> Json:
        if step.kind != "tool":
            return {}
        return {
            "gen_ai.tool.call.arguments": self._text(dump(step.data.get("args"))),
            "gen_ai.tool.call.result": self._text(self._results.get(step.data.get("id", ""), "")),
        }

    def _parts(self, text: str) -> list[Json]:
        return [{"type": "text", "content": self._text(text)}] if text else []

    def _text(self, text: str) -> str:
        return self._redact(text)[:LONGEST_TEXT]


def _model(id: str, catalog: Catalog) -> tuple[str, str | None]:
    try:
        model = catalog.chain(id)[0]
    except Fault:  # It has left the config, or was a client that a Python agent lent.
        return id, None
    return model.name, PROVIDERS.get(model.provider.type, "openai")


def _usage(usage: Json) -> Json:
    return {
        "gen_ai.usage.input_tokens": usage["input"],
        "gen_ai.usage.output_tokens": usage["output"],
        "gen_ai.usage.cache_read.input_tokens": usage["cached"],
    }
