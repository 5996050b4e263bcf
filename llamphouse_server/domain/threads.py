"""A thread: an ordered log of messages, with at most one run at work on it."""

from dataclasses import dataclass

from llamphouse.wire.strict_json import Json


@dataclass(slots=True, eq=False, repr=False)
class Thread:
    owner: str
    id: str
    # With the owner, these two are the SDK's name for the thread. One that was made with no run
    # has no agent until its first.
    agent: str
    name: str | None
    person: str | None
    created_at: float
    updated_at: float
    turns: int = 0  # The number of its last run.
    tail: int = 0  # The position of its last message.
    floor: int = 0  # A summary has replaced the messages up to here, for the model.
    version: int = 0  # Rises with any change other than an append.
    # A child run's own thread is not listed, and is deleted with the one that it came from.
    parent: str | None = None
    extra: Json | None = None  # What a protocol keeps with it, such as `metadata`.
