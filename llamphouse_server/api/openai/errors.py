"""Faults in the shape that OpenAI's clients read."""

from llamphouse.wire import sse
from llamphouse.wire.strict_json import Json, encode
from llamphouse_server.domain.errors import Fault

_CODES = {
    "unauthorized": "invalid_api_key",
    "rate_limited": "rate_limit_exceeded",
    "context_overflow": "context_length_exceeded",
}


def error_body(fault: Fault) -> Json:
    """For `Endpoint.error`."""
    kind = "invalid_request_error" if fault.status < 500 else "server_error"
    return {
        "error": {
            "message": str(fault),
            "type": "rate_limit_error" if fault.status == 429 else kind,
            "param": None,
            "code": _CODES.get(fault.code, fault.code),
        }
    }


def error_frame(fault: Fault, event: str | None = None) -> bytes:
    """Ends a stream. Only this nested shape makes the official client raise."""
    return sse.frame(encode(error_body(fault)), event)


def fault_of(result: Json) -> Fault:
    """What a failed run's result says went wrong."""
    error = result["error"]
    fault = Fault(error["message"], code=error["code"])
    fault.status = error["status"]
    return fault
