"""A small business for the operator's pages to show, and a way to ask for their data."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

from llamphouse import tool
from llamphouse.testing import call, fail, say
from tests.api.native.calling import Api

AGENTS = {
    "support": {"description": "Answers customers.", "tools": ["*"], "delegates": ["warehouse"]},
    "warehouse": {"description": "Knows what is in stock.", "tools": ["stock", "forklift"]},
}


@tool
def stock(product: str) -> str:
    """Units in stock of a product."""
    return f"3 of {product}"


@tool(approval=True)
def refund(order: str) -> str:
    """Pay an order back."""
    return f"refunded {order}"


def respond(request):
    """The first word of the user's message says what to do with the rest."""
    if request.messages[-1]["role"] == "tool":
        return f"Result: {request.results[-1]}"
    verb, _, rest = request.text.partition(" ")
    if verb == "delegate":
        [name] = [name for name in request.tools if "warehouse" in name]
        return call(name, message=f"stock {rest}")
    return {
        "stock": call("stock", product=rest),
        "refund": call("refund", order=rest),
        "fail": fail(400, rest),
        "hang": say(rest, then="hang"),
    }.get(verb, rest or verb)


def open_shop(stage):
    stage.model.respond = respond
    for id, entry in AGENTS.items():
        stage.write(f"agents/{id}.agent.json", entry)
    return stage


class Operator:
    def __init__(self, server, key=None):
        self._api = Api(server.port, key, "/compass/api/operator")

    def send(self, method, path, body=None, **query):
        return self._api.send(method, f"/{path}?{urlencode(query)}", body, {"x-compass": "1"})

    def get(self, path, **query):
        answer = self.send("GET", path, **query)
        assert answer.status == 200, answer
        return answer.json


def database_of(stage):
    return closing(sqlite3.connect(stage.folder / ".lampson/state/llamphouse.db"))


def copy_runs(database, run, copies, seconds, agents=("support",), owners=("local",)):
    """Store many like one real run, each on its own thread, spread over the `seconds` before it."""

    def like(table, key, value):
        cursor = database.execute(f"SELECT * FROM {table} WHERE {key} = ?", (value,))
        return [dict(zip([c[0] for c in cursor.description], row, strict=True)) for row in cursor]

    [model], [setup] = like("runs", "id", run), like("setups", "1", 1)[-1:]
    [thread], steps = like("threads", "id", model["thread"]), like("steps", "run", run)
    rows = {"runs": [], "threads": [], "steps": []}
    rows["setups"] = [setup | {"owner": owner, "id": "copied"} for owner in owners]
    for n in range(copies):
        at = model["created_at"] - 20 - seconds * (1 - n / copies)
        owner, agent = owners[n % len(owners)], agents[n % 7 % len(agents)]
        id, session = (f"{kind}_{int(at * 1000):012x}{n:020x}" for kind in ("run", "thread"))
        shared = {"owner": owner, "agent": agent, "created_at": at}
        result = json.loads(model["result"]) | {"run": id, "session": session, "agent": agent}
        own = {"id": id, "thread": session, "setup": "copied", "idempotency_key": None}
        own |= {"ended_at": at + 0.25 * (1 + n % 10), "result": json.dumps(result)}
        rows["runs"].append(model | shared | own | ({"status": "failed"} if n % 50 == 7 else {}))
        named = {"id": session, "name": f"copy-{n}", "updated_at": at, "tail": 0}
        rows["threads"].append(thread | shared | named)
        rows["steps"] += [step | {"owner": owner, "run": id} for step in steps]
    with database:
        for table, new in rows.items():
            marks = ", ".join("?" * len(new[0]))
            values = [tuple(row.values()) for row in new]
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
