"""What callers do. Each visit takes an `Api` at the server's root, and leaves no run behind."""

import random
from functools import partial

from llamphouse.wire.ids import new_id
from tests.api.native.calling import REFUND, STOCK, V1, events_in, until
from tests.bench.wires import A2A, a2a, assistants, chat, legacy_mcp, mcp, native, responses, rpc

FUNCTION = {"name": "stock", "parameters": {"type": "object"}}


def post(api, path, body=None, headers=None):
    reply = api.post(path, body, headers=headers)
    assert reply.status == 200, reply
    return reply


def hear(text, expected, wire, api):
    path, body, headers = wire(text)
    reply = api.post(path, body, headers=headers)
    assert any(each in reply.body for each in expected), reply


def leave(text, wire, api):
    with api.open("POST", *wire(text)) as stream:
        assert stream.status == 200 and stream.readline()


def answer_call(api, stream):
    events = events_in(stream)
    post(api, f"{V1}/calls/{until('tool_request', events)['data']['call_id']}", {"output": 3})
    assert until("done", events)["data"]["stopped"] == "done"


def native_tool(api):
    with api.open("POST", *native("call stock", tools=[STOCK])) as stream:
        answer_call(api, stream)


def native_approval(api):
    (approval,) = post(api, *native("call refund", tools=[REFUND])).events[-1]["data"]["approvals"]
    path = f"{V1}/approvals/{approval['id']}"
    if random.random() < 0.5:
        assert post(api, path, {"approved": False}).json["stopped"] == "done"
        return
    with api.open("POST", f"{path}/stream", {"approved": True, "serves": ["refund"]}) as stream:
        answer_call(api, stream)


def native_cancel(api):
    with api.open("POST", *native("hang")) as stream:
        run = until("delta", events_in(stream))["run"]
    assert post(api, f"{V1}/runs/{run}/cancel").json["stopped"] == "cancelled"


def native_conversation(api):
    thread = new_id("t")
    for _ in range(3):
        post(api, *native("Hello", thread=thread))
    assert len(api.get(f"{V1}/history?thread={thread}").json["messages"]) == 6
    assert api.send("DELETE", f"{V1}/history?thread={thread}").status == 200


def assistants_tool(api):
    request = assistants("call stock", tools=[{"type": "function", "function": FUNCTION}])
    *_, run = events_in(post(api, *request).body.replace(b"data: [DONE]", b"").splitlines())
    (call,) = run["required_action"]["submit_tool_outputs"]["tool_calls"]
    path = f"/threads/{run['thread_id']}/runs/{run['id']}/submit_tool_outputs"
    body = {"tool_outputs": [{"tool_call_id": call["id"], "output": "3"}], "stream": True}
    assert b"thread.run.completed" in post(api, path, body).body


def assistants_cancel(api):
    with api.open("POST", *assistants("hang")) as stream:
        run = next(each for each in events_in(stream) if each["object"] == "thread.run")
    post(api, f"/threads/{run['thread_id']}/runs/{run['id']}/cancel")


def chat_tool(api):
    request = chat("call stock", tools=[{"type": "function", "function": FUNCTION}])
    assert b'"tool_calls"' in post(api, *request).body


def responses_cancel(api):
    with api.open("POST", *responses("hang", background=True)) as stream:
        response = next(events_in(stream))["response"]
    post(api, f"/v1/responses/{response['id']}/cancel")


def a2a_cancel(api):
    with api.open("POST", *a2a("hang")) as stream:
        task = next(events_in(stream))["result"]["task"]
    assert "result" in post(api, "/", rpc("CancelTask", id=task["id"]), A2A).json


WIRES = (native, assistants, chat, responses, a2a, mcp, legacy_mcp)
ON_EVERY_WIRE = {
    "answer": partial(hear, "Hello", [b"word"]),
    "refusal": partial(hear, "refuse", [b"401"]),
    "retry": partial(hear, "stumble", [b"word", b"error", b"Error", b"FAILED"]),
    "leave": partial(leave, "Hello"),
}
VISITS = {
    f"{wire.__name__}_{name}": partial(visit, wire)
    for wire in WIRES
    for name, visit in ON_EVERY_WIRE.items()
} | {
    visit.__name__: visit
    for visit in (
        *(native_tool, native_approval, native_cancel, native_conversation),
        *(assistants_tool, assistants_cancel, chat_tool, responses_cancel, a2a_cancel),
    )
}
VISITS["chat_abandon"] = partial(leave, "hang", chat)
