"""What a Python agent can read about its run."""

from types import SimpleNamespace

from llamphouse.tools.results import to_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.engine.python.session import Session
from llamphouse_server.engine.python.views import MessageView, RunView, ThreadView, ToolOutput


class Situation:
    def __init__(self, session: Session, tool_outputs: list[ToolOutput]) -> None:
        self._session = session
        run = session.attempt.run
        self.assistant = session.program.agent
        self.assistant_id, self.thread_id, self.run_id = run.agent, run.thread, run.id
        self.ctx = session.journal.ctx()
        # The results that have come since the user last spoke, when `run()` is called again.
        self.tool_outputs = tool_outputs

    @property
    def messages(self) -> list[MessageView]:
        """The whole thread: what people and agents said, oldest first."""
        thread = self.thread_id
        return [
            MessageView(message, thread)
            for message in self._session.log
            if message.role in ("user", "assistant")
            and not (message.internal or message.withheld)
            and (message.text or not message.calls)
        ]

    @property
    def thread(self) -> ThreadView:
        thread = self._session.attempt.thread
        metadata = to_json((thread.extra or {}).get("metadata") or {})
        return ThreadView(thread.id, thread.name, thread.created_at, metadata)

    @property
    def run(self) -> RunView:
        run, terms = self._session.attempt.run, self._session.journal.setup.terms
        [(model, instructions)] = terms.prompts.items()
        own = self.assistant.model if isinstance(self.assistant.model, str) else None
        functions = [
            {"name": spec.name, "description": spec.description, "parameters": spec.parameters}
            for spec in terms.tools
            if spec.source == "caller"
        ]
        return RunView(
            *(run.id, run.thread, run.agent, run.created_at, model or own, instructions),
            [{"type": "function", "function": to_json(function)} for function in functions],
            terms.settings.get("temperature"),
            terms.settings.get("top_p"),
            to_json(self._extra.get("metadata") or {}),
            self.get_config(),
            run.usage,
        )

    @property
    def trigger(self) -> SimpleNamespace | None:
        """What started the run, if not a message: `source`, `data`, `event` and `fired_at`."""
        if not (trigger := self._extra.get("trigger")):
            return None
        absent = dict.fromkeys(("source", "data", "event", "fired_at"))
        return SimpleNamespace(**absent | to_json(trigger))

    @property
    def pending_tool_calls(self) -> list[Json]:
        """Each has `id`, `name` and `arguments`. Any left when `run()` returns go to the caller."""
        return self._session.pending_calls

    @pending_tool_calls.setter
    def pending_tool_calls(self, calls: list[Json] | None) -> None:
        self._session.pending_calls = calls or []

    @property
    def last_call_thread_id(self) -> str | None:
        """The thread of the latest `call_agent`, for a later one to go on with."""
        return self._session.last_call_thread

    def get_config(self) -> Json:
        return dict(self._session.attempt.run.request.get("config", {}))

    @property
    def _extra(self) -> Json:
        return self._session.attempt.run.request.get("extra") or {}
