"""Spans, and their form in OTLP's JSON."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json

INTERNAL, CLIENT = 1, 3
LONGEST_VALUE = 256 * 1024

Redact = Callable[[str], str]


@dataclass(slots=True, eq=False)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    start: float
    end: float
    attributes: Json
    kind: int = INTERNAL
    error: str | None = None
    events: list[tuple[str, float, Json]] = field(default_factory=list)
    state: str | None = None

    def as_json(self, redact: Redact) -> Json:
        return {
            "traceId": self.trace,
            "spanId": self.id,
            "traceState": self.state or "",
            "parentSpanId": self.parent,
            "name": redact(self.name),
            "kind": self.kind,
            "startTimeUnixNano": _nanoseconds(self.start),
            "endTimeUnixNano": _nanoseconds(max(self.start, self.end)),  # Clocks differ.
            "attributes": _attributes(self.attributes, redact),
            "events": [
                {
                    "name": redact(name),
                    "timeUnixNano": _nanoseconds(time),
                    "attributes": _attributes(attributes, redact),
                }
                for name, time, attributes in self.events
            ],
            "status": {} if self.error is None else {"code": 2, "message": redact(self.error)},
        }


def request(resource: Mapping[str, str], spans: Iterable[bytes]) -> bytes:
    """The body of an export, from spans that are already encoded."""
    return (
        b'{"resourceSpans":[{"resource":{"attributes":%b},'
        b'"scopeSpans":[{"scope":{"name":"llamphouse"},"spans":[%b]}]}]}'
    ) % (strict_json.encode(_attributes(resource, str)), b",".join(spans))


def _nanoseconds(seconds: float) -> str:
    return f"{round(seconds * 1e6)}000"


def _attributes(values: Mapping[str, object], redact: Redact) -> list[Json]:
    given = ((key, value) for key, value in values.items() if value is not None)
    return [{"key": str(key), "value": _value(value, redact)} for key, value in given]


def _value(value: object, redact: Redact) -> Json:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and abs(value) < 2**63:
        return {"intValue": f"{value:d}"}
    if isinstance(value, float) and math.isfinite(value):
        return {"doubleValue": value}
    if isinstance(value, list | tuple):
        return {"arrayValue": {"values": [_value(item, redact) for item in value]}}
    return {"stringValue": redact(str(value))[:LONGEST_VALUE]}
