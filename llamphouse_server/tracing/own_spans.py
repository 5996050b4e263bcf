"""Spans that a Python agent or its tools add to a run, with no library needed."""

import os
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from llamphouse.wire import trace_context
from llamphouse.wire.strict_json import Json
from llamphouse_server.engine.journal import traced
from llamphouse_server.tracing import conventions
from llamphouse_server.tracing.otlp import Span

KEPT_SPANS = 10_000
MOST_EVENTS = 128

Attributes = Mapping[str, Any] | None


class InMemoryTracingStore:
    """Switches tracing on, and keeps the newest `spans` as OTLP's JSON."""

    def __init__(self) -> None:
        self.spans: deque[Json] = deque(maxlen=KEPT_SPANS)


class OwnSpan:
    """The part of OpenTelemetry's `Span` that describes what happened."""

    def __init__(self, span: Span | None = None) -> None:
        self._span = span

    def is_recording(self) -> bool:
        return self._span is not None

    def set_attribute(self, key: str, value: Any) -> None:
        self.set_attributes({key: value})

    def set_attributes(self, attributes: Mapping[str, Any]) -> None:
        if self._span:
            self._span.attributes |= attributes

    def add_event(self, name: str, attributes: Attributes = None) -> None:
        if self._span and len(self._span.events) < MOST_EVENTS:
            self._span.events.append((str(name), time.time(), dict(attributes or {})))

    def record_exception(self, exception: BaseException) -> None:
        told = {"exception.type": type(exception).__name__, "exception.message": str(exception)}
        self.add_event("exception", told)

    def set_status(self, status: Any, description: str | None = None) -> None:
        """`status` is "error" or "ok", or OpenTelemetry's `Status` or `StatusCode`."""
        code = getattr(status, "status_code", status)
        if self._span:
            why = description or getattr(status, "description", None) or ""
            self._span.error = why if str(getattr(code, "name", code)).lower() == "error" else None


class OwnTracer:
    def __init__(self, name: str) -> None:
        self._name = name

    @contextmanager
    def start_as_current_span(
        self, name: str, *, attributes: Attributes = None, kind: Any = None
    ) -> Iterator[OwnSpan]:
        """Outside a traced run, the span records nothing."""
        run, parent = traced.get(), trace_context.parse(trace_context.innermost())
        if not (run and parent and parent[2] & 1) or run.tracer.excludes(name):
            yield OwnSpan()
            return
        (trace, above, flags), now = parent, time.time()
        known = conventions.of_every_span(run.run) | {"otel.scope.name": self._name}
        span = Span(
            trace, os.urandom(8).hex(), above, name, now, now, known | {**(attributes or {})}
        )
        span.kind += kind.value if kind else 0  # OpenTelemetry's `SpanKind` counts from 0.
        span.state = trace_context.innermost_state()
        leave = trace_context.enter(trace_context.written(trace, span.id, flags), span.state)
        try:
            yield OwnSpan(span)
        except Exception as error:
            span.error = span.attributes["error.type"] = type(error).__name__
            raise
        finally:
            leave()
            span.end = time.time()
            run.tracer.record(span)


def get_tracer(name: str) -> OwnTracer:
    return OwnTracer(name)


def span_context(
    tracer: Any, name: str, *, require_parent: bool = False, **options: Any
) -> AbstractContextManager[Any]:
    """A span of our tracer or of OpenTelemetry's, unless `exclude_spans` names it."""
    run = traced.get()
    if (run and run.tracer.excludes(name)) or (require_parent and not trace_context.innermost()):
        return nullcontext(OwnSpan())
    return tracer.start_as_current_span(name, **options)  # type: ignore[no-any-return]
