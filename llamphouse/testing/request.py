"""What the scripted model was asked."""

import json
import threading
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NoReturn

Message = dict[str, Any]


@dataclass
class Request:
    """One POST. `body` is None if it was not strict JSON; the properties read Chat Completions."""

    path: str
    headers: dict[str, str] = field(repr=False)
    body: Any
    hung_up: threading.Event = field(default_factory=threading.Event, repr=False, compare=False)

    @property
    def is_chat(self) -> bool:
        return self.path.partition("?")[0].endswith("/chat/completions")

    @property
    def messages(self) -> list[Message]:
        return self._listed("messages")

    @property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        return [tool.get("function", tool).get("name") for tool in self._listed("tools")]

    @property
    def system(self) -> str:
        """The text of the system and developer messages."""
        return "\n\n".join(_texts(self.messages, "system", "developer"))

    @property
    def text(self) -> str:
        """The text of the last message."""
        return _text(self.messages[-1]) if self.messages else ""

    @property
    def role(self) -> str:
        """The role of the last message."""
        return self.messages[-1]["role"] if self.messages else ""

    @property
    def prompt(self) -> str:
        """The text of the last user message."""
        return next(reversed(_texts(self.messages, "user")), "")

    @property
    def results(self) -> list[str]:
        """The texts of the tool results after the last assistant message."""
        latest = takewhile(lambda message: message["role"] != "assistant", reversed(self.messages))
        return _texts(list(latest)[::-1], "tool")

    @property
    def size(self) -> int:
        """The characters of text and of call arguments in the messages."""
        return sum(map(size_of, self.messages))

    def _listed(self, key: str) -> list[Any]:
        return (self.body.get(key) or []) if isinstance(self.body, dict) else []


def calls_of(message: Message) -> list[dict[str, Any]]:
    return message.get("tool_calls") or []


def size_of(message: Message) -> int:
    arguments = sum(len(call["function"]["arguments"]) for call in calls_of(message))
    return len(_text(message)) + arguments


def strict_json(text: str) -> Any:
    """Parse JSON, raising ValueError at what Python accepts and providers do not."""
    value = json.loads(text, parse_constant=_refuse_constant)
    json.dumps(value, ensure_ascii=False).encode()  # Fails on an escaped lone surrogate.
    return value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _texts(messages: list[Message], *roles: str) -> list[str]:
    return [_text(message) for message in messages if message["role"] in roles]


def _text(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)
