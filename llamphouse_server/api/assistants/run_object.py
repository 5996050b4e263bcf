"""A run as this API shows it. The part that never changes is encoded once for all its runs."""

import time
from functools import lru_cache

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.api.assistants import assistants, objects
from llamphouse_server.api.assistants.asking import LIMITS
from llamphouse_server.api.openai import files
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.agents.setup import Setup, setup_of
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.threads import thread_runs
from llamphouse_server.store.interface import dump

APPROVAL, QUESTION = "llamphouse_approval", "llamphouse_question"

_UNASKED = {
    "response_format": "auto",
    "tool_choice": "auto",
    "truncation_strategy": {"type": "auto", "last_messages": None},
    "max_prompt_tokens": None,
    "max_completion_tokens": None,
}
_UNDER_WAY = dict.fromkeys(
    (
        *("required_action", "expires_at", "last_error", "incomplete_details", "usage"),
        *("completed_at", "cancelled_at", "failed_at"),
    )
)
_ENCODED_UNDER_WAY = encode(_UNDER_WAY)[1:]


class RunObject:
    __slots__ = ("_echoed", "_head", "_run", "kind", "searches")

    def __init__(self, engine: Engine, run: Run, setup: Setup) -> None:
        extra = run.request.get("extra", {})
        self._run, self._echoed = run, _UNASKED | extra.get("echoed", {})
        self.kind, self.searches = setup.terms.kind, any(map(files.is_search, setup.offered))
        model = next(iter(setup.terms.prompts))
        own = {
            "id": run.id,
            "object": "thread.run",
            "created_at": int(run.created_at),
            "thread_id": run.thread,
            "assistant_id": run.agent,
            "model": model or assistants.model_of(engine, engine.roster.agents.get(run.agent)),
            "metadata": objects.labels(extra),
            **self._echoed,
        }
        self._head = b"%b,%b" % (encode(own)[:-1], _terms(setup))

    @classmethod
    async def of(cls, engine: Engine, run: Run) -> "RunObject":
        return cls(engine, run, await setup_of(engine.database, run))

    def now(self) -> bytes:
        run = self._run
        if "stopped" in run.result:
            return self.at_rest(run.result, run.ended_at)[1]
        if run.status == "merged":  # Its message joined another run, which answers for both.
            return self.at_rest(run.result | {"stopped": "done"}, run.ended_at)[1]
        return self.under_way("queued" if run.status == "queued" else "in_progress")

    def under_way(self, status: str, state: bytes = _ENCODED_UNDER_WAY) -> bytes:
        started = b"null" if status == "queued" else b"%d" % self._run.created_at
        return b'%b,"status":"%b","started_at":%b,%b' % (
            self._head,
            status.encode(),
            started,
            state,
        )

    def at_rest(self, result: Json, ended_at: float | None) -> tuple[str, bytes]:
        """The status, and the object."""
        status, state, usage = objects.status_at_rest(result), _UNDER_WAY.copy(), result["usage"]
        if status == "requires_action":
            asked = thread_runs.asked(result)
            calls = [_required(result["stopped"], each) for each in asked]
            action = {"type": "submit_tool_outputs", "submit_tool_outputs": {"tool_calls": calls}}
            state["required_action"] = action
            state["expires_at"] = int(min(each["expires_at"] for each in asked))
            return status, self.under_way(status, encode(state)[1:])
        state["usage"] = {
            "prompt_tokens": usage["input"],
            "completion_tokens": usage["output"],
            "total_tokens": usage["input"] + usage["output"],
        }
        reason = self._limit_reached(result)
        if status == "incomplete" or (reason and status == "completed"):
            status, state["incomplete_details"] = "incomplete", {"reason": reason}
        elif status != "expired":
            state[f"{status}_at"] = int(ended_at or time.time())
        if status == "failed":
            too_long = result["error"]["code"] == "context_overflow"
            code = "invalid_prompt" if too_long else "server_error"
            state["last_error"] = {"code": code, "message": result["error"]["message"]}
        return status, self.under_way(status, encode(state)[1:])

    def _limit_reached(self, result: Json) -> str | None:
        if result["stopped"] == "length":
            return "max_completion_tokens"
        # A run that has more to do stops when nothing is left. One that is done may use it all.
        wanted = result["stopped"] == "budget"
        for name, counted in LIMITS.items():
            if self._echoed[name] and result["usage"][counted] + wanted > self._echoed[name]:
                return name
        return None


def function_call(id: str, name: str, args: Json, **more: str | None) -> Json:
    return {
        "id": id,
        "type": "function",
        "function": {"name": name, "arguments": dump(args), **more},
    }


def _required(stopped: str, asked: Json) -> Json:
    """The protocol can wait only for functions, so an approval or a question is shown as one."""
    if stopped == "approval":
        return function_call(asked["id"], APPROVAL, {key: asked[key] for key in ("tool", "args")})
    if stopped == "question":
        return function_call(asked["id"], QUESTION, {"text": asked["text"]})
    return function_call(asked["id"], asked["name"], asked["args"])


@lru_cache(maxsize=32)
def _terms(setup: Setup) -> bytes:
    settings = setup.terms.settings
    terms = {
        "instructions": next(iter(setup.terms.prompts.values())),
        "tools": objects.functions(setup.offered),
        "parallel_tool_calls": settings.get("parallel_tool_calls", True),
        "temperature": settings.get("temperature"),
        "top_p": settings.get("top_p"),
    }
    return encode(terms)[1:-1]
