"""OpenAI's two wires beside the native one, in turns: `python -m tests.bench.openai_cpu`."""

import asyncio
import statistics

from tests.bench.load import WIRES, Wire
from tests.bench.run_cpu import one_round
from tests.bench.target import running_server

ROUNDS, BAR = 3, 1.5


def responses(**options):
    return Wire(
        "/v1/responses",
        lambda text: {"model": "default", "input": text, "stream": True, **options},
        b"event: response.output_text.delta",
        b"event: response.completed",
    )


def chat_body(text):
    return {"model": "default", "messages": [{"role": "user", "content": text}], "stream": True}


COMPARED = {
    "native": WIRES["native"],
    "chat": Wire("/v1/chat/completions", chat_body, b'"delta":{"content"', b'_reason":"stop"'),
    "responses": responses(),
    "responses, background": responses(background=True),
    "responses, not stored": responses(store=False),
}

if __name__ == "__main__":
    with running_server() as target:
        _warm_up, *rounds = (
            {name: asyncio.run(one_round(target, wire))[0] for name, wire in COMPARED.items()}
            for _ in range(ROUNDS + 1)
        )
    for name in COMPARED:
        cost = statistics.median(each[name] for each in rounds)
        ratio = statistics.median(each[name] / each["native"] for each in rounds)
        print(f"{name}: {cost:.2f} ms of CPU a run, {ratio:.2f}x native (bar {BAR})")
