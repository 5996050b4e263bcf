"""From a Chat Completions request to an `Ask`."""

from llamphouse_server.api.openai import asking, reading
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.domain.requests import Ask

UNSUPPORTED: dict[str, list[object]] = {
    "n": [1],
    "modalities": [["text"]],
    **{key: [] for key in ("stop", "logprobs", "audio")},
    **{key: [] for key in ("functions", "function_call")},
}


def read_request(fields: Fields) -> Ask:
    asking.refuse_unsupported(fields, UNSUPPORTED)
    if fields.get("web_search_options", dict) is not None:
        fields.refuse("web_search_options", "is not supported; give the agent a tool to search")
    fields.require("messages", list)
    said, instructions = [], []
    for entry in fields.children("messages"):
        entry.require("role", str)
        role = entry.choice("role", ("user", "assistant", "tool", *asking.INSTRUCTING))
        text, images = reading.flattened(reading.read_parts(entry))
        if images and role not in ("user", "tool"):
            entry.refuse("content", "may hold images only in a user's or a tool's message")
        if role == "user":
            said.append(Message("user", text, images))
        elif role == "assistant":
            asking.refuse_unsupported(entry, {"function_call": [], "audio": []})
            calls = tuple(map(_call, entry.children("tool_calls")))
            said.append(Message("assistant", text or entry.get("refusal", str) or "", calls=calls))
        elif role == "tool":
            id = entry.require("tool_call_id", str)
            said.append(Message("tool", text or "(no output)", images, call_id=id))
        else:
            instructions.append(text)
    if not any(message.text.strip() or message.images or message.calls for message in said):
        fields.refuse("messages", "must have a user's message with some text or an image")
    limit = fields.count("max_completion_tokens") or fields.count("max_tokens")
    tools = reading.read_tools(fields, searching=False)
    overrides = asking.read_overrides(fields, instructions, {"max_tokens": limit}, tools)
    output = reading.read_output(fields)
    return asking.read_ask(fields, said, "chat", overrides=overrides, output=output)


def _call(entry: Fields) -> Call:
    entry.choice("type", ("function",))
    function = entry.child("function")
    arguments = function.get("arguments", str) or ""
    return Call(entry.require("id", str), function.require("name", str), arguments)
