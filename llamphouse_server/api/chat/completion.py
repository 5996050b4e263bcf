"""A run's feed as one chat completion, whole or in chunks."""

from collections.abc import Iterable

from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.api.openai import asking
from llamphouse_server.api.openai.errors import fault_of
from llamphouse_server.api.openai.retelling import News, Retelling, Withdrawn
from llamphouse_server.domain.errors import Conflict
from llamphouse_server.domain.events import Event, spoken
from llamphouse_server.domain.runs import Run
from llamphouse_server.engine.threads.imported import handed_calls

BETWEEN_MESSAGES = "\n\n"


class Completion:
    """A completion is one message, so all that the agent says in a run is joined."""

    def __init__(self, run: Run) -> None:
        self._run, self._retelling = run, Retelling()
        self._said: list[str] = []
        self.result: Json = {}  # The run's, once it is at rest.

    def take(self, events: Iterable[Event]) -> None:
        """Raises the fault of a run that ends with no answer."""
        retelling, structured = self._retelling, "output" in self._run.request
        for _, _, kind, data in spoken(self._run.id, events):
            if kind == "done":
                self._end(data)
            elif structured:  # An answer that does not fit is asked for again, so it is held back.
                continue
            elif kind == "delta":
                self._tell(retelling.delta(data))
            elif kind == "assistant":
                self._say(data)
            elif kind == "reset":
                retelling.reset()

    def whole(self) -> Json:
        calls, text = self._calls(), BETWEEN_MESSAGES.join(self._said)
        message = {"role": "assistant", "content": text or (None if calls else ""), "refusal": None}
        choice = {"index": 0, "message": message | ({"tool_calls": calls} if calls else {})}
        choice |= {"logprobs": None, "finish_reason": self._finish_reason()}
        return self._head("chat.completion") | {"choices": [choice], "usage": self._usage()}

    def _tell(self, news: News) -> None:
        """Only a stream has anyone to tell before the end."""

    def _say(self, text: str) -> None:
        self._tell(self._retelling.close(text))
        self._said += [text] * bool(text)

    def _end(self, result: Json) -> None:
        self.result = result
        if "error" in result:
            raise fault_of(result)
        if result["stopped"] == "cancelled":
            raise Conflict(f"the run '{self._run.id}' was cancelled", code="cancelled")
        if result["stopped"] == "approval":
            wanted = ", ".join(f"'{each['tool']}' ({each['id']})" for each in result["approvals"])
            raise Conflict(
                f"the agent needs approval to run {wanted}, and Chat Completions has no way to give"
                f" it; the run '{self._run.id}' waits for a decision through the native API or"
                " Responses",
                code="approval_required",
            )
        if "output" in self._run.request:
            self._say(asking.structured_text(result))
        else:
            self._say("" if self._retelling.is_behind else self._retelling.sent)

    def _head(self, object: str) -> Json:
        run = self._run
        id = f"chatcmpl-{run.id.removeprefix('run_')}"
        return {"id": id, "object": object, "created": int(run.created_at), "model": run.agent}

    def _calls(self) -> list[Json]:
        return [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in handed_calls(self._run.id, self.result.get("calls", ()))
        ]

    def _finish_reason(self) -> str:
        if self.result.get("calls"):
            return "tool_calls"
        if self.result["stopped"] in asking.CUT_SHORT:
            return "length"
        return "content_filter" if self.result["stopped"] == "refusal" else "stop"

    def _usage(self) -> Json:
        usage = self.result["usage"]
        return {
            "prompt_tokens": usage["input"],
            "completion_tokens": usage["output"],
            "total_tokens": usage["input"] + usage["output"],
            "prompt_tokens_details": {"cached_tokens": usage["cached"]},
        }


class Chunks(Completion):
    def __init__(self, run: Run, with_usage: bool) -> None:
        super().__init__(run)
        self._with_usage = with_usage
        self._frames: list[bytes] = []
        self._told = 0  # The number of the last message that has begun.
        self._opening = b"data: " + encode(self._head("chat.completion.chunk"))[:-1]
        self._chunk(b'{"role":"assistant","content":""}')

    def flush(self) -> bytes:
        frames, self._frames = b"".join(self._frames), []
        return frames

    def _tell(self, news: News) -> None:
        text, void = news
        if void:
            raise Withdrawn
        if text:
            if self._told < len(self._said):
                self._told, text = len(self._said), BETWEEN_MESSAGES + text
            self._chunk(b'{"content":%b}' % encode(text))

    def _end(self, result: Json) -> None:
        super()._end(result)
        if calls := [{"index": index, **call} for index, call in enumerate(self._calls())]:
            self._chunk(encode({"tool_calls": calls}))
        self._chunk(b"{}", encode(self._finish_reason()))
        if self._with_usage:
            usage = encode(self._usage())
            self._frames.append(b'%b,"choices":[],"usage":%b}\n\n' % (self._opening, usage))
        self._frames.append(b"data: [DONE]\n\n")

    def _chunk(self, delta: bytes, finish: bytes = b"null") -> None:
        self._frames.append(
            b'%b,"choices":[{"index":0,"delta":%b,"finish_reason":%b}]}\n\n'
            % (self._opening, delta, finish)
        )
