"""Plain HTTP against a server, with no SDK in between."""

import http.client
import json
from contextlib import closing, contextmanager
from typing import NamedTuple

from llamphouse.testing import call

V1 = "/w/default/v1"
REFUND = {"name": "refund", "approval": "always"}
STOCK = {"name": "stock"}


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def events(self):
        return list(events_in(self.body.splitlines()))


def events_in(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


def until(kind, events):
    return next(event for event in events if event["kind"] == kind)


class Api:
    def __init__(self, port, key=None, prefix=V1):
        self.port, self.prefix = port, prefix
        self.headers = {"Authorization": f"Bearer {key['key']}"} if key else {}

    @contextmanager
    def open(self, method, path, body=None, headers=None):
        """The response, still unread. Leaving the block drops the connection."""
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=15)) as connection:
            connection.request(method, self.prefix + path, content, self.headers | (headers or {}))
            with connection.getresponse() as response:
                yield response

    def send(self, *request, **options):
        with self.open(*request, **options) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)


def obey(request):
    """A model that calls the tool which the user names, and otherwise repeats what it was told."""
    return call(request.text) if request.text in request.tools else f"Got: {request.text}"


def parked(api, **fields):
    """The result of a run that waits for approval."""
    body = {"text": "refund", "tools": [REFUND], **fields}
    return api.post("/messages/stream", body).events[-1]["data"]
