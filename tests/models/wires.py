"""Each provider's wire as its official SDK types it: replies to play, and checks of requests."""

import collections.abc
import json
import types
from functools import cache
from typing import Annotated, Any, Literal, Required, Union, get_args, get_origin

from anthropic.types import RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as google
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses import ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter
from typing_extensions import get_type_hints, is_typeddict

adapter = cache(TypeAdapter)
hints = cache(lambda typed: get_type_hints(typed, include_extras=True))


def fits(value, hint):
    """Unlike Pydantic, this refuses unknown keys at any depth, and reads iterables at once."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Required, Annotated):
        return fits(value, arguments[0])
    if origin in (Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(hint):
        fields = hints(hint)
        required = {key for key in fields if get_origin(fields[key]) is Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= fields.keys()
            and all(fits(value[key], fields[key]) for key in value)
        )
    if origin in (dict, collections.abc.Mapping):
        return isinstance(value, dict) and all(fits(v, arguments[1]) for v in value.values())
    if origin:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return hint is Any or isinstance(value, int | float if hint is float else hint)


def check_chat(body):
    assert fits(body, CompletionCreateParamsStreaming), body


def check_responses(body):
    assert fits(body, ResponseCreateParamsStreaming), body
    items = body["input"]
    calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
    assert calls == [i["call_id"] for i in items if i.get("type") == "function_call_output"]
    assert all(len(id) <= 64 for id in calls)


def check_anthropic(body):
    assert fits(body, MessageCreateParamsStreaming), body
    turns = body["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"]
    open_calls = []
    for blocks in (turn["content"] for turn in turns):
        assert blocks and all(block["text"].strip() for block in blocks if "text" in block)
        assert [block.get("tool_use_id") for block in blocks[: len(open_calls)]] == open_calls
        open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert all(id.replace("_", "").replace("-", "").isalnum() for id in open_calls)


def check_gemini(body):
    shapes = {
        "contents": list[google.Content],
        "systemInstruction": google.Content,
        "tools": list[google.Tool],
        "toolConfig": google.ToolConfig,
        "generationConfig": google.GenerationConfig,
    }
    for key, value in body.items():
        adapter(shapes[key]).validate_json(json.dumps(value))  # These models forbid unknown keys.
    assert body["contents"][0]["role"] == body["contents"][-1]["role"] == "user"
    open_calls = []
    for parts in (turn["parts"] for turn in body["contents"]):
        assert parts and {"text": ""} not in parts
        if open_calls:
            assert [part["functionResponse"]["name"] for part in parts] == open_calls
        calls = [part for part in parts if "functionCall" in part]
        assert not calls or calls[0]["thoughtSignature"]
        open_calls = [part["functionCall"]["name"] for part in calls]


def typed(shape, frames):
    for frame in frames:
        adapter(shape).validate_json(json.dumps(frame))
    return frames


def chat_events(*deltas, finish="stop"):
    envelope = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": finish}]
    usage = {
        "prompt_tokens": 30,
        "completion_tokens": 7,
        "total_tokens": 37,
        "prompt_tokens_details": {"cached_tokens": 20},
    }
    frames = [envelope | {"choices": [choice | {"index": 0}]} for choice in choices]
    return typed(ChatCompletionChunk, [*frames, envelope | {"choices": [], "usage": usage}])


def output_message(text, id="msg_1", **extra):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": id, "role": "assistant", "status": "completed"}
    return item | {"content": content} | extra


def output_call(id, arguments):
    item = {"type": "function_call", "name": "stock", "arguments": arguments}
    return item | {"id": f"fc_{id}", "call_id": id}


def responses_events(*items, status="completed", **extra):
    frames = []
    for index, item in enumerate(items):
        at = {"output_index": index}
        empty = {"content": [], "arguments": "", "encrypted_content": "cut"}
        added = {key: empty.get(key, value) for key, value in item.items()}
        frames.append({"type": "response.output_item.added", "item": added} | at)
        piece = at | {"item_id": item["id"], "content_index": 0, "logprobs": []}
        for content in item.get("content", ()):
            kind, text = f"response.{content['type']}.delta", content.get("text", "No.")
            frames += ({"type": kind, "delta": half} | piece for half in (text[:2], text[2:]))
        if "arguments" in item:
            kind = "response.function_call_arguments.delta"
            frames.append({"type": kind, "delta": item["arguments"]} | piece)
        frames.append({"type": "response.output_item.done", "item": item} | at)
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": status,
        "output": list(items),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 30,
            "input_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 0},
            "output_tokens": 7,
            "output_tokens_details": {"reasoning_tokens": 2},
            "total_tokens": 37,
        },
    }
    frames.append({"type": f"response.{status}", "response": response | extra})
    return typed(ResponseStreamEvent, [f | {"sequence_number": n} for n, f in enumerate(frames)])


def tool_use(id, **arguments):
    return {"type": "tool_use", "id": id, "name": "stock", "input": arguments}


def anthropic_events(*blocks, stop="end_turn"):
    usage = {
        "input_tokens": 6,
        "cache_creation_input_tokens": 4,
        "cache_read_input_tokens": 20,
        "output_tokens": 1,
    }
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    frames = [{"type": "message_start", "message": message | {"usage": usage}}]
    for index, block in enumerate(blocks):
        start, deltas = dict(block), []
        for field in ("text", "thinking", "signature"):
            if field in block:
                start[field] = ""
                halves = block[field][:2], block[field][2:]
                deltas += ({"type": f"{field}_delta", field: half} for half in halves)
        if "input" in block:
            start["input"], text = {}, json.dumps(block["input"]) if block["input"] else ""
            deltas += (
                {"type": "input_json_delta", "partial_json": p} for p in (text[:5], text[5:])
            )
        frames.append({"type": "content_block_start", "index": index, "content_block": start})
        frames += ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        frames.append({"type": "content_block_stop", "index": index})
    usage = {"output_tokens": 7, "input_tokens": None}
    frames.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
    return typed(RawMessageStreamEvent, [*frames, {"type": "message_stop"}])


def function_call(**arguments):
    return {"functionCall": {"name": "stock", "args": arguments}}


def gemini_events(*parts, finish="STOP"):
    frames = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    usage = {
        "promptTokenCount": 30,
        "cachedContentTokenCount": 20,
        "candidatesTokenCount": 5,
        "thoughtsTokenCount": 2,
    }
    frames.append({"candidates": [{"finishReason": finish}], "usageMetadata": usage})
    return typed(google.GenerateContentResponse, frames)


CHECKS = {
    "openai-chat": check_chat,
    "openai-responses": check_responses,
    "anthropic": check_anthropic,
    "gemini": check_gemini,
}
BREAD = '{"product": "bread"}'
# The same reply from each: a thought signed "c2VhbGVk", the words "Let me see." and one call.
SEAL = "c2VhbGVk"
EXAMPLES = {
    "openai-chat": chat_events(
        {"reasoning_content": SEAL},
        {"content": "Le"},
        {"content": "t me see."},
        {
            "tool_calls": [
                {"index": 0, "id": "a", "function": {"name": "stock", "arguments": BREAD}}
            ]
        },
        finish="tool_calls",
    ),
    "openai-responses": responses_events(
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SEAL},
        output_message("Let me see.", phase="commentary"),
        output_call("a", BREAD),
    ),
    "anthropic": anthropic_events(
        {"type": "thinking", "thinking": "Hmm, bread.", "signature": SEAL},
        {"type": "text", "text": "Let me see."},
        tool_use("a", product="bread"),
        stop="tool_use",
    ),
    "gemini": gemini_events(
        {"text": "Hmm, bread.", "thought": True},
        {"text": "Le"},
        {"text": "t me see."},
        {
            "functionCall": {"id": "a", "name": "stock", "args": {"product": "bread"}},
            "thoughtSignature": SEAL,
        },
    ),
}
