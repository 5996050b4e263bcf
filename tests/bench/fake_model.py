"""A model that costs next to nothing. To the message `silence` it sends headers, and no more."""

import asyncio
import json

from llamphouse import system
from llamphouse.wire.http11 import LAST_CHUNK, Parser, encode_chunk

TOKENS = 20
SILENCE = "silence"
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


def event(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return encode_chunk(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())


ANSWER = event({"content": "word "}) * TOKENS + event({}, "stop")
ANSWER += encode_chunk(b"data: [DONE]\n\n") + LAST_CHUNK


class Model(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.parser, self.body = transport, Parser(), None

    def data_received(self, data):
        self.parser.feed(data)
        if self.body is None and not self.parser.request():
            return
        self.body = (self.body or b"") + self.parser.body()
        if self.parser.done:
            self.transport.write(HEAD if SILENCE.encode() in self.body else HEAD + ANSWER)
            self.body = None


async def main():
    system.allow_many_files()
    server = await asyncio.get_running_loop().create_server(Model, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
