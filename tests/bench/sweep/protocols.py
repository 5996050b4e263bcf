"""The protocols, each as a plain client speaks it. Answers are streamed."""

import http.client
import json

from llamphouse.wire.ids import new_id
from tests.api.a2a.calling import text_of
from tests.api.native.calling import events_in
from tests.bench import wires
from tests.bench.sweep import shop
from tests.bench.sweep.interface import Interface, Order
from tests.bench.sweep.store import SAID

ORDER = {
    "name": "order",
    "schema": {
        "type": "object",
        "properties": {"product": {"type": "string"}, "quantity": {"type": "integer"}},
        "required": ["product", "quantity"],
    },
}
SEARCH = {
    "description": shop.spare(0).__doc__,
    "parameters": {
        "type": "object",
        "properties": {
            "query": {"type": "string"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "limit": {"type": "integer", "default": 10},
            "exact": {"type": "boolean", "default": False},
        },
        "required": ["query", "tags"],
    },
}


class OverHttp(Interface):
    def start(self):
        super().start()
        self._connection = http.client.HTTPConnection("127.0.0.1", self.server.port)

    def stop(self):
        self._connection.close()
        super().stop()

    def send(self, path, body=None, headers=None, method=None):
        """The JSON of the answer, or of each of its events."""
        always = {"Authorization": f"Bearer {self.store.key}", "Content-Type": "application/json"}
        method, content = method or ("POST" if body else "GET"), body and json.dumps(body).encode()
        self._connection.request(method, path, content, always | (headers or {}))
        with self._connection.getresponse() as response:
            answer = response.read()
        assert response.status == 200, answer
        if "event-stream" not in response.headers["content-type"]:
            return json.loads(answer)
        return list(events_in(answer.replace(b"data: [DONE]", b"").splitlines()))

    @property
    def agent(self):
        """The one that has the tools on the server."""
        return f"Agent-{self.tools}" if self.tools else "default"


class OpenAi(OverHttp):
    """The tools are the caller's."""

    def offer(self, tools):
        self.tools = tools
        names = ["stock", "refund", *(f"search_{number}" for number in range(tools))][:tools]
        self.functions = [{"name": name, **SEARCH} for name in names]
        for function in self.functions[:2]:
            function["parameters"] = {"type": "object"}
        self.nested = [{"type": "function", "function": each} for each in self.functions]

    def result(self, function):
        return shop.stock(**json.loads(function["arguments"]))

    def structured(self, text):
        form = {"type": "json_schema", "json_schema": ORDER}
        return Order(**json.loads(self.say(text, response_format=form)))

    def paged(self, path):
        pages = [self.send(f"{path}?limit=100")]
        while pages[-1]["has_more"]:
            pages.append(self.send(f"{path}?limit=100&after={pages[-1]['last_id']}"))
        return sum(len(page["data"]) for page in pages)


class Assistants(OpenAi):
    def say(self, text, thread=None, **more):
        path, body, _ = wires.assistants(text, tools=self.nested, **more)
        if thread:
            path = f"/threads/{thread.id}/runs"
            body["additional_messages"] = body.pop("thread")["messages"]
        events = self.send(path, body)
        while (run := events[-1])["status"] == "requires_action":
            calls = run["required_action"]["submit_tool_outputs"]["tool_calls"]
            outputs = [
                {"tool_call_id": c["id"], "output": self.result(c["function"])} for c in calls
            ]
            path = f"/threads/{run['thread_id']}/runs/{run['id']}/submit_tool_outputs"
            events = self.send(path, {"tool_outputs": outputs, "stream": True})
        deltas = (each["delta"] for each in events if each["object"] == "thread.message.delta")
        return "".join(delta["content"][0]["text"]["value"] for delta in deltas)

    def history(self, thread):
        return self.paged(f"/threads/{thread.id}/messages")

    def delete(self, thread):
        return self.send(f"/threads/{thread.id}", method="DELETE")["deleted"]


class Chat(OpenAi):
    """The caller keeps the thread, and sends it whole."""

    def say(self, text, thread=None, **more):
        path, body, _ = wires.chat(text, tools=self.nested, **more)
        turn = [{"role": role, "content": SAID} for role in ("user", "assistant")]
        (messages := body["messages"])[:0] = turn * (thread.messages // 2 if thread else 0)
        while True:
            deltas = [each["choices"][0]["delta"] for each in self.send(path, body)]
            if not (calls := [call for delta in deltas for call in delta.get("tool_calls", ())]):
                return "".join(delta.get("content") or "" for delta in deltas)
            messages.append({"role": "assistant", "tool_calls": calls})
            messages += (
                {"role": "tool", "tool_call_id": c["id"], "content": self.result(c["function"])}
                for c in calls
            )


class Responses(OpenAi):
    def say(self, text, thread=None, **more):
        more["tools"] = [{"type": "function", **each} for each in self.functions]
        if thread:
            more["conversation"] = self.conversation(thread)
        return self.respond(text, **more)

    def respond(self, given, **more):
        while True:
            events = self.send(*wires.responses(given, **more))
            response = events[-1]["response"]
            more["previous_response_id"] = response["id"]
            given = [self.answer(item) for item in response["output"] if item["type"] != "message"]
            if not given:
                return "".join(each.get("delta", "") for each in events)

    def answer(self, item):
        if item["type"] == "function_call":
            result = {"call_id": item["call_id"], "output": self.result(item)}
            return {"type": "function_call_output", **result}
        return {"type": "mcp_approval_response", "approval_request_id": item["id"], "approve": True}

    def approved(self, text):
        return self.respond(text, model=self.agent)

    def structured(self, text):
        form = {"format": {"type": "json_schema", **ORDER}}
        return Order(**json.loads(self.respond(text, text=form)))

    def conversation(self, thread):
        return thread.id.replace("thread_", "conv_")

    def history(self, thread):
        return self.paged(f"/v1/conversations/{self.conversation(thread)}/items")

    def delete(self, thread):
        return self.send(f"/v1/conversations/{self.conversation(thread)}", method="DELETE")[
            "deleted"
        ]


class A2a(OverHttp):
    def updates(self, text, **fields):
        _, body, headers = wires.a2a(text, **fields)
        return [each["result"] for each in self.send(f"/agents/{self.agent}", body, headers)]

    def say(self, text, thread=None, **fields):
        updates = self.updates(text, contextId=thread and thread.id, **fields)
        pieces = (each["artifactUpdate"] for each in updates if "artifactUpdate" in each)
        return "".join(text_of(piece["artifact"]) for piece in pieces)

    def approved(self, text):
        waiting = self.updates(text)[-1]["statusUpdate"]
        approval = waiting["status"]["message"]["parts"][-1]["data"]["approval"]
        return self.say(f"approve {approval}", taskId=waiting["taskId"])

    def listed(self):
        return len(self.send("/tasks", headers=wires.A2A)["tasks"])


class Mcp(OverHttp):
    def call(self, arguments, **more):
        return self.send(*wires.mcp_call(self.agent, arguments, **more))[-1]["result"]

    def say(self, text, thread=None):
        return self.call({"message": text, "session": thread and thread.id})["content"][0]["text"]

    def approved(self, text):
        asked = self.call({"message": text})
        [form] = asked["inputRequests"]
        yes = {form: {"action": "accept", "content": {"approve": True}}}
        result = self.call({}, requestState=asked["requestState"], inputResponses=yes)
        return result["content"][0]["text"]


class Compass(OverHttp):
    def send(self, path, body=None, method=None):
        return super().send(f"/compass/api/chat{path}", body, {"x-compass": "1"}, method)

    def events(self, text, thread=None):
        body = {"run": new_id("run"), "text": text, "agent": self.agent}
        run = self.send("/messages", body | {"chat": thread and thread.id})["run"]
        return self.send(f"/runs/{run}/events")

    def say(self, text, thread=None):
        return self.events(text, thread)[-1]["data"]["text"]

    def approved(self, text):
        done = self.events(text)[-1]
        self.send(f"/approvals/{done['data']['approvals'][0]['id']}", {"approved": True})
        return self.send(f"/runs/{done['run']}/events?after={done['seq']}")[-1]["data"]["text"]

    def history(self, thread):
        pages = [self.send(f"/chats/{thread.id}")]
        while pages[-1]["more"]:
            pages.append(self.send(f"/chats/{thread.id}?before={pages[-1]['messages'][0]['id']}"))
        return sum(len(page["messages"]) for page in pages)

    def listed(self):
        return len(self.send("/shelf")["chats"])

    def delete(self, thread):
        return self.send(f"/chats/{thread.id}", method="DELETE") == {}
