"""What a script is made of."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from .request import Request

Then: TypeAlias = Literal["drop", "hang", "end"] | None
Part: TypeAlias = dict[str, Any] | bytes | float


@dataclass(frozen=True)
class Say:
    pieces: tuple[str, ...]
    delay: float
    pace: float
    finish: str | None
    then: Then


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str


@dataclass(frozen=True)
class Raw:
    """An HTTP response: bytes to send and seconds to pause. Every reply becomes one."""

    parts: tuple[bytes | float, ...]
    status: int
    headers: Mapping[str, str]
    then: Then


Reply: TypeAlias = (
    str | Say | Call | Raw | Sequence[str | Say | Call] | Callable[[Request], "Reply"]
)


def say(
    text: str | Sequence[str],
    *,
    delay: float = 0,
    pace: float = 0,
    finish: str | None = None,
    then: Then = None,
) -> Say:
    """Text, streamed word by word or in the given pieces.

    `delay` is the seconds before the first piece and `pace` those between pieces. `finish` is the
    finish reason: by default "stop", or "tool_calls" beside a call. `then` breaks the reply off
    before that reason: "drop" cuts the connection, "hang" goes silent, "end" ends the body.
    """
    pieces = re.findall(r"\s*\S+|\s+", text) if isinstance(text, str) else text
    return Say(tuple(pieces), delay, pace, finish, _checked(then))


def call(name: str, arguments: Mapping[str, Any] | str | None = None, /, **kwargs: Any) -> Call:
    """A tool call, with a fresh id each time it is played. A str of arguments is sent as it is."""
    if not isinstance(arguments, str):
        return Call(name, json.dumps({**(arguments or {}), **kwargs}, ensure_ascii=False))
    if kwargs:
        raise TypeError("Give a call's arguments as a str or as keywords, not both.")
    return Call(name, arguments)


def fail(
    status: int,
    message: str = "The scripted model failed, as its script says.",
    *,
    code: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Raw:
    """An HTTP error in OpenAI's shape."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": code}
    body = json.dumps({"error": error}).encode()
    return raw(body, status=status, headers=headers, content_type="application/json")


def raw(
    *parts: Part,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    content_type: str = "text/event-stream",
    then: Then = None,
) -> Raw:
    """Exactly this response: a dict is a `data:` event, bytes go as they are, a number pauses."""
    named = {name.lower(): value for name, value in (headers or {}).items()}
    return Raw(
        tuple(map(_encoded, parts)), status, {"content-type": content_type, **named}, _checked(then)
    )


def _encoded(part: Part) -> bytes | float:
    if isinstance(part, dict):
        return f"data: {json.dumps(part)}\n\n".encode()
    if isinstance(part, bytes | int | float):
        return part
    raise TypeError(f"A part of raw() is a dict, bytes or a number of seconds, not {part!r}.")


def _checked(then: Then) -> Then:
    if then not in (None, "drop", "hang", "end"):
        raise ValueError(f'then is "drop", "hang", "end" or None, not {then!r}.')
    return then
