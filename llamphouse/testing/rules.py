"""What real providers refuse in a Chat Completions request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from .request import Message, Request, calls_of, size_of, strict_json

_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def broken_rules(request: Request) -> list[str]:
    """One sentence for each thing that is wrong with the request."""
    if request.body is None:
        return ["the body is not strict JSON in UTF-8 (no NaN, no lone surrogate)"]
    if not request.messages:
        return ["the request has no messages"]
    try:
        return [*_tools(request.tools), *_history(request.messages)]
    except (AttributeError, KeyError, TypeError) as error:
        return [f"the messages or tools are not in the Chat Completions format: {error!r}"]


def _tools(names: list[str]) -> Iterator[str]:
    for name in names:
        yield from _name(name)
    for name in _repeated(names):
        yield f"the tool {name!r} is offered twice"


def _history(messages: list[Message]) -> Iterator[str]:
    for index, message in enumerate(messages):
        yield from (f"messages[{index}]: {problem}" for problem in _message(message))
    for id_ in _repeated(call.get("id") for message in messages for call in calls_of(message)):
        yield f"the call id {id_!r} is used by two calls"
    yield from _pairing(messages)


def _message(message: Message) -> Iterator[str]:
    role, content, calls = message["role"], message.get("content"), calls_of(message)
    if not (_is_content(content) or (role == "assistant" and content is None)):
        yield f"the {role} message's content is neither text nor a list of parts"
    elif role == "assistant" and not calls and not size_of(message):
        yield "an assistant message has neither text nor calls"
    for call in calls:
        yield from _call(call)


def _call(call: dict[str, Any]) -> Iterator[str]:
    if not call.get("id"):
        yield "a call id is empty"
    yield from _name(call["function"].get("name"))
    arguments = call["function"].get("arguments")
    try:
        strict_json(arguments)
    except (TypeError, ValueError):
        yield f"the arguments {arguments!r:.200} are not a string of valid JSON"


def _pairing(messages: list[Message]) -> Iterator[str]:
    """Each call has exactly one result, before any message of another role."""
    answered: dict[str | None, bool] = {}
    for message in [*messages, {"role": "the end"}]:
        if message["role"] != "tool":
            yield from (f"the call {id_!r} has no result" for id_ in answered if not answered[id_])
            answered = {call.get("id"): False for call in calls_of(message)}
        elif (id_ := message.get("tool_call_id")) not in answered:
            yield f"the result for {id_!r} answers no call of the assistant message before it"
        elif answered[id_]:
            yield f"the call {id_!r} is answered twice"
        else:
            answered[id_] = True


def _name(name: object) -> Iterator[str]:
    if not (isinstance(name, str) and _TOOL_NAME.fullmatch(name)):
        yield f"the tool name {name!r} does not match ^{_TOOL_NAME.pattern}$"


def _is_content(content: object) -> bool:
    if isinstance(content, list):
        return all(
            isinstance(part, dict) and "type" in part and isinstance(part.get("text", ""), str)
            for part in content
        )
    return isinstance(content, str)


def _repeated(values: Iterable[Any]) -> list[Any]:
    return [value for value, count in Counter(values).items() if count > 1]
