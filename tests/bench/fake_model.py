"""A model that costs next to nothing. The user's last message is its order:

| `words COUNT [PAUSE]`              | That many tokens, PAUSE seconds apart                   |
| `call TOOL [AT_ONCE STEPS SIZE]`   | Calls, then the number of results and how they end      |
| `count ...`                        | How many messages, tools and characters it was sent     |
| `say TEXT`                         | The text                                                |
| `silence`, `hang`                  | Headers, or one token, and no more                      |
| `refuse`, `stumble`                | A 401; or in turns a 503, a broken stream and an answer |
| Anything else                      | `TOKENS` tokens                                         |
"""

import asyncio
import itertools
import json
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

from llamphouse import system
from llamphouse.wire.http11 import LAST_CHUNK, Parser, encode_chunk
from tests.stage import ROOT

TOKENS = 20
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
REFUSAL = b'{"error":{"message":"no"}}'
numbers = itertools.count()


def event(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return encode_chunk(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())


WORD, DONE = event({"content": "word "}), encode_chunk(b"data: [DONE]\n\n") + LAST_CHUNK
END = event({}, "stop") + DONE


def error(status):
    head = b"HTTP/1.1 %d No\r\nretry-after: 0\r\ncontent-length: %d\r\n\r\n"
    return head % (status, len(REFUSAL)) + REFUSAL


def saying(text):
    return HEAD + event({"content": text}) + END


def calling(results, tool, at_once=1, steps=1, size=0):
    if len(results) >= int(at_once) * int(steps):
        return saying(f"{len(results)} {' '.join({result[-2:] for result in results})}")
    calls = []
    for index in range(int(at_once)):
        arguments = json.dumps({"item": next(numbers), "size": int(size)})
        function = {"name": tool, "arguments": arguments}
        calls.append({"index": index, "id": f"c{next(numbers)}", "function": function})
    return HEAD + event({"tool_calls": calls}, "tool_calls") + DONE


class Model(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.parser, self.body = transport, Parser(), None

    def data_received(self, data):
        self.parser.feed(data)
        if self.body is None:
            if not self.parser.request():
                return
            self.body = bytearray()
        self.body += self.parser.body()
        if self.parser.done:
            request, self.body = json.loads(self.body), None
            self.obey(request["messages"], request.get("tools", ()))

    def obey(self, messages, tools):
        asked = next(at for at in reversed(range(len(messages))) if messages[at]["role"] == "user")
        order, write = str(messages[asked]["content"]), self.transport.write
        match order.split(" ", 4):
            case ["words", count]:
                write(HEAD + WORD * int(count) + END)
            case ["words", count, pause]:
                write(HEAD)
                self.pace(int(count), float(pause))
            case ["call", *terms]:
                results = [each["content"] for each in messages[asked:] if each["role"] == "tool"]
                write(calling(results, *terms))
            case ["count", *_]:
                spoken = sum(each["role"] != "system" for each in messages)
                write(saying(f"{spoken} {len(tools)} {len(order)}"))
            case ["say", *words]:
                write(saying(" ".join(words)))
            case ["silence"]:
                write(HEAD)
            case ["hang"]:
                write(HEAD + WORD)
            case ["refuse"]:
                write(error(401))
            case ["stumble"] if (luck := next(numbers) % 4) < 2:
                write(HEAD + event({"content": "Hm"}) if luck else error(503))
                if luck:
                    self.transport.close()
            case _:
                write(HEAD + WORD * TOKENS + END)

    def pace(self, left, pause):
        self.transport.write(WORD if left else END)
        if left:
            asyncio.get_running_loop().call_later(pause, self.pace, left - 1, pause)


@contextmanager
def running():
    """In a process of its own. What this gives stands in for a `ScriptedModel` on a `Stage`."""
    argv = [sys.executable, "-m", "tests.bench.fake_model"]
    with subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE) as model:
        try:
            url = f"http://127.0.0.1:{int(model.stdout.readline())}/v1"
            env = {"OPENAI_API_KEY": "bench", "LLAMPHOUSE_MODEL": "openai:bench"}
            yield SimpleNamespace(env=env | {"OPENAI_BASE_URL": url})
        finally:
            model.kill()


async def main():
    system.allow_many_files()
    server = await asyncio.get_running_loop().create_server(Model, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
