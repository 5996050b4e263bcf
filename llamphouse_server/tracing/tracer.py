"""A run's spans, read from its journal when it ends.

Their ids follow from those of the run and its steps. So they can be named to others before they
exist, and are the same after a crash and on every node.
"""

import asyncio
import hashlib
import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from llamphouse.wire import trace_context
from llamphouse.wire.client import HttpClient, Response
from llamphouse_server.domain.errors import NotFound
from llamphouse_server.domain.messages import Message
from llamphouse_server.domain.runs import FINAL, Run, Step
from llamphouse_server.engine.agents.setup import Setup, setup_of
from llamphouse_server.engine.engine import Engine
from llamphouse_server.models.interface import ModelFault
from llamphouse_server.store import messages, steps, threads
from llamphouse_server.store.interface import EVERYONE, Tx, acting_for
from llamphouse_server.tracing import conventions
from llamphouse_server.tracing.conventions import Content, Description
from llamphouse_server.tracing.exporter import PARTING_SECONDS, Exporter
from llamphouse_server.tracing.otlp import Span
from llamphouse_server.tracing.settings import Settings

if TYPE_CHECKING:
    from llamphouse_server.tracing.own_spans import InMemoryTracingStore

SAMPLED = 1
MOST_UNREAD = 4096
RUNS_A_READ = 32

log = logging.getLogger("llamphouse")


class TracedClient(HttpClient):
    """Tells models, tools and other agents which span is calling them."""

    async def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"", **options: Any
    ) -> Response:
        if parent := trace_context.parse(trace_context.current.get()):
            headers = {**headers, "traceparent": trace_context.written(*parent)}
            if state := trace_context.innermost_state():
                headers["tracestate"] = state
        return await super().send(method, url, headers, body, **options)


class _Ended(NamedTuple):
    run: Run
    setup: Setup | None
    steps: list[Step]
    said: list[Message]


class Tracer:
    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        excluded: Sequence[str],
        store: "InMemoryTracingStore | None",
    ) -> None:
        self._engine, self._settings = engine, settings
        self._excluded, self._store = excluded, store
        self._loop = asyncio.get_running_loop()
        self._exporter = settings.collector and Exporter(settings.collector, settings.resource)
        self._unread: deque[Run] = deque(maxlen=MOST_UNREAD)
        self._reading: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        if self._exporter or store:
            engine.scheduler.on_moved.append(self._note)

    def excludes(self, name: str) -> bool:
        return any(
            fnmatchcase(name, each) if "*" in each or "?" in each else name.startswith(each)
            for each in self._excluded
        )

    @contextmanager
    def inside(self, run: Run, step: Step | None) -> Iterator[None]:
        """Make the run's span, or the step's, the parent of whatever is done meanwhile."""
        trace, _, flags = _origin(run)
        span = self._parent_of_steps(run) or _id(run, "")
        described = step and conventions.of_step(step, self._engine.catalog)
        if step and described and not self.excludes(described.name):
            span = _id(run, step.key)
        leave = trace_context.enter(trace_context.written(trace, span, flags), _state(run))
        try:
            yield
        finally:
            leave()

    def record(self, span: Span) -> None:
        """From any thread."""
        if not self.excludes(span.name):
            encoded = span.as_json(self._engine.catalog.redact)
            if self._store:
                self._store.spans.append(encoded)
            if self._exporter:
                with suppress(RuntimeError):  # A thread may outlive the loop.
                    self._loop.call_soon_threadsafe(self._exporter.add, encoded)

    async def catch_up(self) -> None:
        """Read the journals of the runs that have ended here, before one of them is deleted."""
        await asyncio.shield(self._read_due())

    async def close(self) -> None:
        if self._reading:
            await asyncio.wait([self._reading], timeout=PARTING_SECONDS)
        if self._exporter:
            await asyncio.sleep(0)  # For what has just been recorded to reach it.
            await self._exporter.close()

    def _parent_of_steps(self, run: Run) -> str:
        is_excluded = self.excludes(conventions.of_run(run).name)
        return _origin(run)[1] if is_excluded else _id(run, "")

    def _note(self, run: Run) -> None:
        if run.status in FINAL and _origin(run)[2] & SAMPLED:
            self._unread.append(run)
            self._reading = self._reading or self._loop.create_task(self._read_all())

    async def _read_all(self) -> None:
        while self._unread:
            await self._read_due()
        self._reading = None

    async def _read_due(self) -> None:
        async with self._turn:
            due = list(self._unread)
            self._unread.clear()
            with acting_for(EVERYONE):
                for start in range(0, len(due), RUNS_A_READ):
                    await self._trace(due[start : start + RUNS_A_READ])

    async def _trace(self, runs: list[Run]) -> None:
        database = self._engine.database
        try:
            for ended in await database.read(partial(self._read, runs=runs)):
                with suppress(NotFound):  # Its setup has been deleted with it.
                    ended = ended._replace(setup=await setup_of(database, ended.run))
                for span in self._spans(ended):
                    span.state = _state(ended.run)
                    self.record(span)
        except Exception:
            log.exception("the spans of %d runs are lost", len(runs))

    def _read(self, tx: Tx, runs: list[Run]) -> list[_Ended]:
        def said(run: Run) -> list[Message]:
            thread = threads.get(tx, run.owner, run.thread) if self._settings.content else None
            log = messages.after(tx, thread, 0) if thread else []
            return [message for message in log if message.run == run.turn_of]

        return [_Ended(run, None, steps.of(tx, run), said(run)) for run in runs]

    def _spans(self, ended: _Ended) -> Iterator[Span]:
        run, setup, journal, said = ended
        (trace, caller, _), end = _origin(run), run.ended_at or run.created_at
        catalog, common = self._engine.catalog, conventions.of_every_span(run)
        content = Content(said, catalog.redact) if self._settings.content else None
        prompts = setup.terms.prompts if setup else {}

        def span(key: str, parent: str, what: Description, start: float, end: float) -> Span:
            attributes, error = what.attributes | common, what.attributes["error.type"]
            id = _id(run, key)
            return Span(trace, id, parent, what.name, start, end, attributes, what.kind, error)

        remote = bool(setup and setup.terms.kind in ("a2a", "acp"))
        whole = span("", caller, conventions.of_run(run, remote=remote), run.created_at, end)
        if content:
            whole.attributes |= content.of_run(run, next(iter(prompts.values()), ""))
            whole.error = run.result.get("error", {}).get("message")  # It may quote anything.
        yield whole
        parent = self._parent_of_steps(run)
        for step in [*journal, *_failed_call(run, journal, list(prompts))]:
            if described := conventions.of_step(step, catalog):
                part = span(step.key, parent, described, step.started_at, step.ended_at or end)
                part.attributes |= content.of_step(step) if content else {}
                yield part


def _failed_call(run: Run, journal: list[Step], models: list[str]) -> Iterator[Step]:
    """A model call that ends its run leaves no step, so this stands in for it."""
    last = journal[-1] if journal else None
    own = not (last and last.kind in ("pass", "child"))
    if own and any(models) and run.result.get("error", {}).get("code") == ModelFault.code:
        number = last.number + 1 if last else 1
        began = max((step.ended_at or 0 for step in journal), default=run.created_at)
        yield Step(str(number), number, "model", "failed", {"model": models[-1]}, began)


def _origin(run: Run) -> tuple[str, str, int]:
    """The trace, the span that started the run if one did, and the flags."""
    given = trace_context.parse(run.request["ctx"].get("traceparent"))
    return given or (_id(run, "", size=16), "", SAMPLED)


def _state(run: Run) -> str | None:
    return run.request["ctx"].get("tracestate") or None


def _id(run: Run, step: str, size: int = 8) -> str:
    return hashlib.blake2b(ascii((*run.key, step)).encode(), digest_size=size).hexdigest()
