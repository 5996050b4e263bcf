"""The benchmarks' model, which also calls tools and fails when the last message tells it to."""

import asyncio
import itertools
import json

from llamphouse.wire.http11 import LAST_CHUNK, Parser
from tests.bench.fake_model import ANSWER, HEAD, SILENCE, event

REFUSAL = b'{"error":{"message":"no"}}'
turns = itertools.count()


def error(status):
    head = b"HTTP/1.1 %d No\r\nretry-after: 0\r\ncontent-length: %d\r\n\r\n"
    return head % (status, len(REFUSAL)) + REFUSAL


class Model(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.parser, self.body = transport, Parser(), None

    def data_received(self, data):
        self.parser.feed(data)
        if self.body is None and not self.parser.request():
            return
        self.body = (self.body or b"") + self.parser.body()
        if self.parser.done:
            last, self.body = json.loads(self.body)["messages"][-1], None
            self.answer(str(last["content"]) if last["role"] == "user" else "")

    def answer(self, order):
        turn, write = next(turns), self.transport.write
        if order in ("stock", "refund"):
            call = {"index": 0, "id": f"c{turn}", "function": {"name": order, "arguments": "{}"}}
            write(HEAD + event({"tool_calls": [call]}, "tool_calls") + LAST_CHUNK)
        elif order == SILENCE:
            write(HEAD + event({"content": "Hm"}))
        elif order == "refuse":
            write(error(401))
        elif order == "stumble" and turn % 4 == 0:
            write(error(503))
        elif order == "stumble" and turn % 4 == 1:
            write(HEAD + event({"content": "Hm"}))
            self.transport.close()
        else:
            write(HEAD + ANSWER)


async def main():
    server = await asyncio.get_running_loop().create_server(Model, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
