"""What the clients take and return. At run time each of these is a plain dict."""

import os
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict, is_typeddict

Path = str | os.PathLike[str]


class Local(TypedDict, total=False):
    workspace: Path
    app: Path
    home: Path
    model: str
    env: Mapping[str, str]
    command: Sequence[Path]
    lampson_tools: bool
    tools: Path
    approve_tools: bool


class Person(TypedDict, total=False):
    id: str
    name: str
    kind: Literal["human", "agent", "system"]


class Image(TypedDict):
    media_type: str
    data: str | bytes  # Base64 text, or the file's bytes.


class Usage(TypedDict):
    input: int
    output: int
    cached: int


class _Wait(TypedDict):
    id: str
    agent: str
    thread: str | None
    run: str
    person: str | None
    expires_at: float
    child: NotRequired[str]  # The agent that asks, if it is not the one that was asked.


class Approval(_Wait):
    tool: str
    args: dict[str, Any]
    needs_operator: NotRequired[bool]


class Question(_Wait):
    text: str


class ToolCall(TypedDict):
    id: str
    name: str
    args: dict[str, Any]


class Failure(TypedDict):
    message: str
    code: str
    status: int


class Result(TypedDict):
    agent: str
    thread: str | None
    session: str
    run: str
    text: str
    steps: int
    usage: Usage
    # done, length, refusal, max_steps, budget, approval, question, requires_action, cancelled,
    # or "error: <why>".
    stopped: str
    output: NotRequired[Any]
    approvals: NotRequired[list[Approval]]
    questions: NotRequired[list[Question]]
    calls: NotRequired[list[ToolCall]]  # Those that it ended with, or waits for the results of.
    answered_by: NotRequired[str]  # After a handover.
    error: NotRequired[Failure]


class Job(TypedDict):
    job: str
    status: Literal["queued", "running", "approval", "done", "error", "cancelled"]
    result: NotRequired[Result | None]
    delivered: NotRequired[bool]
    delivery: NotRequired[Literal["pending", "delivered", "given_up", "key_removed"]]


class AgentInfo(TypedDict):
    id: str
    description: str


class ToolResult(TypedDict):
    call: ToolCall
    output: str
    failed: bool


class Message(TypedDict):
    id: str
    role: Literal["user", "assistant", "tool"]
    text: str
    run: str | None
    person: str | None
    created_at: float
    images: NotRequired[list[Image]]
    tool_calls: NotRequired[list[ToolCall]]
    call_id: NotRequired[str]
    tool: NotRequired[str]
    failed: NotRequired[bool]
    agent: NotRequired[str]
    withheld: NotRequired[bool]


class Erased(TypedDict):
    threads: int
    runs: int
    messages: int


class Thread(TypedDict):
    agent: str
    thread: str | None
    session: str
    person: str | None
    created_at: float
    updated_at: float


class Hit(TypedDict):
    """A message that a search found, and its thread."""

    agent: str
    thread: str | None
    session: str
    id: str
    role: Literal["user", "assistant"]
    text: str
    excerpt: str
    run: str | None
    person: str | None
    created_at: float


class Receipt(TypedDict):
    run: str
    agent: str
    model: str | None
    config: dict[str, Any]
    prompt: str
    tools: list[dict[str, Any]]
    settings: dict[str, Any]
    steps: list[dict[str, Any]]


class Session(TypedDict):
    agent: str
    thread: str | None
    session: str


class _Event(TypedDict):
    agent: str
    thread: str | None
    run: str
    seq: int
    # On a child run's events: its agent, its id, and whether its text is the answer.
    child: NotRequired[str]
    child_run: NotRequired[str]
    handover: NotRequired[bool]


class SessionEvent(_Event):
    kind: Literal["session"]
    data: Session


class TextEvent(_Event):
    kind: Literal["delta", "assistant", "reset", "warning", "error"]
    data: str


class ToolCallEvent(_Event):
    kind: Literal["tool_call"]
    data: ToolCall


class ToolResultEvent(_Event):
    kind: Literal["tool_result"]
    data: ToolResult


class ApprovalEvent(_Event):
    kind: Literal["approval"]
    data: Approval


class Custom(TypedDict):
    name: str
    data: Any


class CustomEvent(_Event):
    kind: Literal["custom"]
    data: Custom


class Artifact(TypedDict):
    id: str | None
    name: str | None
    parts: list[dict[str, Any]]
    last: bool


class ArtifactEvent(_Event):
    kind: Literal["artifact"]
    data: Artifact


class DoneEvent(_Event):
    kind: Literal["done"]
    data: Result


Event = (
    SessionEvent
    | TextEvent
    | ToolCallEvent
    | ToolResultEvent
    | ApprovalEvent
    | CustomEvent
    | ArtifactEvent
    | DoneEvent
)

# True approves, and a dict approves with those arguments. A string denies with that reason, and
# anything else denies.
Verdict = bool | dict[str, Any] | str | None
OnApproval = Callable[[Approval], Verdict | Awaitable[Verdict]]


class FollowOptions(TypedDict, total=False):
    output: Any
    on_approval: OnApproval | None
    timeout: float | None


class AskOptions(FollowOptions, total=False):
    agent: str | None
    thread: str | None
    session: str | None
    from_: Person | str | None
    meta: Mapping[str, Any] | None
    images: Sequence[Image | Path | bytes] | None
    config: Mapping[str, Any] | None
    idempotency_key: str | None
    on_busy: Literal["queue", "steer", "interrupt", "reject"] | None


if sys.version_info < (3, 12):
    # There Pydantic refuses `typing.TypedDict`, so no FastAPI route could return one of these.
    for _shape in filter(is_typeddict, list(globals().values())):
        _shape.__get_pydantic_core_schema__ = lambda _, schema_of: schema_of(dict[str, Any])
