"""Whatever its fields hold, each line to the child gets its answer."""

import json
import os
import random
import subprocess
from itertools import product

from tests.fuzz.odd import ODD, places, replaced
from tests.fuzz.requests import APP, ASK
from tests.stage import COMMAND

REQUESTS = {
    "ask": ASK,
    "resume": {"run": "run_1", "after": 1, "serves": ["stock"], "timeout": 1},
    "decide": {"approval": "a", "approved": True, "args": {}, "reason": "So", "token": "t"},
    "tool_result": {"call_id": "c", "output": 1, "error": "No"},
    "search": {"query": "Hi", "person": "c", "limit": 2},
    "history": {"thread": "t", "to": "default"},
    "tools": APP,
}
EACH = 60


def odd_requests():
    for op, fields in REQUESTS.items():
        changes = list(product(list(places(fields))[1:], ODD))
        random.Random(op).shuffle(changes)
        for change in changes[:EACH]:
            yield replaced(fields, *change) | {"op": op}
    yield from ({"op": odd} for odd in ODD[1:])
    yield {"op": "tools"}
    yield ASK


def test_every_odd_request_is_answered_and_the_thread_goes_on(local, model):
    model.default = "Fine."
    lines = [json.dumps(request | {"id": id}) for id, request in enumerate(odd_requests(), 1)]
    child = subprocess.run(
        [*COMMAND, "run", "--stdio", "--workspace", local.folder],
        input="\n".join(lines).encode(),
        env=os.environ | local.env,
        capture_output=True,
        timeout=100,
    )
    assert b"Traceback" not in child.stderr, child.stderr.decode()
    last = {frame["id"]: frame for frame in map(json.loads, child.stdout.splitlines()[1:])}
    assert last.keys() == set(range(1, len(lines) + 1))
    assert {frame["kind"] for frame in last.values()} <= {"done", "error", *REQUESTS}
    assert [frame for frame in last.values() if frame.get("status", 0) >= 500] == []
    assert last[len(lines)]["data"]["text"] == "Fine."
