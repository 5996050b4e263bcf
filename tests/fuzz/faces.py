"""Each field of each face's requests, made odd in every way: `python -m tests.fuzz.faces [FACE…]`.

The suite runs a sample of the same.
"""

import json
import random
import re
import sys
import tempfile
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

from llamphouse.testing import ScriptedModel
from llamphouse.wire.ids import new_id
from tests.api.native.calling import V1, Api
from tests.fuzz.odd import ODD, places, replaced
from tests.fuzz.requests import FACES, SAID
from tests.stage import Stage

BATCH = 60
CRASH = re.compile(rb"server's log|-32603|server_error|TASK_STATE_FAILED|\"stopped\":\"error")
FORM_TYPE = "multipart/form-data; boundary=edge"
FORM = (
    b'--edge\r\nContent-Disposition: form-data; name="purpose"\r\n\r\nassistants\r\n'
    b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nBread.\r\n'
    b"--edge--\r\n"
)


@contextmanager
def target():
    """A keyed server whose one way out is the strict model. Neither may have found a fault."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel(default='{"said": "Fine."}') as model,
        closing(Stage("builtin", Path(folder, "target"), model)) as stage,
    ):
        key = stage.key("fuzz", "--rate", str(10**9))
        yield Api(stage.serve().port, key, prefix="")
        assert "Traceback" not in stage.server.output, stage.server.output


def belongings(api):
    api.send("DELETE", f"{V1}/history?thread=t")
    asked = api.post(f"{V1}/messages", {"text": "Hi", "thread": "t"}).json
    ids = {"run": asked["run"], "session": asked["session"]}
    ids["thread"] = api.post("/threads").json["id"]
    ids["message"] = api.post(f"/threads/{ids['thread']}/messages", SAID).json["id"]
    ids["conversation"] = api.post("/conversations").json["id"]
    request = {"model": "default", "input": "Hi", "conversation": ids["conversation"]}
    response = api.post("/responses", request).json
    ids |= {"response": response["id"], "item": response["output"][0]["id"]}
    ids["file"] = api.post("/files", FORM, headers={"Content-Type": FORM_TYPE}).json["id"]
    return ids | {"store": api.post("/vector_stores").json["id"]}


def send(api, ids, method, path, fields, headers):
    path, body = (re.sub(r"<(\w+)>", lambda at: ids[at[1]], t) for t in (path, json.dumps(fields)))
    if "Mcp-Session-Id" in headers:  # Within a session no request's id may come twice.
        headers = headers | {"Mcp-Session-Id": new_id("session")}
    if method == "POST":
        return api.post(path, body.encode(), headers={"Content-Type": "application/json"} | headers)
    query = json.loads(body) if isinstance(fields, dict) else {}
    return api.get(f"{path}?{urlencode(query, errors='surrogatepass')}", headers=headers)


def faults(api, face, most=None):
    """`most` is how many odd requests to draw for each route. By default it gets them all."""
    for method, path, fields, headers in FACES[face]:
        changes = list(product(places(fields), ODD))
        random.Random(path).shuffle(changes)
        for start in range(0, len(changes[:most]), BATCH):
            ids = belongings(api)
            for place, odd in changes[:most][start : start + BATCH]:
                reply = send(api, ids, method, path, replaced(fields, place, odd), headers)
                if reply.status >= 500 or CRASH.search(reply.body):
                    yield f"{path} with {place} as {odd!a:.40}: {reply.status} {reply.body[-250:]}"
            # The threads that took those still take the valid request.
            reply = send(api, ids, method, path, fields, headers)
            if reply.status != 200 or re.search(rb'"error":[{"]|"isError":true', reply.body):
                yield f"{path} fails after change {start}: {reply.status} {reply.body[-250:]}"


if __name__ == "__main__":
    with target() as api:
        found = 0
        for face in sys.argv[1:] or FACES:
            for fault in faults(api, face):
                found += 1
                print(fault, flush=True)
    sys.exit(found > 0)
