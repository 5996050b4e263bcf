"""A reply in the Chat Completions format, streamed or whole."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any

from .replies import Call, Part, Raw, Say, raw, say
from .request import Message, Request, size_of

_CHARACTERS_PER_TOKEN = 4


def render(reply: object, request: Request) -> Raw:
    """The HTTP response that gives this reply to this request."""
    while callable(reply):
        reply = reply(request)
    if isinstance(reply, Raw):
        return reply
    items: Sequence[Any] = reply if isinstance(reply, list | tuple) else [reply]
    if not all(isinstance(item, str | Say | Call) for item in items):
        raise TypeError(f"{reply!r} is not a reply: use a str, say(), call(), fail() or raw().")
    if not request.is_chat:
        raise TypeError(f"Only raw() and fail() can answer a request to {request.path}.")
    completion = _Completion([say(it) if isinstance(it, str) else it for it in items], request)
    if request.body.get("stream"):
        return raw(*completion.streamed(), then=completion.then)
    return raw(*completion.whole(), content_type="application/json", then=completion.then)


class _Completion:
    """One assistant message: its text, then its calls."""

    def __init__(self, items: list[Say | Call], request: Request) -> None:
        self.request = request
        self.says = [item for item in items if isinstance(item, Say)]
        self.calls = [_tool_call(item) for item in items if isinstance(item, Call)]
        self.then = next((said.then for said in self.says if said.then), None)
        usual_finish = "tool_calls" if self.calls else "stop"
        self.finish = next((said.finish for said in self.says if said.finish), usual_finish)
        self.envelope = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": request.body.get("model", "scripted"),
        }

    def streamed(self) -> Iterator[Part]:
        yield self._delta({"role": "assistant", "content": ""})
        for step in self._timed_text():
            yield self._delta({"content": step}) if isinstance(step, str) else step
        for index, call in enumerate(self.calls):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            opening = {**call, "index": index, "function": {"name": name, "arguments": ""}}
            yield self._delta({"tool_calls": [opening]})
            middle = len(arguments) // 2
            for half in arguments[:middle], arguments[middle:]:
                yield self._delta(
                    {"tool_calls": [{"index": index, "function": {"arguments": half}}]}
                )
        if self.then:
            return
        yield self._delta({}, self.finish)
        if (self.request.body.get("stream_options") or {}).get("include_usage"):
            yield self._chunk(choices=[], usage=self._usage())
        yield b"data: [DONE]\n\n"

    def whole(self) -> Iterator[Part]:
        yield sum(step for step in self._timed_text() if not isinstance(step, str))
        choice = {"index": 0, "message": self._message(), "finish_reason": self.finish}
        fields = {"object": "chat.completion", "choices": [choice], "usage": self._usage()}
        body = json.dumps(self.envelope | fields).encode()
        yield body[: len(body) // 2] if self.then else body

    def _timed_text(self) -> Iterator[str | float]:
        for said in self.says:
            yield said.delay
            for index, piece in enumerate(said.pieces):
                if index:
                    yield said.pace
                yield piece

    def _message(self) -> Message:
        text = "".join(piece for said in self.says for piece in said.pieces)
        if self.calls:
            return {"role": "assistant", "content": text or None, "tool_calls": self.calls}
        return {"role": "assistant", "content": text}

    def _usage(self) -> dict[str, int]:
        sizes = self.request.size, size_of(self._message())
        read, written = (size // _CHARACTERS_PER_TOKEN + 1 for size in sizes)
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}

    def _delta(self, delta: Message, finish: str | None = None) -> dict[str, Any]:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def _chunk(self, **fields: Any) -> dict[str, Any]:
        return {**self.envelope, "object": "chat.completion.chunk", **fields}


def _tool_call(call: Call) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}
