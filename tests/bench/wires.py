"""A streamed request in each protocol, as its path, its body and its headers."""

from llamphouse.wire.ids import new_id
from tests.api.a2a.calling import message
from tests.api.native.calling import V1

A2A = {"A2A-Version": "1.0", "Content-Type": "application/json"}
STREAMABLE = {"Accept": "application/json, text/event-stream"}
MCP = STREAMABLE | {"Mcp-Session-Id": "bench"}
MODERN = "2026-07-28"


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": new_id("r"), "method": method, "params": params}


def said(text):
    return [{"role": "user", "content": text}]


def native(text, **more):
    return f"{V1}/messages/stream", {"text": text, **more}, {}


def assistants(text, **more):
    body = {"assistant_id": "default", "thread": {"messages": said(text)}, "stream": True}
    return "/threads/runs", body | more, {}


def chat(text, **more):
    body = {"model": "default", "messages": said(text), "stream": True}
    return "/v1/chat/completions", body | more, {}


def responses(given, /, **more):
    return "/v1/responses", {"model": "default", "input": given, "stream": True, **more}, {}


def a2a(text, **fields):
    return "/", rpc("SendStreamingMessage", message=message(text, **fields)), A2A


def mcp(text):
    return mcp_call("default", {"message": text})


def mcp_call(agent, arguments, **more):
    meta = {
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        "progressToken": 1,
    }
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": agent}
    body = rpc("tools/call", name=agent, arguments=arguments, _meta=meta, **more)
    return "/mcp", body, STREAMABLE | headers


def legacy_mcp(text):
    call = {"name": "default", "arguments": {"message": text}, "_meta": {"progressToken": 1}}
    return "/mcp", rpc("tools/call", **call), MCP
