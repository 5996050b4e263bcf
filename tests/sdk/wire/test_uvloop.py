"""uvicorn runs on uvloop wherever that is installed, and so then does the client."""

import uvloop

from llamphouse.testing import raw
from llamphouse.wire.client import HttpClient


def test_the_client_reaches_a_name_on_uvloop(model):
    async def post():
        client = HttpClient()
        url = model.url.replace("127.0.0.1", "localhost")
        async with await client.send("POST", url, {}, b"{}") as response:
            body = await response.body(100)
        client.close()
        return body

    model.script(raw(b"hello"))
    assert uvloop.run(post()) == b"hello"
