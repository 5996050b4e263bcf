"""A valid request for each route that takes fields, using as many of them as go together.

`<name>` stands for an id from `belongings`. None has a field that makes the server call out.
"""

from tests.bench.wires import A2A, MCP

PIXEL = "iVBORw0KGgo="
PICTURE = f"data:image/png;base64,{PIXEL}"
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
FUNCTION = {"name": "stock", "description": "Units.", "parameters": SCHEMA}
TOOL = {"type": "function", "function": FUNCTION}
LABELS = {"metadata": {"a": "b"}}
SAMPLING = {"temperature": 1, "top_p": 1, "tools": [TOOL], **LABELS}
CHOICE = {"tool_choice": "auto", "parallel_tool_calls": True, "stream": True}
PARTS = [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": {"url": PICTURE}}]
SAID = {"role": "user", "content": "Hi"}
FORMAT = {"name": "answer", "schema": {"type": "object"}, "strict": True}
CHUNKS = {"max_chunk_size_tokens": 400, "chunk_overlap_tokens": 100}
FILTER = {"type": "and", "filters": [{"type": "gt", "key": "a", "value": 1}]}

APP = {
    "tools": [FUNCTION | {"timeout": 5, "approval": "always", "idempotent": True}],
    "agents": [{"id": "own", "instructions": "Be", "tools": [{"name": "stock"}], "steps": 3}],
}
ASK = {
    "text": "Hi",
    "thread": "t",
    "from": {"id": "c", "name": "C", "kind": "human"},
    "meta": {"a": 1},
    "images": [{"media_type": "image/png", "data": PIXEL}],
    "on_busy": "queue",
    "timeout": 30,
    "mode": "ask",
    "config": {},
    "traceparent": "00",
}
CHAT = {
    "model": "default",
    "messages": [
        {"role": "system", "content": "Be"},
        {"role": "user", "content": PARTS},
        {
            "role": "assistant",
            "tool_calls": [
                {"id": "c", "type": "function", "function": {"name": "stock", "arguments": "{}"}}
            ],
        },
        {"role": "tool", "tool_call_id": "c", "content": "3"},
    ],
    "stream_options": {"include_usage": True},
    "max_tokens": 9,
    "user": "c",
    "n": 1,
    **SAMPLING,
    **CHOICE,
}
ITEMS = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
    {"type": "function_call", "id": "f", "call_id": "c", "name": "stock", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "3"},
    {"type": "item_reference", "id": "<item>"},
]
RESPONSE = {
    "model": "default",
    "input": ITEMS,
    "conversation": {"id": "<conversation>"},
    "instructions": "Be",
    "reasoning": {"effort": "low"},
    "include": [],
    "user": "c",
    **SAMPLING,
    **CHOICE,
}
FOLLOW_UP = {
    "model": "default",
    "input": "Hi",
    "previous_response_id": "<response>",
    "store": True,
    "text": {"format": {"type": "json_schema", **FORMAT}},
    "tools": [{"type": "file_search", "vector_store_ids": ["<store>"], "filters": FILTER}],
}
ASSISTANT = {
    "model": "default",
    "name": "A",
    "description": "B",
    "instructions": "Be",
    "response_format": {"type": "json_schema", "json_schema": FORMAT},
    "tool_resources": {"file_search": {"vector_store_ids": ["<store>"]}},
    **SAMPLING,
}
RUN = {
    "assistant_id": "default",
    "instructions": "Be",
    "max_completion_tokens": 900,
    "truncation_strategy": {"type": "last_messages", "last_messages": 3},
    "additional_messages": [SAID],
    **SAMPLING,
    **CHOICE,
}
TASK = {
    "message": {
        "messageId": "m",
        "role": "ROLE_USER",
        "contextId": "t",
        "referenceTaskIds": ["a"],
        "parts": [{"text": "Hi"}, {"data": {"a": 1}}, {"raw": PIXEL, "mediaType": "image/png"}],
        **LABELS,
    },
    "configuration": {"historyLength": 2, "acceptedOutputModes": ["text/plain"]},
    **LABELS,
}
OLDER_PARTS = [
    {"kind": "text", "text": "Hi"},
    {"kind": "file", "file": {"name": "a", "mimeType": "text/plain", "bytes": "SGk="}},
]
OLDER_TASK = {"message": {"messageId": "m", "role": "user", "parts": OLDER_PARTS}}
LISTING = {
    "contextId": "t",
    "status": "TASK_STATE_COMPLETED",
    "pageSize": 1,
    "pageToken": "9.5~a",
    "statusTimestampAfter": "2020-01-01T00:00:00Z",
    "includeArtifacts": True,
}
MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    "progressToken": 1,
}
ROUTED = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "default"}
CALL = {"name": "default", "arguments": {"message": "Hi", "session": "<session>"}}
PAGE = {"limit": 2, "order": "asc", "after": "<message>"}


def rpc(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


# A GET's fields go in its query.
FACES = {
    "native": [
        ("POST", "/w/default/v1/messages/stream", ASK | APP, {}),
        ("POST", "/w/default/v1/runs/<run>/resume", {"after": 1, "serves": ["a"]}, {}),
        ("POST", "/w/default/v1/search", {"query": "Hi", "person": "c", "limit": 2}, {}),
        ("GET", "/w/default/v1/history", {"thread": "t", "to": "default"}, {}),
    ],
    "chat": [("POST", "/chat/completions", CHAT, {})],
    "responses": [
        ("POST", "/responses", RESPONSE, {}),
        ("POST", "/responses", FOLLOW_UP, {}),
        ("POST", "/conversations", {"items": ITEMS[:1], **LABELS}, {}),
        ("POST", "/conversations/<conversation>/items", {"items": ITEMS}, {}),
        ("GET", "/conversations/<conversation>/items", PAGE | {"after": "<item>"}, {}),
        ("GET", "/responses/<response>", {"stream": "true", "starting_after": 1}, {}),
    ],
    "assistants": [
        ("POST", "/assistants", ASSISTANT, {}),
        ("POST", "/threads", {"messages": [SAID], **LABELS}, {}),
        ("POST", "/threads/<thread>/messages", {"role": "user", "content": PARTS, **LABELS}, {}),
        ("POST", "/threads/<thread>/runs", RUN, {}),
        ("GET", "/threads/<thread>/messages", PAGE | {"run_id": "<run>"}, {}),
    ],
    "files": [
        ("POST", "/vector_stores", {"chunking_strategy": {"type": "static", "static": CHUNKS}}, {}),
        ("POST", "/vector_stores/<store>", {"name": "A", **LABELS}, {}),
        ("POST", "/vector_stores/<store>/files", {"file_id": "<file>", "attributes": {"a": 2}}, {}),
        ("POST", "/vector_stores/<store>/search", {"query": "bread", "filters": FILTER}, {}),
    ],
    "a2a": [
        ("POST", "/", rpc("SendStreamingMessage", TASK), A2A),
        ("POST", "/", rpc("message/send", OLDER_TASK), {"A2A-Version": "0.3"}),
        ("POST", "/", rpc("ListTasks", LISTING), A2A),
        ("POST", "/", rpc("GetTask", {"id": "<run>", "historyLength": 1}), A2A),
        ("GET", "/tasks", LISTING | {"includeArtifacts": "true"}, A2A),
    ],
    "mcp": [
        ("POST", "/mcp", rpc("initialize", {"protocolVersion": "1", "capabilities": {}}), MCP),
        ("POST", "/mcp", rpc("tools/call", CALL), MCP),
        ("POST", "/mcp", rpc("tools/call", CALL | {"_meta": MODERN}), MCP | ROUTED),
        ("POST", "/mcp", rpc("tools/list", {"cursor": None}), MCP),
    ],
}
