"""What a Python agent's `run()` is given."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from llamphouse.tools.results import to_json
from llamphouse.tools.shapes import Shape
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.requests import Overrides
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.children import Errand
from llamphouse_server.engine.functions import Functions
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.engine.python import actions
from llamphouse_server.engine.python.child_call import ChildCall
from llamphouse_server.engine.python.session import Session

current: ContextVar["Context"] = ContextVar("llamphouse_context")


class Context:
    def __init__(self, session: Session) -> None:
        self._session = session
        run = session.journal.attempt.run
        self.assistant = session.program.agent
        self.assistant_id, self.thread_id, self.run_id = run.agent, run.thread, run.id
        self.ctx = session.journal.ctx()

    def make_current(self) -> None:
        current.set(self)

    @property
    def messages(self) -> list[Message]:
        """The whole thread: what people and agents said, oldest first."""
        return [
            message
            for message in self._session.log
            if message.role in ("user", "assistant")
            and not (message.internal or message.withheld)
            and (message.text or not message.calls)
        ]

    @property
    def pending_tool_calls(self) -> list[Json]:
        """Each has `id`, `name` and `arguments`. Any left when `run()` returns go to the caller."""
        return self._session.pending_calls

    @pending_tool_calls.setter
    def pending_tool_calls(self, calls: list[Json]) -> None:
        self._session.pending_calls = calls

    def get_config(self) -> Json:
        return dict(self._run.request.get("config", {}))

    def send_chunk(self, text: str) -> None:
        if text:
            self._session.when_attached(partial(self._session.speech.send, text))

    def emit(self, event_name: str, data: Any = None) -> None:
        event = {"name": event_name, "data": to_json(data)}
        self._session.when_attached(partial(self._session.speech.emit, "custom", event))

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
        event = {"id": id, "name": name, "parts": to_json(list(parts)), "last": last}
        self._session.when_attached(partial(self._session.speech.emit, "artifact", event))

    async def insert_message(self, content: str, role: Any = "assistant") -> Message | None:
        return await actions.add_message(self._session, Message(role, content))

    async def ask_user(self, question: str) -> str:
        """Stop until the user answers."""
        return await actions.ask_user(self._session, question)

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
        plain = [value for value in (*args, *kwargs.values()) if isinstance(value, str | int)]
        action = self._session.replay.next("step", f"the step '{name}'", ascii(plain))
        call = partial(function, *args, **kwargs)
        return await actions.run_step(
            self._session, action, call, idempotent=idempotent, timeout=timeout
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
        extra = {"metadata": metadata} if metadata else None
        return ChildCall(self._session, Errand("", agent_id, message, thread_id, extra=extra))

    async def handover_to_agent(
        self, agent_id: str, message: str = "", *, metadata: Json | None = None
    ) -> str:
        """Let another agent answer on this thread, and give its answer."""
        await self._store_streamed()
        extra = {"metadata": metadata} if metadata else None
        errand = Errand("", agent_id, output=self._run.request.get("output"), extra=extra)
        return await ChildCall(self._session, errand).text()

    async def ask_model(
        self,
        prompt: str | None = None,
        *,
        instructions: str | None = None,
        model: str | None = None,
        tools: Iterable[Callable[..., Any]] | None = None,
        output: Any = None,
    ) -> Any:
        """The built-in loop. It answers the thread, or on the side a `prompt`.

        Gives the answer's text, or with `output` a value of that type.
        """
        session, shape = self._session, None if output is None else Shape(output)
        terms, engine = session.journal.setup.terms, session.engine
        own = self.assistant.tools or () if tools is None else tools
        functions = Functions(filter(callable, own), "code")
        callers = [spec for spec in terms.tools if spec.source == "caller" and prompt is None]
        overrides = Overrides(
            model,
            terms.prompts[""] if instructions is None else instructions,
            settings=terms.settings,
            tools=(*callers, *functions.specs.values()),
            last_messages=terms.last_messages,
            as_model=True,
        )
        asked = self._run.request.get("output") if prompt is None else None

        def lend(run: str) -> Callable[[], None]:
            engine.code[run] = functions
            if shape:
                engine.checkers[run] = _Checker(shape)
            return lambda: [hosts.pop(run, None) for hosts in (engine.code, engine.checkers)]  # type: ignore[return-value]

        if prompt is None:
            await self._store_streamed()
        errand = Errand(
            "", self.assistant_id, prompt, None, overrides, shape.schema if shape else asked
        )
        result = await ChildCall(session, errand, lend).result()
        return shape.convert(result.get("output")) if shape else result["text"]

    @property
    def _run(self) -> Run:
        return self._session.journal.attempt.run

    async def _store_streamed(self) -> None:
        if self._session.speech.text.strip():
            await actions.add_message(self._session, None)


class _Checker(NamedTuple):
    shape: Shape

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        try:
            self.shape.convert(request["args"]["value"])
        except ValueError as mismatch:
            return Outcome("done", str(mismatch))
        return Outcome("done", None)
