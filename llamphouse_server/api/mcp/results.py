"""A run at rest as a tool's result."""

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.mcp import forms


def refusal(why: str) -> Json:
    return {"content": [_block(why)], "isError": True}


def of(result: Json) -> Json:
    """Many clients show a model only the text, so all that matters is there too."""
    stopped, texts = result["stopped"], [result["text"]]
    if "error" in result:
        texts = [f"The agent failed: {result['error']['message']}"]
    elif stopped == "question":
        texts = [result["questions"][0]["text"], "(The agent waits for the answer as a message.)"]
    elif stopped == "approval":
        texts += [
            f"The agent has not finished. It may not call {forms.call_of(asked)} until someone"
            f" approves '{asked['id']}' outside this client. A new message withdraws the call."
            for asked in result["approvals"]
        ]
    elif stopped != "done":
        texts.append(f"(The agent stopped early: {stopped}.)")
    texts.append(f"(To continue this conversation, pass session={result['session']})")
    return {
        "content": [_block(text) for text in texts if text],
        "structuredContent": result,
        "isError": stopped not in ("done", "question"),
    }


def _block(text: str) -> Json:
    return {"type": "text", "text": text}
