"""A2A over plain HTTP."""

from llamphouse.wire.ids import new_id
from tests.api.native.calling import Api


def message(*parts, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"messageId": new_id("m"), "role": "ROLE_USER", "parts": parts, **fields}


def text_of(holder):
    return "".join(part.get("text", "") for part in holder["parts"])


def state_of(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


class Rest(Api):
    def __init__(self, port, key=None, prefix=""):
        super().__init__(port, key, prefix)
        self.headers |= {"A2A-Version": "1.0", "Content-Type": "application/json"}

    def say(self, *parts, configuration=None, **fields):
        body = {"message": message(*parts, **fields), "configuration": configuration}
        return self.post("/message:send", body)

    def task(self, *parts, **fields):
        reply = self.say(*parts, **fields)
        assert reply.status == 200, reply.body
        return reply.json["task"]

    def rpc(self, method, params):
        return self.post("/", {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).json
