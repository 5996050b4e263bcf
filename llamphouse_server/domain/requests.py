"""What a caller asks of the engine, whichever protocol it came by."""

from typing import Literal, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.domain.messages import Message

OnBusy = Literal["queue", "steer", "interrupt", "reject"]


class Address(NamedTuple):
    """A thread: by its id, else by its agent and name, else a new one."""

    agent: str | None = None
    name: str | None = None
    session: str | None = None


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
