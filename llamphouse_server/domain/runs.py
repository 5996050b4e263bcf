"""A run, its private journal of steps, and its waits."""

from dataclasses import dataclass, field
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
    turn: int  # Its place in the thread's line; 0 for a child that runs within its parent's turn.
    agent: str
    parent: str | None
    setup: str  # The id of the resolved agent, prompt and tools.
    # What was asked besides the message, such as ctx, output, config, tools_url and callback.
    request: Json
    idempotency_key: str | None
    fingerprint: str | None
    created_at: float
    result: Json  # As `ask` returns it. It has `stopped` only while the run is at rest.

    status: Status = "queued"
    local: bool = False  # Its tools live in the app that started the worker.
    led: bool = False  # A child that runs only where, and while, its parent does.
    worker: str | None = None
    lease_until: float = 0.0
    fence: int = 0  # Rises whenever the run changes hands. Each write checks it.
    recoveries: int = 0
    deadline: float | None = None
    seq: int = 0  # Of the `done` event, while the run is at rest.
    ended_at: float | None = None
    key: RunKey = field(init=False)

    def __post_init__(self) -> None:
        self.key = self.owner, self.id

    @property
    def root(self) -> Json:
        """The `run`, `agent` and `thread` that the caller knows: its own, unless it is led."""
        return self.request.get("root") or {k: self.result[k] for k in ("run", "agent", "thread")}

    @property
    def chain(self) -> list[str]:
        """The agents that led to this run, and its own."""
        return list(dict.fromkeys([*self.request.get("chain", ()), self.agent]))

    @property
    def turn_of(self) -> str:
        """The run whose turn this one writes in."""
        return str(self.request.get("within", self.id))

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
    turn: int
    local: bool
    led: bool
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
    # model, summary, tool and child; or a Python agent's pass, step, message, stream and input.
    kind: str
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
    # For a person's yes or no, for the result of the caller's own tool, or for the user's words.
    kind: Literal["approval", "result", "input"]
    status: Literal["pending", "approved", "denied", "answered", "expired", "withdrawn"]
    question: Json  # As the caller sees it.
    answer: Json
    deadline: float
