"""What a Python agent's `run()` is given. A plain `run` calls the same methods with no `await`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from llamphouse.tools.results import to_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import nearest
from llamphouse_server.domain.messages import Message
from llamphouse_server.engine.children import Errand
from llamphouse_server.engine.python import actions
from llamphouse_server.engine.python.bridge import anywhere
from llamphouse_server.engine.python.child_call import ChildCall
from llamphouse_server.engine.python.notes import Notes
from llamphouse_server.engine.python.replay import plain
from llamphouse_server.engine.python.streaming import OnEvent, Reading
from llamphouse_server.engine.python.streams import BaseStreamAdapter, get_adapter
from llamphouse_server.engine.python.views import MessageView


class Context(Notes):
    @anywhere
    async def insert_message(
        self,
        content: str,
        attachment: Any = None,
        metadata: Json | None = None,
        role: str = "assistant",
    ) -> MessageView:
        """Add to the thread. An assistant's message takes the place of what has been streamed."""
        if role != "assistant" and role != "user":
            raise ValueError(f"a message's role is 'assistant' or 'user', not {role!r}")
        extra: Json = {"metadata": metadata} if metadata else {}
        if attachment:
            extra["attachments"] = attachment if isinstance(attachment, list) else [attachment]
        message = Message(role, _text(content), extra=to_json(extra) or None)  # type: ignore[arg-type]
        return MessageView(await actions.add_message(self._session, message), self.thread_id)

    @anywhere
    async def reply(self, content: str, metadata: Json | None = None) -> MessageView:
        return await self.insert_message(content, metadata=metadata)

    def send_chunk(self, text: str | None) -> None:
        """Show a piece of the answer. If no message takes its place, it is stored as the reply."""
        self._session.say(_text(text or ""))

    @anywhere
    async def asend_chunk(self, text: str | None) -> None:
        self.send_chunk(text)

    @anywhere
    async def flush(self) -> None:
        """Wait until the chunks and events so far are stored."""
        await self._session.commit()

    def emit(self, event_name: str, data: Any = None) -> None:
        self._session.emit("custom", {"name": _text(event_name), "data": to_json(data)})

    def mark_direct(self) -> None:
        """Before anything else: A2A is to give the reply as a message, with no task."""
        self.emit("direct_message")

    def add_artifact(
        self,
        parts: Iterable[Json],
        *,
        name: str | None = None,
        id: str | None = None,
        last: bool = True,
    ) -> None:
        """Something made besides the answer. More parts for the same `id` are appended to it.

        A part has one of `text`, `data`, `url` or `raw` (base64); and `filename` and `media_type`.
        """
        parts = list(parts)
        for part in parts:
            if not (isinstance(part, dict) and len(part.keys() & _CONTENTS) == 1):
                raise ValueError(f"an artifact's part is a dict with one of {sorted(_CONTENTS)}")
        artifact = {"id": id, "name": name, "parts": parts, "last": last}
        self._session.emit("artifact", to_json(artifact))

    @anywhere
    async def process_stream(
        self, stream: Any, adapter: BaseStreamAdapter | None = None, on_event: OnEvent | None = None
    ) -> str:
        """Relay a provider's stream, and give its text. Its calls become `pending_tool_calls`."""
        return await Reading(self._session, adapter or get_adapter(), on_event).journalled(stream)

    def process_stream_sync(
        self, stream: Any, adapter: BaseStreamAdapter | None = None, on_event: OnEvent | None = None
    ) -> Any:
        if not self._session.is_here():
            return self.process_stream(stream, adapter, on_event)
        if self._session.durable or not isinstance(stream, Iterable):
            raise TypeError("this async run() must use `await context.process_stream(...)`")
        return Reading(self._session, adapter or get_adapter(), on_event).blocking(stream)

    handle_completion_stream_async, handle_completion_stream = process_stream, process_stream_sync

    @anywhere
    async def ask_user(self, question: str) -> str:
        """Stop until the user answers."""
        return await actions.ask_user(self._session, _text(question))

    @anywhere
    async def step(
        self,
        name: str,
        function: Callable[..., Any],
        /,
        *args: Any,
        idempotent: bool = False,
        timeout: float | None = None,
        **kwargs: Any,
    ) -> Any:
        """Call `function` once for this run. A replay gets its result from the journal."""
        session, call = self._session, partial(function, *args, **kwargs)
        detail = ascii(plain((call.args, call.keywords))) if session.durable else ""
        action = session.replay.next("step", f"the step '{name}'", detail)
        return await actions.run_step(
            session, action, call, idempotent=idempotent, timeout=timeout, name=name
        )

    def call_agent(
        self,
        agent_id: str,
        message: str,
        *,
        metadata: Json | None = None,
        thread_id: str | None = None,
    ) -> ChildCall:
        """Ask another agent, on a thread of its own unless one is given."""
        extra = self._for_child(agent_id, "call_agent", metadata)
        errand = Errand("", agent_id, _text(message), thread_id, extra=extra)
        return ChildCall(self._session, errand)

    @anywhere
    async def handover_to_agent(
        self, agent_id: str, message: str = "", *, metadata: Json | None = None
    ) -> str:
        """Let another agent answer on this thread, and give its answer.

        `message` is no part of the thread. The agent finds it in its run's metadata.
        """
        note = {"handover_message": message} if message else {}
        extra = self._for_child(agent_id, "handover", note | (metadata or {}))
        await actions.store_streamed(self._session)
        output = self._session.attempt.run.request.get("output")
        errand = Errand("", agent_id, output=output, extra=extra)
        return await ChildCall(self._session, errand).text()

    @anywhere
    async def ask_model(
        self,
        prompt: str | None = None,
        *,
        instructions: str | None = None,
        model: Any = None,
        tools: Iterable[Any] | None = None,
        output: Any = None,
    ) -> Any:
        """The built-in loop. It answers the thread, or on the side a `prompt`.

        Gives the answer's text, or with `output` a value of that type.
        """
        from llamphouse_server.engine.python import own_loop

        listed = None if tools is None else list(tools)
        return await own_loop.ask(self._session, prompt, instructions, model, listed, output)

    def _for_child(self, agent_id: str, how: str, metadata: Json | None) -> Json:
        app = self._session.journal.setup.terms.app or {}
        known = [*self._session.engine.roster.agents, *(a["id"] for a in app.get("agents") or ())]
        if agent_id not in known:
            raise ValueError(f"there is no agent '{agent_id}'; {nearest(str(agent_id), known)}")
        origin = {"parent_run_id": self.run_id, "parent_agent_id": self.assistant_id}
        return {"metadata": to_json(metadata or {}) | origin | {"dispatch_type": how}}


_CONTENTS = {"text", "data", "url", "raw"}


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {type(value).__name__}; convert it with str()")
    return value
