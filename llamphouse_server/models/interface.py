"""What the engine asks of a model, whichever provider serves it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.messages import Call, Message, Usage
from llamphouse_server.domain.tools import ToolSpec

Finish = Literal["stop", "length", "refusal"]


class Prompt(NamedTuple):
    system: str
    # A valid history: user, assistant and tool roles, each call followed by its one result.
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    # When false the model must answer in words, though its history may hold calls.
    may_call: bool = True
    # The JSON Schema of the answer, for providers that can hold a model to it.
    output: Json | None = None
    # The agent's `temperature`, `top_p`, `max_tokens` and `reasoning`, where it sets them. Also
    # `tool_choice` ("auto", "none", "required" or {"name": ...}) and `parallel_tool_calls`.
    settings: Json | None = None


class Reply(NamedTuple):
    text: str
    # As the model wrote them: an id may be empty or repeated, a name unknown, arguments broken.
    calls: tuple[Call, ...]
    finish: Finish
    usage: Usage
    echo: Json | None = None


class Listener(Protocol):
    """Sees a reply's text while it is being written."""

    def delta(self, *texts: str) -> None: ...

    def reset(self) -> None:
        """The text so far belongs to an attempt that failed."""

    def warn(self, text: str) -> None: ...


class SilentListener:
    """For a reply that is no part of any answer, such as a summary or a title."""

    def delta(self, *texts: str) -> None: ...

    def reset(self) -> None: ...

    def warn(self, text: str) -> None: ...


class ModelFault(Fault):
    """`kind` says what may help.

    passing: the same request, later. overflow: a shorter history.
    rejected: other content. fatal: nothing that the engine can do.
    """

    status, code = 502, "model"
    answered: int | None = None  # The status that the provider gave a passing error.

    def __init__(
        self,
        message: str,
        kind: Literal["passing", "overflow", "rejected", "fatal"],
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message, code="context_overflow" if kind == "overflow" else None)
        self.kind, self.retry_after = kind, retry_after
