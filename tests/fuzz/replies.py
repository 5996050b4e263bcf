"""Each provider's reader gives one well-typed reply or ModelFault, however the bytes are cut."""

import json
from functools import partial

from llamphouse.wire.strict_json import encode
from llamphouse_server.models import faults
from llamphouse_server.models.anthropic import AnthropicReader
from llamphouse_server.models.chat_reader import ChatReader
from llamphouse_server.models.gemini import GeminiReader
from llamphouse_server.models.interface import ModelFault
from llamphouse_server.models.reading import paired
from llamphouse_server.models.responses import ResponsesReader
from tests.fuzz.harness import fuzz, however_cut

READERS = (ChatReader, AnthropicReader, GeminiReader, ResponsesReader)
USAGE = {"prompt_tokens": 1, "input_tokens": 1, "promptTokenCount": 1}
FUNCTION = {"name": "stock", "arguments": '{"a":1}'}
CALL = {"type": "function_call", "id": "f", "call_id": "c", **FUNCTION}
SAID = {"type": "message", "id": "m", "content": [{"type": "output_text", "text": "Hi"}]}
THOUGHT = {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "e"}
MESSAGE = {
    "content": "<think>a</think> Hi",
    "reasoning_content": "So",
    "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "So"}] * 2,
    "tool_calls": [{"index": 0, "id": "c", "function": FUNCTION, "extra_content": {"a": 1}}],
}
BLOCKS = {
    "text_delta": {"type": "text", "text": ""},
    "signature_delta": {"type": "thinking", "thinking": "So", "signature": ""},
    "input_json_delta": {"type": "tool_use", "id": "c", "name": "stock", "input": {}},
}
PIECES = {"text": "Hi", "signature": "s", "partial_json": "{}"}
PARTS = [{"text": "Hi", "thoughtSignature": "s"}, {"functionCall": {"name": "a", "args": {"a": 1}}}]
STREAMS = (
    [
        {"choices": [{"index": 0, "delta": MESSAGE}]},
        {"choices": [{"delta": MESSAGE, "finish_reason": "stop"}], "usage": USAGE},
    ],
    [
        {"type": "message_start", "message": {"usage": USAGE}},
        *(
            {"type": f"content_block_{step}", "index": 0, key: value}
            for kind, block in BLOCKS.items()
            for step, key, value in (
                ("start", "content_block", block),
                ("delta", "delta", {"type": kind, **PIECES}),
            )
        ),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": USAGE},
    ],
    [
        {
            "candidates": [{"content": {"parts": PARTS}, "finishReason": "STOP"}],
            "usageMetadata": USAGE,
        }
    ],
    [
        {"type": "response.output_text.delta", "output_index": 0, "item_id": "m", "delta": "Hi"},
        *(
            {"type": "response.output_item.done", "output_index": index, "item": item}
            for index, item in enumerate((SAID, CALL, THOUGHT))
        ),
        {"type": "response.completed", "response": {"output": [], "usage": USAGE}},
    ],
)
WHOLE = (
    {"choices": [{"message": MESSAGE, "finish_reason": "length"}]},
    {"content": list(BLOCKS.values()), "stop_reason": "end_turn"},
    {"error": {"type": "a", "code": 429, "message": "No", "metadata": {"raw": "No"}}},
    {
        "output": [SAID, CALL, THOUGHT],
        "status": "incomplete",
        "incomplete_details": {"reason": "a"},
    },
)


def outcome(kind, pieces):
    reader = kind("author")
    try:
        for piece in pieces:
            if not reader.ended:
                reader.feed(piece)
        if not reader.ended:
            reader.close()
        reply = reader.reply()
    except ModelFault as fault:
        return fault.kind
    assert all(type(field) is str for c in reply.calls for field in (c.id, c.name, c.arguments))
    assert all(type(count) is int and count >= 0 for count in reply.usage)
    assert sorted(paired("".join(reader.fresh))) == sorted(paired(reply.text))
    return reply.text, reply.calls, reply.finish, reply.usage, encode(reply.echo)


def check(data):
    if data:
        however_cut(partial(outcome, READERS[data[0] % 4]), data[1:])
        date = data[:40].decode("latin-1")
        wait = faults.from_response(429, {"retry-after": date}, data[1:], "the key").retry_after
        assert wait is None or wait >= 0


if __name__ == "__main__":
    bodies = ["".join(f"data: {json.dumps(event)}\n\n" for event in each) for each in STREAMS]
    seeds = [f"{at % 4}{body}" for at, body in enumerate([*bodies, *map(json.dumps, WHOLE)])]
    seeds.append("Sat, 02 Jan 2027 11:21:31 +0100")
    words = (b"data: [DONE]\n\n", b"\\ud83d", b"\\ude00", b"\xef\xbb\xbf", b"\r", b" ", b"<think>")
    fuzz(check, [seed.encode() for seed in seeds], words)
