"""The shop whose store is kept from each release: its model, its tools and its callers."""

import json
import re
import zlib

import httpx

from llamphouse import tool
from llamphouse.testing import call, raw, say

PASSWORD = "only a sample"
WINDOW = 2500  # Of the model, in characters.
SYNONYMS = {"loaf": "bread"}


@tool
def stock(product: str) -> int:
    """Units in stock of a product."""
    return 3


@tool(approval=True)
def refund(order: str) -> str:
    """Pay back."""
    return f"refunded {order}"


def respond(request):
    """`use NAME {arguments}` calls a tool. It is also the embedding model and the app's hooks."""
    if request.path.endswith("/embeddings"):
        data = [{"index": n, "embedding": _meaning(t)} for n, t in enumerate(request.body["input"])]
        return raw(json.dumps({"data": data}).encode(), content_type="application/json")
    if not request.is_chat:
        return raw(b"")
    if request.system.startswith("You keep notes"):
        return "Notes on the long talk."
    if request.role == "tool":
        return say([f"Got {request.text[:120]}"])
    if asked := re.fullmatch(r"use (\w+) (.*)", request.text):
        return call(asked[1], asked[2])
    return say(["Heard ", request.text[:40]])


def _meaning(text):
    vector = [0.0] * 16
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % len(vector)] += 1
    return vector


def use(name, **arguments):
    return f"use {name} {json.dumps(arguments)}"


class Caller:
    """Plain HTTP, with the header that says who it is."""

    def __init__(self, url, login):
        # A cookie is for one host and port, and each server here has a port of its own.
        headers = {"Host": "localhost", "x-compass": "1", "A2A-Version": "1.0", **login}
        plain = {"trust_env": False, "verify": False}  # No proxy, and no certificates to load.
        self.http = httpx.Client(base_url=url, headers=headers, timeout=60, **plain)

    def __call__(self, route, /, **body):
        """The JSON of the answer, or the data of its events, or its text."""
        method, path = route.split()
        answer = self.http.request(method, path, json=body or None)
        assert answer.is_success, f"{route}: {answer.text}"
        kind = answer.headers["content-type"]
        if "event-stream" in kind:
            return list(map(json.loads, re.findall(r"^data: ?(\{.*)", answer.text, re.M)))
        return answer.json() if "json" in kind else answer.text
