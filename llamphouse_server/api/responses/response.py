"""A part of a run as a response."""

import time
from collections.abc import Iterable
from typing import Any

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.openai import asking
from llamphouse_server.api.openai.errors import fault_of
from llamphouse_server.api.openai.retelling import News, Retelling
from llamphouse_server.api.responses import items
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.events import Event, message_id, spoken
from llamphouse_server.domain.runs import SEQ_BLOCK, Run
from llamphouse_server.engine.threads import pauses
from llamphouse_server.engine.threads.imported import handed_calls
from llamphouse_server.engine.threads.pauses import Part
from llamphouse_server.store.interface import dump

UNSET: Json = {
    **dict.fromkeys(("completed_at", "error", "incomplete_details", "usage", "instructions")),
    **dict.fromkeys(("previous_response_id", "max_output_tokens", "max_tool_calls", "reasoning")),
    **dict.fromkeys(("safety_identifier", "prompt_cache_key")),
    "tools": [],
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "truncation": "auto",
    "temperature": 1,
    "top_p": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "store": True,
    "background": False,
    "service_tier": "default",
    "top_logprobs": 0,
    "text": {"format": {"type": "text"}},
    "metadata": {},
}
INCOMPLETE = dict.fromkeys(asking.CUT_SHORT, "max_output_tokens") | {"refusal": "content_filter"}
ERROR_CODES = {429: "rate_limit_exceeded", 400: "invalid_prompt"}


def response_id(run: Run, block: int) -> str:
    return f"resp_{run.id.removeprefix('run_')}{f'_{block}' if block else ''}"


class Response:
    """Feed it the part's events until it has `ended`."""

    def __init__(self, part: Part) -> None:
        run = self._run = part.run
        self.ended, self._block = False, part.block
        self.fault: Fault | None = None
        self.body: Json = {
            "id": response_id(run, part.block),
            "object": "response",
            "created_at": int(run.created_at),
            "status": "queued" if run.status == "queued" else "in_progress",
            "model": run.agent,
            "output": [],
            **UNSET,
            **run.request.get("extra", {}).get("response", {}),
        }
        if part.previous is not None:
            self.body["previous_response_id"] = response_id(run, part.previous)
        self._structured, self._replied = "output" in run.request, pauses.replied(run)
        self._retelling = Retelling()
        self._approvals: list[Json] = []
        self._count = 0  # Of the items that have been added, void ones included.
        self._open = ""  # The id of the message that is being told.
        self._began = ""  # The id of the agent's latest message.
        self._writing, self._ended_at = False, run.ended_at
        self._warning = ""  # About the message that is being told.

    def take(self, run: Run, events: Iterable[Event]) -> None:
        """`run` is as it stands with these events."""
        self._ended_at = run.ended_at
        for event in events:
            seq, kind, data = event
            if seq // SEQ_BLOCK > self._block:
                if self._approvals or self._block in self._replied:
                    return self._pause()
                self._block = seq // SEQ_BLOCK
            if kind == "done":
                return self._end(data)
            if kind != "child":
                self._hear(self._run.id, seq, kind, data)
            else:
                for each in spoken(self._run.id, [event]):
                    self._hear(*each)
        return None

    def _emit(self, kind: str, **data: Any) -> None:
        """Only a stream has anyone to tell before the end."""

    def _delta(self, text: str) -> None:
        """As `_emit`."""

    def _hear(self, run: str, seq: int, kind: str, data: Any) -> None:
        if kind in ("delta", "assistant"):
            if not self._writing:
                self._began = message_id(run, seq)
                self._approvals.clear()  # They were decided before the run had to wait.
            self._writing = kind == "delta"
            if self._structured:  # An answer that does not fit is asked for again.
                return
            if self._writing:
                self._tell(self._retelling.delta(data))
            else:
                self._say(data, "completed")
        elif kind == "approval":
            self._approvals.append(data)
        elif kind == "tool_result" and self._is_search(run, data["call"]["name"]):
            self._searched(items.search_item(data))
        elif kind == "warning":
            self._warning = data
        elif kind == "reset":
            self._writing = False
            self._retelling.reset()

    def _is_search(self, run: str, name: str) -> bool:
        offered = (tool["type"] for tool in self.body["tools"])
        return run == self._run.id and name == "file_search" and name in offered

    def _searched(self, item: Json) -> None:
        place = {"item_id": item["id"], "output_index": self._count}
        self._add(item | {"status": "in_progress", "results": None})
        for stage in ("in_progress", "searching", "completed"):
            self._emit(f"file_search_call.{stage}", **place)
        self._complete(item)

    def _tell(self, news: News) -> None:
        text, void = news
        if void:
            self._void()
        if text:
            if not self._open:
                self._open = self._began or message_id(self._run.id, 0)
                self._add(items.message_item(self._open, [], "in_progress"))
                self._emit("content_part.added", **self._place(), part=items.output_text(""))
            self._delta(text)

    def _void(self) -> None:
        self._close("", "incomplete")

    def _say(self, text: str, status: str) -> None:
        self._tell(self._retelling.close(text))
        if self._open:
            self.body["output"].append(self._close(text, status))

    def _close(self, text: str, status: str) -> Json:
        place, part = self._place(), items.output_text(text, self._warning)
        self._warning = ""
        item, self._open = items.message_item(self._open, [part], status), ""
        for at, cited in enumerate(part["annotations"]):
            self._emit(
                "output_text.annotation.added", **place, annotation_index=at, annotation=cited
            )
        self._emit("output_text.done", **place, text=text, logprobs=[])
        self._emit("content_part.done", **place, part=part)
        self._emit("output_item.done", output_index=self._count - 1, item=item)
        return item

    def _place(self) -> Json:
        return {"item_id": self._open, "output_index": self._count - 1, "content_index": 0}

    def _add(self, item: Json) -> None:
        self._emit("output_item.added", output_index=self._count, item=item)
        self._count += 1

    def _complete(self, item: Json) -> None:
        self._emit("output_item.done", output_index=self._count - 1, item=item)
        self.body["output"].append(item)

    def _pause(self) -> None:
        """The usage is left to the run's last part, which has all of it."""
        for asked in self._approvals:
            item = {"id": asked["id"], "type": "mcp_approval_request", "name": asked["tool"]}
            item |= {"server_label": asked["agent"], "arguments": dump(asked["args"])}
            self._add(item)
            self._complete(item)
        self._finish("completed")

    def _end(self, result: Json) -> None:
        stopped, retelling = result["stopped"], self._retelling
        if stopped in ("approval", "question"):
            self._approvals = self._approvals or result.get("approvals", [])
            return self._pause()
        status = "incomplete" if stopped in INCOMPLETE else "completed"
        if "error" in result or stopped == "cancelled":
            status = "cancelled" if stopped == "cancelled" else "failed"
            self._say(retelling.sent, "incomplete")
        elif self._structured:
            self._say(asking.structured_text(result), status)
        else:
            self._say("" if retelling.is_behind else retelling.sent, "incomplete")
        if status == "completed":
            self._hand_back(result)
            self.body["completed_at"] = int(self._ended_at or time.time())
        elif status == "incomplete":
            self.body["incomplete_details"] = {"reason": INCOMPLETE[stopped]}
        elif status == "failed":
            fault = self.fault = fault_of(result)
            code = ERROR_CODES.get(fault.status, "server_error")
            self.body["error"] = {"code": code, "message": str(fault)}
        self.body["usage"] = usage_object(**result["usage"])
        return self._finish(status)

    def _hand_back(self, result: Json) -> None:
        for call in handed_calls(self._run.id, result.get("calls", ())):
            item = items.call_item(call)
            place = {"item_id": item["id"], "output_index": self._count}
            self._add(item | {"status": "in_progress", "arguments": ""})
            self._emit("function_call_arguments.delta", **place, delta=call.arguments)
            self._emit(
                "function_call_arguments.done", **place, name=call.name, arguments=call.arguments
            )
            self._complete(item)

    def _finish(self, status: str) -> None:
        self.ended, self.body["status"] = True, status


def usage_object(input: int, output: int, cached: int) -> Json:
    return {
        "input_tokens": input,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": input + output,
    }
