"""What a caller asks of the engine, whichever protocol it came by."""

from typing import Literal, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.tools import ToolSpec

OnBusy = Literal["queue", "steer", "interrupt", "reject"]


class Address(NamedTuple):
    """A thread: by its id, else by its agent and name, else a new one."""

    agent: str | None = None
    name: str | None = None
    session: str | None = None


class Overrides(NamedTuple):
    """How one run differs from its agent."""

    model: str | None = None
    instructions: str | None = None
    more_instructions: str | None = None
    settings: Json | None = None  # As an agent's; also `tool_choice` and `parallel_tool_calls`.
    tools: tuple[ToolSpec, ...] = ()  # In addition to its own.
    budget_tokens: int | None = None
    allowance: Json | None = None  # The most `input` and `output` tokens, each over the whole run.
    last_messages: int | None = None  # The model sees no more than these.
    as_model: bool = False  # The built-in loop in place of a Python agent's `run()`.


class Ask(NamedTuple):
    to: Address
    said: list[Message]
    ctx: Json  # `from`, `meta` and `channel`, for the app's tools.
    on_busy: OnBusy = "queue"
    output: Json | None = None
    timeout: float | None = None
    strict: bool = False  # Deny whatever needs approval.
    idempotency_key: str | None = None
    # An id of the caller's choosing makes the request safe to send again.
    run: str | None = None
    parent: str | None = None
    tools_url: str | None = None
    callback: str | None = None
    overrides: Overrides | None = None
    config: Json | None = None  # Values for a Python agent's parameters.
    # The client that asks checks the answer against its own output type.
    checks_output: bool = False
    # A call of the caller's own tool ends the run, and its result comes with a later one.
    hand_back: bool = False
    # What a protocol keeps with the run, and with its thread if that is new: `metadata` and such.
    extra: Json | None = None
    thread_extra: Json | None = None


class Decision(NamedTuple):
    approval: str
    approved: bool
    args: Json | None = None  # In place of the model's.
    reason: str | None = None
    # Makes the request safe to send again: a second decision with it is the same decision.
    token: str | None = None
    timeout: float | None = None


def read_ctx(sender: Fields, meta: Json | None, channel: str) -> Json:
    """Further keys of `from` are the app's own, and reach its tools too."""
    if type(sender.values.get("id")) is int:  # A database's key, as apps often have it.
        sender = sender.nested(sender.values | {"id": str(sender.values["id"])}, "")
    person = {
        "id": sender.name("id") if sender.get("id", str) else "",
        "name": sender.get("name", str) or "",
        "kind": sender.choice("kind", ("human", "agent", "system")) or "human",
    }
    return {"from": sender.values | person, "meta": meta or {}, "channel": channel}
