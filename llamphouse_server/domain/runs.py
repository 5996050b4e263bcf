"""A run, its private journal of steps, and its waits."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Usage

# queued ⇄ running → waiting → queued, and from any of these to a final status.
# A merged run's message joined another run, which answers for both.
Status = Literal["queued", "running", "waiting", "completed", "failed", "cancelled", "merged"]
FINAL = frozenset({"completed", "failed", "cancelled", "merged"})
AT_REST = FINAL | {"waiting"}

RunKey = tuple[str, str]  # Owner and id.

# Each attempt numbers its events in a block of its own. So it starts above anything that an
# earlier attempt showed and had no time to store.
SEQ_BLOCK = 10**9
SESSION_SEQ = 1


@dataclass(slots=True, eq=False, repr=False)
class Run:
    owner: str
    id: str
    thread: str
    turn: int
    agent: str
    parent: str | None
    setup: str  # The id of the resolved agent, prompt and tools.
    # What the caller sent besides the message: ctx, output, steer, tools_url, callback, key.
    request: Json
    idempotency_key: str | None
    fingerprint: str | None
    created_at: float
    result: Json  # As `ask` returns it. It has `stopped` only while the run is at rest.

    status: Status = "queued"
    local: bool = False  # Its tools live in the app that started the worker.
    worker: str | None = None
    lease_until: float = 0.0
    fence: int = 0  # Rises whenever the run changes hands. Each write checks it.
    recoveries: int = 0
    deadline: float | None = None
    seq: int = 0  # Of the `done` event, while the run is at rest.
    ended_at: float | None = None

    @property
    def key(self) -> RunKey:
        return self.owner, self.id

    @property
    def seq_base(self) -> int:
        """The present attempt's events are numbered from just above this."""
        return (self.fence - 1) * SEQ_BLOCK + SESSION_SEQ

    @property
    def person(self) -> str | None:
        return self.request["ctx"]["from"]["id"] or None

    @property
    def usage(self) -> Usage:
        return Usage(**self.result["usage"])


class Hold(NamedTuple):
    """The part of an unfinished run that says whose turn it is, and who works on it."""

    owner: str
    id: str
    thread: str
    status: Status
    local: bool
    worker: str | None
    lease_until: float
    fence: int
    deadline: float | None

    @property
    def key(self) -> RunKey:
        return self.owner, self.id


class Step(NamedTuple):
    """One thing that a run did, or is about to do."""

    key: str  # Unique in its run.
    number: int
    kind: Literal["model", "summary", "tool"]
    # A tool step is `started` before its tool runs, and `unknown` if no result ever came.
    status: Literal["waiting", "started", "done", "failed", "unknown"]
    data: Json
    started_at: float
    ended_at: float | None = None


class Wait(NamedTuple):
    """A step that waits for someone outside."""

    owner: str
    id: str
    run: str
    step: str
    kind: Literal["approval"]
    status: Literal["pending", "approved", "denied", "expired", "withdrawn"]
    question: Json  # As the caller sees it.
    answer: Json
    deadline: float
