"""W3C `traceparent`, and the bridge to OpenTelemetry in a program that has imported it."""

import sys
from collections.abc import Callable
from contextvars import ContextVar

# The span that the work at hand is part of. It may be a caller's header, and so malformed.
current: ContextVar[str | None] = ContextVar("llamphouse_traceparent", default=None)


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
    if trace := sys.modules.get("opentelemetry.trace"):
        span = trace.get_current_span().get_span_context()
        if span.is_valid:
            return written(f"{span.trace_id:032x}", f"{span.span_id:016x}", span.trace_flags)
    return current.get()


def enter(header: object) -> Callable[[], None]:
    """Nest what follows in this context under that span. Gives the function that leaves it."""
    if not (parts := parse(header)):
        return lambda: None
    ours = current.set(written(*parts))
    if not (trace := sys.modules.get("opentelemetry.trace")):
        return lambda: current.reset(ours)
    context = sys.modules["opentelemetry.context"]
    span = trace.SpanContext(int(parts[0], 16), int(parts[1], 16), True, trace.TraceFlags(parts[2]))
    theirs = context.attach(trace.set_span_in_context(trace.NonRecordingSpan(span)))

    def leave() -> None:
        context.detach(theirs)
        current.reset(ours)

    return leave
