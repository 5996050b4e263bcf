"""A2A's objects, before any version has spelt them.

A part is a dict with one of `text`, `data`, `url` and `raw` (base64), and perhaps `filename`,
`media_type` and `metadata`. A state is a word such as `input-required`.
"""

from typing import NamedTuple

from llamphouse.wire.strict_json import Json

ENDED = frozenset({"completed", "failed", "canceled", "rejected"})
PAUSED = frozenset({"input-required", "auth-required"})
STATES = ENDED | PAUSED | {"submitted", "working"}


class Said(NamedTuple):
    """A message."""

    id: str
    role: str  # user or agent
    parts: list[Json]
    context: str | None = None
    task: str | None = None
    metadata: Json | None = None


class Status(NamedTuple):
    state: str
    at: float
    message: Said | None = None


class Artifact(NamedTuple):
    """A whole artifact, or in a stream a piece of one."""

    id: str
    name: str | None
    parts: list[Json]
    append: bool = False
    last: bool = False


class Task(NamedTuple):
    id: str
    context: str
    status: Status
    artifacts: list[Artifact] | None
    history: list[Said] | None
    metadata: Json | None = None


class Hook(NamedTuple):
    """Where to send a task's push notifications."""

    id: str
    url: str
    token: str | None
    scheme: str | None
    credentials: str | None


def text_of(parts: list[Json]) -> str:
    return "".join(part.get("text", "") for part in parts)
