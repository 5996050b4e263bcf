"""A run's feed as steps and messages. Streams and listings both read it here, and so agree."""

import time
from collections.abc import Sequence
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.assistants import objects
from llamphouse_server.api.assistants.run_object import function_call
from llamphouse_server.domain.events import Event, message_id, spoken
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import Run

# An event's name less `thread.`, and its object. That of a `message.delta` is an id and a text.
Change = tuple[str, Any]

# Not an event of the protocol: text that was shown has been withdrawn, and more would follow it.
BROKEN = "broken"
WITHDRAWN = {"code": "server_error", "message": "the text was withdrawn, and is not in the thread"}
_UNSET = dict.fromkeys(
    ("completed_at", "cancelled_at", "failed_at", "expired_at", "last_error", "usage")
)


class Steps:
    def __init__(self, run: Run, kind: str, searches: bool) -> None:
        """`kind` is that of the run's agent, and `searches` whether it has `file_search`."""
        self.steps: dict[str, Json] = {}
        self.lost_text = False  # Text was shown that no complete message has followed.
        self._run, self._kind, self._searches = run, kind, searches
        # The run of a model that will be asked again if its message does not fit the format.
        self._on_trial: str | None = None
        self._changes: list[Change] = []
        self._message: Message | None = None  # The one being written. It has a text once said.
        self._pieces: list[str] = []
        self._told = 0  # How many of the pieces are in changes.
        self._open_calls: dict[str, str] = {}  # The step of each call that has no result yet.

    def take(self, events: Sequence[Event]) -> list[Change]:
        # Only the run's result tells that its last message was cut short.
        result = events[-1][2] if events and events[-1][1] == "done" else None
        for origin, seq, kind, data in spoken(self._run.id, events):
            if (not self._message or self._message.text) and kind in ("delta", "assistant"):
                self._begin(origin, seq, events, streamed=kind == "delta")
            if kind == "delta":
                self._pieces.append(data)
            elif kind == "assistant":
                self._say(data, result)
            elif kind == "warning" and self._message:
                self._message.extra = {"warning": data}
            elif kind == "reset":
                self._withdraw()
            elif kind == "tool_call":
                self._call(origin, seq, data)
            elif kind == "tool_result":
                self._answer(data["call"]["id"], data["output"])
            elif kind == "done":
                self._end(data)
        if not self._is_held():
            self._tell()
        changes, self._changes = self._changes, []
        return changes

    def reopen(self) -> None:
        """For a new reader, who must be shown a message before any more of its text."""
        if self._message:
            self._show_message(self._message)

    def _begin(self, origin: str, seq: int, events: Sequence[Event], *, streamed: bool) -> None:
        if origin != self._on_trial:
            self._stand(None)
        self._withdraw()
        if self.lost_text and streamed:
            self._changes.append((BROKEN, None))
        self.lost_text = False
        run, agent, by_model = self._run, self._run.agent, self._kind == "model"
        if origin != run.id:
            child = next(d for _, k, d in events if k == "child" and d["run"] == origin)
            agent, by_model = child["agent"], by_model or child["own"]
        self._on_trial = origin if by_model and "output" in run.request else None
        id = message_id(origin, seq)
        self._message = Message("assistant", id=id, run=run.id, agent=agent, created_at=time.time())
        self._new_step(_step_id(id), "message_creation", {"message_id": id})
        self._show_message(self._message)

    def _show_message(self, message: Message) -> None:
        self._show_step(_step_id(message.id))
        shown = objects.message(message, self._run.thread)
        shown |= {"status": "in_progress", "completed_at": None}
        self._changes += ("message.created", shown), ("message.in_progress", shown)

    def _is_held(self) -> bool:
        """Text that should be JSON, and begins otherwise, may yet prove to be fenced or wrong."""
        if not self._on_trial:
            return False
        return not objects.opens_as_json(next(filter(str.strip, self._pieces), ""))

    def _tell(self) -> None:
        if self._message and self._told < len(self._pieces):
            text = "".join(self._pieces[self._told :])
            self._changes.append(("message.delta", (self._message.id, text)))
            self._told = len(self._pieces)

    def _say(self, text: str, result: Json | None) -> None:
        if rest := text[sum(map(len, self._pieces)) :]:
            self._pieces.append(rest)
        if self._message:
            self._message.text = text
        if not self._on_trial:
            self._stand(result)

    def _stand(self, result: Json | None) -> None:
        if self._message and self._message.text:
            cut = result and objects.why_cut(result, self._message.text, unfinished=False)
            if result and self._is_held():
                self._message.text = objects.bare_text(result, self._message.text)
                self._pieces = [self._message.text]
            self._close_message(cut or None, "completed")

    def _withdraw(self) -> None:
        if self._message:
            if self._is_held():
                self._message.text, self._pieces = "", []
            self.lost_text = bool("".join(self._pieces).strip())
            self._close_message("run_failed", "failed", WITHDRAWN)

    def _close_message(self, cut: str | None, status: str, error: Json | None = None) -> None:
        self._tell()
        if message := self._message:
            message.text = message.text or "".join(self._pieces)
            shown = objects.message(message, self._run.thread, cut)
            self._changes.append((f"message.{shown['status']}", shown))
            self._close_step(_step_id(message.id), status, error)
        self._message, self._pieces, self._told = None, [], 0

    def _call(self, origin: str, seq: int, call: Json) -> None:
        self._stand(None)
        id = next(iter(self._open_calls.values()), None)
        if not id:
            id = _step_id(message_id(origin, seq))
            self._new_step(id, "tool_calls", [])
            self._show_step(id)
        self._open_calls[call["id"]] = id
        calls, new = (
            self._calls(id),
            function_call(call["id"], call["name"], call["args"], output=None),
        )
        if self._searches and call["name"] == "file_search":
            new = objects.search_call(call["id"])
        self._set_calls(id, [*calls, new])
        details = {"type": "tool_calls", "tool_calls": [{"index": len(calls), **new}]}
        delta = {"id": id, "object": "thread.run.step.delta", "delta": {"step_details": details}}
        self._changes.append(("run.step.delta", delta))

    def _answer(self, call_id: str, output: str) -> None:
        if id := self._open_calls.pop(call_id, None):
            calls = [_answered(c, output) if c["id"] == call_id else c for c in self._calls(id)]
            self._set_calls(id, calls)
            if not self._open_calls:
                self._close_step(id, "completed")

    def _end(self, result: Json) -> None:
        status = objects.status_at_rest(result)
        if status == "requires_action":
            return
        if result.get("error", {}).get("code") == "output":
            self._withdraw()
        self._stand(result)
        status = "cancelled" if status == "incomplete" else status
        error = None
        if status == "failed":
            error = {"code": "server_error", "message": result["error"]["message"]}
        if self._message:
            self.lost_text = True
            self._close_message(objects.why_cut(result, "", unfinished=True), status, error)
        for id in set(self._open_calls.values()):
            self._close_step(id, status, error)

    def _calls(self, id: str) -> list[Json]:
        calls: list[Json] = self.steps[id]["step_details"]["tool_calls"]
        return calls

    def _set_calls(self, id: str, calls: list[Json]) -> None:
        details = {"type": "tool_calls", "tool_calls": calls}
        self.steps[id] = self.steps[id] | {"step_details": details}

    def _new_step(self, id: str, kind: str, details: object) -> None:
        """The feed keeps no times, so a step is dated by its run."""
        run = self._run
        self.steps[id] = {
            "id": id,
            "object": "thread.run.step",
            "created_at": int(run.created_at),
            "run_id": run.id,
            "thread_id": run.thread,
            "assistant_id": run.agent,
            "type": kind,
            "status": "in_progress",
            "step_details": {"type": kind, kind: details},
            "metadata": {},
            **_UNSET,
        }

    def _show_step(self, id: str) -> None:
        step = self.steps[id]
        self._changes += ("run.step.created", step), ("run.step.in_progress", step)

    def _close_step(self, id: str, status: str, error: Json | None = None) -> None:
        at = int(self._run.ended_at or time.time())
        self.steps[id] = self.steps[id] | {
            "status": status,
            f"{status}_at": at,
            "last_error": error,
        }
        self._changes.append((f"run.step.{status}", self.steps[id]))


def _answered(call: Json, output: str) -> Json:
    if "function" not in call:
        return objects.search_call(call["id"], output)
    return call | {"function": call["function"] | {"output": output}}


def _step_id(message: str) -> str:
    return f"step_{message.removeprefix('msg_')}"
