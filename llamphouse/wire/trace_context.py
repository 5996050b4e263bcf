"""W3C trace context, and the bridge to OpenTelemetry in a program that has imported it."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

# The span that the work at hand is part of. It may be a caller's header, and so malformed.
current: ContextVar[str | None] = ContextVar("llamphouse_traceparent", default=None)
# The `tracestate` that came with it, which is passed on unread.
state: ContextVar[str | None] = ContextVar("llamphouse_tracestate", default=None)
_LONGEST_STATE = 512


def parse(header: object) -> tuple[str, str, int] | None:
    """The trace id, the span id and the flags."""
    if not isinstance(header, str):
        return None
    import re

    found = re.fullmatch(r"([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?", header)
    if not found or found[1] == "ff" or (found[1] == "00" and found[5]):
        return None
    is_set = found[2].strip("0") and found[3].strip("0")
    return (found[2], found[3], int(found[4], 16)) if is_set else None


def written(trace: str, span: str, flags: int) -> str:
    return f"00-{trace}-{span}-{flags & 3:02x}"  # Other flags have no meaning in this version.


def innermost() -> str | None:
    """The program's own span if it has one open, else the one that it was called in."""
    if span := _programs_span():
        return written(f"{span.trace_id:032x}", f"{span.span_id:016x}", span.trace_flags)
    return current.get()


def innermost_state() -> str | None:
    """Of that same span. One that is too long loses its last members."""
    header = span.trace_state.to_header() if (span := _programs_span()) else state.get()
    if not (header and header.isascii() and header.isprintable()):
        return None
    return f"{header},"[: _LONGEST_STATE + 1].rpartition(",")[0] or None


def _programs_span() -> Any:
    trace = sys.modules.get("opentelemetry.trace")
    span = trace and trace.get_current_span().get_span_context()
    return span if span and span.is_valid else None


def enter(header: object, tracestate: str | None) -> Callable[[], None]:
    """Nest what follows in this context under that span. Gives the function that leaves it."""
    if not (parts := parse(header)):
        return lambda: None
    ours, our_state = current.set(written(*parts)), state.set(tracestate)
    context, theirs = sys.modules.get("opentelemetry.context"), None
    if context and (trace := sys.modules.get("opentelemetry.trace")):
        members = trace.TraceState.from_header([tracestate or ""])
        ids = int(parts[0], 16), int(parts[1], 16)
        span = trace.SpanContext(*ids, True, trace.TraceFlags(parts[2]), members)
        theirs = context.attach(trace.set_span_in_context(trace.NonRecordingSpan(span)))

    def leave() -> None:
        if context and theirs:
            context.detach(theirs)
        current.reset(ours)
        state.reset(our_state)

    return leave
