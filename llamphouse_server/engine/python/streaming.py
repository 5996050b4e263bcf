"""Reading a model's stream that an agent opened with a client of its own."""

import inspect
from collections.abc import AsyncIterable, Callable, Iterable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from llamphouse.wire.ids import new_id
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.messages import Usage
from llamphouse_server.engine.python import actions, bridge
from llamphouse_server.engine.python.session import Session
from llamphouse_server.engine.python.streams import (
    BaseStreamAdapter,
    StreamError,
    StreamEvent,
    StreamFinished,
    StreamStarted,
    TextDelta,
    TextSnapshot,
    ToolCallDelta,
)
from llamphouse_server.models import finishes
from llamphouse_server.models.interface import ModelFault

OnEvent = Callable[[StreamEvent], Any]


class Reading:
    """One stream. Its text goes to the run's readers, and its calls become the pending ones."""

    def __init__(
        self, session: Session, adapter: BaseStreamAdapter, on_event: OnEvent | None
    ) -> None:
        self._session, self._adapter, self._on_event = session, adapter, on_event
        self._pieces: list[str] = []
        self._calls: dict[object, Json] = {}
        self._reason: str | None = None
        self._usage = Usage()
        self._told: list[Any] = []  # What an async `on_event` has left to await.

    async def journalled(self, stream: Any) -> str:
        """`stream` may be a function that opens it, which a replay then does not call."""

        async def read() -> str:
            nonlocal stream
            with self._settling():
                if callable(stream):
                    stream = await bridge.call(stream)
                elif inspect.isawaitable(stream):
                    stream = await stream
                if hasattr(stream, "__aiter__"):
                    await self._read(stream)
                else:
                    async with aclosing(bridge.drained(stream)) as chunks:
                        await self._read(chunks)
            stream = None
            return "".join(self._pieces)

        action = self._session.replay.next("stream", "a model's stream")
        try:
            return str(await actions.run_step(self._session, action, read, idempotent=True))
        finally:
            await self._await_told()
            await _let_go(stream)

    def blocking(self, stream: Iterable[Any]) -> str:
        with self._settling():
            for chunk in stream:
                self._take(chunk)
        return "".join(self._pieces)

    async def _read(self, stream: AsyncIterable[Any]) -> None:
        async for chunk in stream:
            self._take(chunk)
            if self._told:
                await self._await_told()

    @contextmanager
    def _settling(self) -> Iterator[None]:
        session = self._session
        self._tell(StreamStarted(self._adapter.provider))
        try:
            yield
            finish = finishes.meaning(self._reason or "")
        except Exception as error:
            session.speech.retract("".join(self._pieces))  # So that `run()` can try again.
            self._tell(StreamError(str(error), getattr(error, "code", None)))
            raise
        finally:
            session.journal.spend(self._usage)
        if not self._reason:
            session.attempt.warn("the model's stream ended with no finish reason; it may be cut")
        session.heard("".join(self._pieces), finish)
        if finish != "stop":
            session.attempt.warn(f"the model's stream was cut short ({self._reason})")
            self._calls.clear()  # Their arguments may be cut too.
        session.pending_calls = [
            call
            | {"id": call["id"] or new_id("call"), "arguments": "".join(call["arguments"]) or "{}"}
            for call in self._calls.values()
            if call["name"]
        ]
        self._tell(StreamFinished(self._reason, self._usage))

    def _take(self, chunk: Any) -> None:
        for event in self._adapter.events(chunk):
            if isinstance(event, TextDelta):
                self._say(event.text)
            elif isinstance(event, StreamFinished):
                self._reason = event.reason or self._reason
                # Providers count from the start of the stream, and some in several places.
                self._usage = Usage(*map(max, self._usage, event.usage or self._usage))
                continue
            elif isinstance(event, ToolCallDelta):
                self._add_to_call(event)
            elif isinstance(event, TextSnapshot):
                if not event.full_text.startswith(said := "".join(self._pieces)):
                    self._session.speech.retract(said)
                    self._pieces, said = [], ""
                self._say(event.full_text[len(said) :])
            elif isinstance(event, StreamError):
                why = self._session.engine.catalog.redact(event.message)
                raise ModelFault(f"the model's stream failed: {why}", "fatal")
            if self._on_event:
                self._tell(event)

    def _say(self, text: str) -> None:
        self._pieces.append(text)
        self._session.say(text)

    def _add_to_call(self, delta: ToolCallDelta) -> None:
        key = object() if delta.index is None else delta.index
        call = self._calls.get(key)
        if call and call["id"] and delta.tool_call_id not in (None, "", call["id"]):
            self._calls[object()] = self._calls.pop(key)  # Some servers give every call index 0.
        call = self._calls.setdefault(key, {"id": "", "name": "", "arguments": []})
        call["id"], call["name"] = delta.tool_call_id or call["id"], delta.name or call["name"]
        call["arguments"].append(delta.arguments_delta)

    def _tell(self, event: StreamEvent) -> None:
        if self._on_event and inspect.isawaitable(told := self._on_event(event)):
            self._told.append(told)

    async def _await_told(self) -> None:
        while self._told:
            await self._told.pop(0)


async def _let_go(stream: Any) -> None:
    """Hang up on a stream that was not read to its end, so that the model stops."""
    if getattr(stream, "gi_running", False):  # Its thread stops at the next chunk.
        return
    close = getattr(stream, "aclose", None) or getattr(stream, "close", None)
    if close and inspect.isawaitable(closing := close()):
        await closing
